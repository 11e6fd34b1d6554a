"""What is particular to each of the two languages, and the tags that a token can have."""

from string import ascii_lowercase, digits
from typing import NamedTuple


class Language(NamedTuple):
    tag: str
    typed: str  # the letters that people type its words with
    written: str  # the letters of its standard spelling


_ENGLISH_LETTERS = ascii_lowercase + digits + "'"

HINDI = Language("hi", ascii_lowercase, "".join(map(chr, range(0x901, 0x94E))))
ENGLISH = Language("en", _ENGLISH_LETTERS, _ENGLISH_LETTERS)
LANGUAGES = {language.tag: language for language in (HINDI, ENGLISH)}
PAIR = (HINDI.tag, ENGLISH.tag)
TAGS = (*PAIR, "ne", "acro", "univ")
