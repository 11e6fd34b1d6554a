"""What a token is made of: its script, and the one spelling of it that models see."""

import re
import unicodedata
from functools import partial
from itertools import groupby
from string import ascii_letters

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
# Joiners shape conjuncts, emoji and Urdu, and a variation selector an emoji. Elsewhere they do nothing.
_IDLE_JOINER = regex.compile(
    rf"""[{patterns.JOINERS}] (?<! [\p{{ccc=Virama}}\p{{Emoji}}\p{{So}}\ufe0f\p{{Arabic}}--0-9] . )
    | \ufe0f (?<! [\p{{Emoji}}\p{{S}}\p{{P}}] . )""",
    patterns.FLAGS,
)
_UNREADABLE = regex.compile(rf"[{patterns.INVISIBLE}{patterns.JOINERS}\ufe0f\ud800-\udfff]")
_PILE_OF_MARKS = regex.compile(r"\p{M}{32,}")

# Letterlike symbols (but for the emoji ℹ), full-width letters, and mathematical bold, italic and so on.
_STYLED_RANGES = ((0x2102, 0x2134), (0xFF21, 0xFF5A), (0x1D400, 0x1D6A3))
_PLAIN_LETTERS = str.maketrans("ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ", "abcdefghijklmnoprstuvwyz") | {
    code: ord(plain)
    for first, last in _STYLED_RANGES
    for code in range(first, last + 1)
    if len(plain := unicodedata.normalize("NFKC", chr(code))) == 1 and plain in ascii_letters
}
_STYLED = re.compile(
    "[\u0262-\u029f\u1d00-\u1d22\ua730\ua731\u2102-\u2134\uff21-\uff5a\U0001d400-\U0001d6a3]"
)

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


def plain_letters(text: str) -> str:
    """The text with each bold, italic, full-width or small capital letter as the one that it depicts."""
    return text if text.isascii() or not _STYLED.search(text) else text.translate(_PLAIN_LETTERS)


def canonical(form: str) -> str:
    """A form as stages see it: in NFC and plain letters, with no idle invisible marks or half surrogates."""
    if form.isascii():
        return form
    if _UNREADABLE.search(form):
        visible = _IDLE_JOINER.sub("", _INVISIBLE.sub("", form))
        form = _SURROGATE.sub("\ufffd", visible) or form
    return nfc(plain_letters(form))
