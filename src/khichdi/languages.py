"""What is particular to each of the two languages, and the tags that a token can have."""

from collections.abc import Iterable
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
NAME, ACRONYM, UNIVERSAL, MIXED, OTHER = "ne", "acro", "univ", "mixed", "other"
TAGS = (*PAIR, NAME, ACRONYM, UNIVERSAL, MIXED, OTHER)
# Other languages borrow English freely, so a few of their words outweigh many English ones.
_ENGLISH_WORDS_PER_OTHER = 4


def language_of(tags: Iterable[str | None]) -> str | None:
    """A text's language, from its tokens' tags. Names and acronyms count only where there is nothing else."""
    listed = list(tags)
    mixed, other = listed.count(MIXED), listed.count(OTHER)
    hindi, english = listed.count(HINDI.tag) + mixed, listed.count(ENGLISH.tag) + mixed
    if other > hindi and other * _ENGLISH_WORDS_PER_OTHER >= english:
        return OTHER
    if hindi:
        return "-".join(PAIR) if english else HINDI.tag
    return ENGLISH.tag if english or NAME in listed or ACRONYM in listed else None
