"""What a token is made of: its script, and the one spelling of it that models see."""

import unicodedata
from functools import partial
from itertools import groupby

import regex

from khichdi.text import patterns

_UNIVERSAL = regex.compile(
    rf"""{patterns.LINK} | {patterns.EMAIL} | {patterns.MENTION} | {patterns.HASHTAG} | {patterns.EMOTICONS}
    | {patterns.ENTITY} | {patterns.EMOJI} | \P{{L}}++""",
    patterns.FLAGS,
)
_DEVANAGARI = regex.compile(patterns.DEVANAGARI_LETTER, patterns.FLAGS)
_INVISIBLE = regex.compile(rf"[{patterns.INVISIBLE}]+")
_SURROGATE = regex.compile(r"[\ud800-\udfff]")
_UNREADABLE = regex.compile(rf"[{patterns.INVISIBLE}\ud800-\udfff]")
_PILE_OF_MARKS = regex.compile(r"\p{M}{32,}")

nfd = partial(unicodedata.normalize, "NFD")


def is_universal(form: str) -> bool:
    """Whether a token is in no language: punctuation, a number, an emoji, a link, a mention, a hashtag."""
    if form.isalpha() and len(form) > 1 and form[1] != "D":  # xD is the one emoticon made of letters
        return False
    return _UNIVERSAL.fullmatch(form) is not None


def has_devanagari(form: str) -> bool:
    return not form.isascii() and _DEVANAGARI.search(form) is not None


def nfc(text: str) -> str:
    """Unicode's composed form, in linear time."""
    if text.isascii() or unicodedata.is_normalized("NFC", text):
        return text
    # The standard library sorts marks by insertion, which takes minutes on a long pile of them.
    return unicodedata.normalize("NFC", _PILE_OF_MARKS.sub(_sort_marks, text))


def _sort_marks(pile: regex.Match[str]) -> str:
    runs = groupby("".join(map(nfd, pile[0])), key=lambda mark: unicodedata.combining(mark) > 0)
    return "".join("".join(sorted(run, key=unicodedata.combining)) for _, run in runs)


def canonical(form: str) -> str:
    """A form as stages see it: in NFC, with no invisible characters and no halves of surrogate pairs."""
    if _UNREADABLE.search(form):
        form = _SURROGATE.sub("\ufffd", _INVISIBLE.sub("", form)) or form
    return nfc(form)
