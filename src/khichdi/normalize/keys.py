"""The plainer strings that a form is looked up by."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import product

STRETCHED = re.compile(r"([^\W\d_])\1\1+")
MAX_KEY_LENGTH = 64

_MAX_STRETCHES = 4
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_SOUNDS = str.maketrans("qzwf", "kjvp", "aeiouyh")
_REPEATED = re.compile(r"(.)(?=\1)")


def key_of(form: str) -> str:
    return form.lower().replace("’", "'")


def recase(word: str, form: str) -> str:
    """An English spelling in its token's case; the token itself if it needs no repair."""
    if word == key_of(form):
        return form
    if form.isupper() and len(form) > 1:
        return word.upper()
    return word[0].upper() + word[1:] if form[0].isupper() or word[:2] in ("i'", "i ") else word


def collapsed(key: str) -> str:
    """No letter more than twice in a row."""
    return STRETCHED.sub(r"\1\1", key)


def plain(key: str) -> str:
    """A key as the spelling models were trained to see it: collapsed, and with no accents."""
    if not key.isascii():
        key = _ACCENTS.sub("", unicodedata.normalize("NFKD", key[:MAX_KEY_LENGTH]))
    return collapsed(key)


def unstretched(key: str) -> Iterable[str]:
    """The key with each stretch as one letter or as two: goooood gives god and good."""
    parts = STRETCHED.split(key, maxsplit=_MAX_STRETCHES)
    choices = [(part, part * 2) if index % 2 else (part,) for index, part in enumerate(parts)]
    return map("".join, product(*choices))


def consonants(key: str) -> str:
    """What a word's Roman spellings share: zindagi and jindgee both give jndg."""
    return _REPEATED.sub("", key.translate(_SOUNDS))
