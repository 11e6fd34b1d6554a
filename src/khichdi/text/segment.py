"""From a text to its tokens and sentences.

>>> split("Arre,tum aa gaye?I didn't know 😂😂")
[['Arre', ',', 'tum', 'aa', 'gaye', '?'], ['I', 'did', "n't", 'know', '😂😂']]
"""

from itertools import accumulate, pairwise
from typing import NamedTuple

from khichdi.errors import InputError
from khichdi.text.scripts import nfc, plain_letters
from khichdi.text.sentences import sentence_ends
from khichdi.text.tokens import restore, scan

MAX_TEXT_CHARACTERS = 1_000_000


class Segments(NamedTuple):
    """Flat columns, with `text[starts[i]:ends[i]] == forms[i]`."""

    forms: list[str]
    starts: list[int]
    ends: list[int]
    sentence_ends: list[int]


def check_text(text: object) -> str:
    if not isinstance(text, str):
        raise InputError(f"a text must be a string, not {type(text).__name__}")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise InputError(
            f"a text of {len(text):,} characters is over the limit of {MAX_TEXT_CHARACTERS:,}; split it"
        )
    return text


def segment(text: str) -> Segments:
    plain = plain_letters(nfc(text))
    parts = scan(plain)
    forms = parts[1::2]
    ends = sentence_ends(forms, parts[::2])
    if plain != text:
        parts = restore(parts, text)
        forms = parts[1::2]
    offsets = list(accumulate(map(len, parts)))
    return Segments(forms, offsets[:-1:2], offsets[1::2], ends)


def split(text: str) -> list[list[str]]:
    """The text's sentences, each as a list of forms."""
    segments = segment(text)
    return [segments.forms[start:end] for start, end in pairwise([0, *segments.sentence_ends])]
