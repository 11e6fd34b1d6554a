"""Devanagari's interchangeable spellings, and its names for the Roman letters."""

import re
from string import ascii_lowercase

NUKTA, HALANT, ANUSVARA = "\u093c", "\u094d", "\u0902"

_LETTER_NAMES = "ए बी सी डी ई एफ जी एच आई जे के एल एम एन ओ पी क्यू आर एस टी यू वी डब्ल्यू एक्स वाई ज़ेड".split()
_NAME_OF = dict(zip(ascii_lowercase, _LETTER_NAMES, strict=True))
_LETTER_OF = {name: letter for letter, name in _NAME_OF.items()} | {"जेड": "z", "डब्लू": "w", "आइ": "i"}
_LETTER_NAME = re.compile("|".join(sorted(_LETTER_OF, key=len, reverse=True)))

_NASAL = re.compile("ँ|[ङञ]्|ण्(?=[टठडढ])|न्(?=[तथदधसचजटड])|म्(?=[पफबभ])")
_IDLE_NUKTA = re.compile(f"(?<![जडढ]){NUKTA}")
_GLIDE = re.compile(f"(?<=[^{HALANT}])य[ेी]")


def plain(word: str) -> str:
    """One spelling for those that never tell two words apart: हूँ and हूं, गयी and गई, फ़ोन and फोन."""
    word = _NASAL.sub(ANUSVARA, _IDLE_NUKTA.sub("", word))
    return _GLIDE.sub(lambda glide: "ए" if glide[0] == "ये" else "ई", word)


def spelled_out(acronym: str) -> str:
    """otp is ओटीपी."""
    return "".join(_NAME_OF.get(letter, "") for letter in acronym.lower())


def as_acronym(word: str) -> str | None:
    """ओटीपी is OTP; None unless the word is the names of two letters or more."""
    names = _LETTER_NAME.findall(word)
    if len(names) < 2 or "".join(names) != word:
        return None
    return "".join(_LETTER_OF[name] for name in names).upper()
