"""What the trees in a page and in a picture share: each word's labels and width, and each arc's height."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from html import escape
from typing import NamedTuple

import regex

from khichdi.doc import Token
from khichdi.fields import OUTSIDE
from khichdi.formats.html.glossary import entity_name, language_name

DOUBT = 0.7
"""A decision with less confidence than this is marked."""

# Sizes in pixels, as in tree.css. A word's box has PADDING on each side.
WORD_FONT, LABEL_FONT = 16, 12
PADDING, GAP = 8, 8
LONGEST_SHOWN = 32

_CLUSTER = regex.compile(r"\X")
_EMOJI = regex.compile(r"[\p{Emoji_Presentation}\p{Extended_Pictographic}\u20e3]")


class Label(NamedTuple):
    """One line of a word's column. `name` is the field that it shows."""

    name: str
    escaped: str
    font: int
    width: int
    doubtful: bool


def labels(token: Token) -> list[Label]:
    """From the top of the column down. A lemma is shown only where it is not the norm."""
    sure = token.confidence
    lemma = f"lemma: {token.lemma}" if token.lemma and token.lemma != (token.norm or token.form) else None
    entity = entity_name(token.entity) if token.entity and token.entity != OUTSIDE else None
    shown = (
        ("deprel", token.deprel, LABEL_FONT, sure.deprel),
        ("form", token.form, WORD_FONT, sure.lang),
        ("norm", token.norm, WORD_FONT, sure.norm),
        ("lang", token.lang and language_name(token.lang), LABEL_FONT, None),
        ("upos", token.upos, LABEL_FONT, sure.upos),
        ("lemma", lemma, LABEL_FONT, sure.lemma),
        ("entity", entity, LABEL_FONT, sure.entity),
    )
    return [
        _label(name, text[: 20 * LONGEST_SHOWN], font, is_doubtful(confidence))
        for name, text, font, confidence in shown
        if text
    ]


def is_doubtful(confidence: float | None) -> bool:
    return confidence is not None and confidence < DOUBT


def column_width(column: Sequence[Label]) -> int:
    return max((label.width for label in column), default=0) + GAP


def levels(tokens: Sequence[Token]) -> list[int]:
    """The height of each token's arc: one more than that of any shorter arc that it overlaps."""
    spans = sorted(
        (abs(token.head - number), min(token.head, number), number)
        for number, token in enumerate(tokens, 1)
        if token.head
    )
    heights = [0] * len(tokens)
    over_gap = [0] * (len(tokens) + 1)
    for length, left, number in spans:
        level = heights[number - 1] = max(over_gap[left : left + length], default=0) + 1
        over_gap[left : left + length] = [level] * length
    return heights


def shortened(text: str) -> str:
    return text if len(text) <= LONGEST_SHOWN else "".join(_clusters(text[: 20 * LONGEST_SHOWN]))


@lru_cache(maxsize=16384)
def _label(name: str, text: str, font: int, doubtful: bool) -> Label:
    """The reader's fonts are unknown, so the width is an estimate that errs on the wide side."""
    clusters = _clusters(text)
    padding = PADDING if name == "form" else PADDING // 2
    width = round(font * sum(map(_cluster_width, clusters))) + 2 * padding
    return Label(name, escape("".join(clusters)), font, width, doubtful)


def _clusters(text: str) -> list[str]:
    clusters = list(text) if text.isascii() else _CLUSTER.findall(text)
    if len(clusters) > LONGEST_SHOWN:
        clusters[LONGEST_SHOWN - 1 :] = "…"
    return clusters


@lru_cache(maxsize=2048)
def _cluster_width(cluster: str) -> float:
    if _EMOJI.search(cluster):
        return 1.3
    return sum(map(_character_width, cluster))


def _character_width(character: str) -> float:
    if character in "iljtfrI.,:;'!|()[]/- ":
        return 0.38
    if character in "mwMW@%…आओऔऑख" or unicodedata.east_asian_width(character) in "WF":
        return 1.0
    if character.isascii():
        return 0.61 if character.islower() else 0.7
    return {"Mn": 0.0, "Cf": 0.0, "Mc": 0.3}.get(unicodedata.category(character), 0.72)
