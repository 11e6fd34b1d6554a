"""The parts of the training data, and how much of each a network is shown."""

from bisect import bisect
from collections.abc import Callable, Mapping
from typing import NamedTuple

from khichdi.training.loop import Effort
from khichdi.training.networks.batches import Batches, Sample, Shares
from khichdi.training.networks.respelling import Respeller


class Part(NamedTuple):
    """A corpus's conventions, the share of its Hindi that batches respell, and its shares of the tokens."""

    style: str
    respelled: float
    student_share: float
    teacher_share: float = 0.0
    guessed_norms: bool = False


PARTS = {
    "hiencs": Part("hiencs", 0.25, 0.03, 0.3),
    "hiencs-decorated": Part("hiencs", 0.25, 0.005, 0.03),
    "hdtb": Part("hdtb", 0.0, 0.07, 0.04),
    "hdtb-hinglish": Part("hdtb", 0.5, 0.09, 0.4),
    "ewt": Part("ewt", 0.03, 0.10, 0.14),
    "tweebank": Part("tweebank", 0.1, 0.01, 0.05),
    "english": Part("tweebank", 0.1, 0.03, 0.03),
    "other": Part("tweebank", 0.0, 0.025),
    "hindi-as-hinglish": Part("hiencs", 0.5, 0.16),
    "posts": Part("hiencs", 0.3, 0.07),
    "messages": Part("hiencs", 0.3, 0.07),
    # The teacher labels the first, and the student's own last round the second.
    "taught": Part("hiencs", 0.3, 0.33, guessed_norms=True),
    "hinglish": Part("hiencs", 0.6, 0.04, guessed_norms=True),
}
STUDENT_SHARES = {name: part.student_share for name, part in PARTS.items()}
TEACHER_SHARES = {name: part.teacher_share for name, part in PARTS.items()}


def curriculum(
    batches: Batches, respeller: Respeller, effort: Effort, phases: Mapping[float, Shares]
) -> Callable[[int], Sample]:
    """Each step's respelled batch: `phases` has the parts' shares from each fraction of the run on."""
    rates = batches.per_corpus({name: part.respelled for name, part in PARTS.items()})
    guessed = batches.per_corpus({name: part.guessed_norms for name, part in PARTS.items()}).bool()
    mixtures = [batches.mixture(shares, effort.batch) for shares in phases.values()]

    def sample_at(step: int) -> Sample:
        phase = bisect(list(phases), step / effort.steps) - 1
        return respeller(next(mixtures[phase]), rates, guessed)

    return sample_at
