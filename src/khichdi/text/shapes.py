"""A token's script and capitals."""

from enum import IntEnum

import regex

from khichdi.text.scripts import has_devanagari, is_universal

_LATIN = regex.compile(r"\p{Latin}")


class Shape(IntEnum):
    """The shapes up to MIXED are Roman words."""

    LOWER = 1
    TITLE = 2
    UPPER = 3
    MIXED = 4
    UNIVERSAL = 5
    DEVANAGARI = 6
    OTHER_SCRIPT = 7


def shape_of(form: str) -> int:
    if is_universal(form):
        return Shape.UNIVERSAL
    if not form.isascii():
        if has_devanagari(form):
            return Shape.DEVANAGARI
        if not _LATIN.search(form):
            return Shape.OTHER_SCRIPT
    if form.islower():
        return Shape.LOWER
    if form.isupper():
        return Shape.UPPER
    return Shape.TITLE if form.istitle() else Shape.MIXED
