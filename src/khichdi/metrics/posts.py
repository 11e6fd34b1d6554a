"""What a reader of a whole post sees: its words, its names and where its sentences start.

These measures forgive a difference in tokens, and spellings that readers accept alike.
"""

import re
from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

from khichdi.doc import Doc, Sentence
from khichdi.languages import HINDI, MIXED, NAME, UNIVERSAL
from khichdi.metrics.alignment import Analysis
from khichdi.normalize.variants import fold

WORD_MEASURES = ("hindi-words", "words-kept", "english-repairs")

_ALSO_RIGHT = re.compile(r"(?<![^|])AlsoNorm=([^|]*)")
_NAME_IN_DEVANAGARI = re.compile(r"(?<![^|])Devanagari=([^|]*)")
# Of the ways to combine the right norms of several gold tokens that the system took as one.
_MOST_COMBINATIONS = 1_000


class Word(NamedTuple):
    """The shortest runs of gold tokens and of system tokens that end together."""

    gold: range
    measure: str | None  # which of WORD_MEASURES it counts in
    right: bool


def judge_words(gold: Analysis, system: Analysis) -> Iterator[Word]:
    """Each word whose gold has a norm."""
    gold_ends, system_ends = ({end: i for i, (_, end) in enumerate(side.spans, 1)} for side in (gold, system))
    gold_start = system_start = 0
    for end, gold_end in gold_ends.items():
        if end not in system_ends:
            continue
        wanted, got = range(gold_start, gold_end), system.tokens[system_start : system_ends[end]]
        gold_start, system_start = gold_end, system_ends[end]
        if gold.tokens[wanted.start].norm is not None:
            accepted = [accepted_norms(gold, index) for index in wanted]
            norm = fold(" ".join([token.norm or token.form for token in got]))
            combinations = islice(product(*accepted), _MOST_COMBINATIONS)
            right = any(fold(" ".join(norms)) == norm for norms in combinations)
            yield Word(wanted, _measure(gold, wanted.start, accepted[0]), right)


def accepted_norms(gold: Analysis, index: int) -> list[str]:
    token, misc = gold.tokens[index], gold.misc[index]
    norms = [token.norm or token.form]
    if others := _ALSO_RIGHT.search(misc):
        norms += filter(None, others[1].split(","))
    if token.lang == NAME:
        spelling = _NAME_IN_DEVANAGARI.search(misc)
        norms.append(spelling[1] if spelling else token.form)
    return norms


def _measure(gold: Analysis, index: int, accepted: list[str]) -> str | None:
    hindi, kept, repaired = WORD_MEASURES
    token = gold.tokens[index]
    if token.lang in (None, UNIVERSAL):
        return None
    if token.lang in (HINDI.tag, MIXED):
        return hindi
    return kept if fold(token.form) in map(fold, accepted) else repaired


def entity_spans(analysis: Analysis) -> set[tuple[int, int, str]]:
    """Each entity's offsets and type."""
    tokens = [
        token._replace(start=start, end=end)
        for token, (start, end) in zip(analysis.tokens, analysis.spans, strict=True)
    ]
    whole = Doc(analysis.characters, [Sentence(tokens[start:end]) for start, end in analysis.sentences])
    return {(entity.start, entity.end, entity.label) for entity in whole.entities}


def inner_starts(analysis: Analysis, gold: Analysis) -> set[int]:
    """The offsets at which a sentence starts and a gold post does not."""
    return {start for start, _ in analysis.sentence_spans} - {gold.spans[first][0] for first in gold.posts}
