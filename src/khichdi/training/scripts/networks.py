"""Training the two encoder-decoders that write the words which the tables lack."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch

from khichdi.normalize.speller import AS_ENGLISH, BY_SOUND, TO_ROMAN, can_spell
from khichdi.scripts.letters import plain
from khichdi.training.loop import Effort
from khichdi.training.scripts.careful import is_careful
from khichdi.training.scripts.evidence import Evidence, Pair
from khichdi.training.scripts.loans import Loan, usual_spellings
from khichdi.training.spelling.encoder_decoders import export_speller, train_speller

_EFFORTS = {TO_ROMAN: Effort(steps=5000, batch=160), BY_SOUND: Effort(steps=2500, batch=160)}
_QUICK_EFFORT = Effort(steps=10, batch=16)
_MOST_REPEATS = 4

Repeats = Mapping[tuple[str, str], float]  # how often to show each input with its output


def write_networks(evidence: Evidence, loans: Sequence[Loan], folder: Path, work: Path, quick: bool) -> None:
    for name, examples in ((TO_ROMAN, to_roman), (BY_SOUND, by_sound)):
        effort = _QUICK_EFFORT if quick else _EFFORTS[name]
        write_network(name, examples(evidence, loans), effort, folder, work)


def write_network(name: str, repeats: Repeats, effort: Effort, folder: Path, work: Path) -> None:
    examples = []
    for (word, spelling), count in sorted(repeats.items()):
        if can_spell(word, name) and "'" not in spelling:
            examples += [(word, spelling)] * min(round(count), _MOST_REPEATS)
    torch.manual_seed(0)
    network = train_speller(examples, name, effort, work / f"{name}-speller.pt", orthogonal=True)
    export_speller(network, name, folder)


def to_roman(evidence: Evidence, loans: Sequence[Loan]) -> Repeats:
    repeats = _careful_pairs(evidence)
    for loan in loans:
        if loan.paired:
            repeats[loan.english, loan.spelling] = evidence.typed.get((loan.english, loan.spelling), 1)
    return {(plain(word), roman): count for (roman, word), count in repeats.items()}


def by_sound(evidence: Evidence, loans: Sequence[Loan]) -> Repeats:
    """English words, which are marked, among the far more numerous Hindi words and names."""
    repeats = dict.fromkeys([*evidence.typed, *evidence.names], 1.0) | _careful_pairs(evidence)
    for english, spelling in usual_spellings(loans).items():
        repeats[AS_ENGLISH + english, spelling] = 2
        if english in evidence.cases:
            repeats.setdefault((english, spelling), 1)
    return repeats


def _careful_pairs(evidence: Evidence) -> dict[Pair, float]:
    """Careful spellings, and those that several people agree on, each as often as its evidence deserves."""
    repeats = {}
    for (roman, word), weight in evidence.typed.items():
        if is_careful(plain(word), roman) or weight >= 2:
            repeats[roman, word] = weight
    for weights in (evidence.hindi, evidence.names, evidence.people):
        for (roman, word), weight in weights.items():
            if is_careful(plain(word), roman):
                repeats[roman, word] = repeats.get((roman, word), 0) + max(1, math.log(weight, 5))
    return repeats
