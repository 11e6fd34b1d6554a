"""Training the accurate model's adapters and parser, on the treebanks."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from khichdi.networks.adapted import PAD, STYLES, AdaptedNetwork, use_integers, word_pieces
from khichdi.networks.layers import Labels
from khichdi.networks.pretrained import load_pretrained
from khichdi.normalize.options import Kind
from khichdi.training.loop import Effort, Schedule, train, trained_weights
from khichdi.training.networks.batches import Batches, Lexis, Sample, chance
from khichdi.training.networks.curriculum import PARTS, TEACHER_SHARES, curriculum
from khichdi.training.networks.material import Material
from khichdi.training.networks.objective import Objective

_LATE_FROM = 0.6
_LATE_SHARES = TEACHER_SHARES | {"hiencs": 1.5, "hiencs-decorated": 0.15}
_FIRST_RATE, _LATER_RATE = 1.2e-3, 8e-4
# The second view rests on a guess at each word's language, which may be wrong or missing.
_MISTAKEN_SHARE, _ONE_VIEW_SHARE = 0.06, 0.2
_MASKED_SHARE = 0.06


def parser_labels(labels: Labels) -> Labels:
    return {task: labels[task] for task in ("upos", "deprel")}


def fit_adapters(
    encoder: str,
    material: Material,
    rounds: Sequence[Effort],
    checkpoints: Path,
) -> dict[str, Tensor]:
    """Train round after round. The mean of their final weights is returned, as it beats any one."""
    lexis = material.lexis
    batches = Batches(material.labelled(), lexis.device)
    pretrained, tokenizer = load_pretrained(encoder, lexis.device)
    network = AdaptedNetwork(pretrained, parser_labels(lexis.labels)).to(lexis.device)
    use_integers(pretrained, tokenizer, trainable=True)
    pieces = lexis.tensor(word_pieces(tokenizer, material.texts))
    masked = torch.full_like(pieces[0], PAD)
    masked[0] = tokenizer.mask_token_id
    styles = batches.per_corpus({name: STYLES.index(part.style) for name, part in PARTS.items()})

    def encode(sample: Sample) -> Tensor:
        hidden = chance(sample.forms, _MASKED_SHARE)[..., None]
        views = (
            torch.where(hidden, masked, pieces[forms])
            for forms in (sample.forms, _guessed_norms(sample, lexis))
        )
        words = network.read(*(view.masked_fill(~sample.mask[..., None], PAD) for view in views))
        states: Tensor = network(network.narrow(words), sample.mask, styles[sample.corpora])
        return states

    objective = Objective(encode, network.heads, lexis)

    def run(number: int, effort: Effort) -> dict[str, Tensor]:
        samples = curriculum(
            batches, material.respeller, effort, {0.0: TEACHER_SHARES, _LATE_FROM: _LATE_SHARES}
        )
        schedule = Schedule(effort.steps, rate=_LATER_RATE if number else _FIRST_RATE)
        checkpoint = checkpoints / f"adapters-{number}.pt"
        train(network, lambda step: objective.loss(samples(step)), schedule, checkpoint=checkpoint)
        return trained_weights(network)

    ends = [run(number, effort) for number, effort in enumerate(rounds)]
    return {name: torch.stack([end[name] for end in ends]).mean(dim=0).half() for name in ends[0]}


def _guessed_norms(sample: Sample, lexis: Lexis) -> Tensor:
    """Each word's likeliest reading out of context, in its language."""
    if torch.rand(()) < _ONE_VIEW_SHARE:
        return sample.forms
    as_hindi = lexis.is_hindi(sample) ^ chance(sample.forms, _MISTAKEN_SHARE)
    agrees = (lexis.kinds[sample.forms] == Kind.HINDI) == as_hindi[..., None]
    places = lexis.priors[sample.forms].masked_fill(~agrees, -torch.inf).argmax(dim=2)
    norms = lexis.options[sample.forms, places].long()
    return torch.where((places == 0) | (norms == lexis.unspelled), sample.forms, norms)
