"""Whether a Roman spelling of a Hindi word is careful: it writes every sound, and no other.

करना is karna or karana, but not krna or karnaah.
"""

import re
from functools import lru_cache

from khichdi.scripts.letters import ANUSVARA, HALANT

_Choices = tuple[str, ...]


def _table(entries: str) -> dict[str, _Choices]:
    pairs = (entry.split(":") for entry in entries.split())
    return {letters: tuple(spellings.split(",")) for letters, spellings in pairs}


_CONSONANTS = _table("""
    ज्ञ:gy,gn क्ष:ksh,x च्छ:cch,chch,chchh,cchh,chh,ch च्च:cch,chch,ch द्ध:ddh,dh
    ज़:z,j ड़:d,r ढ़:dh,rh क:k,q ख:kh ग:g,gh घ:gh ङ:n च:ch छ:chh,ch ज:j,z झ:jh ञ:n ट:t ठ:th ड:d ढ:dh ण:n
    त:t थ:th द:d ध:dh न:n प:p फ:ph,f ब:b भ:bh म:m य:y र:r ल:l ळ:l व:v,w श:sh ष:sh स:s ह:h
""")
_VOWELS = _table("""
    ा:a,aa ि:i ी:i,ee ु:u ू:u,oo ृ:ri े:e,ei ै:ai ो:o ौ:au,ou ॉ:o ॅ:a,e
    अ:a आ:a,aa इ:i,yi ई:i,ee,yi,yee उ:u ऊ:u,oo ऋ:ri ए:e,ye,yei ऐ:ai,e ओ:o औ:au,ou ऑ:o
""")
_SYLLABLE = re.compile(f"({'|'.join(_CONSONANTS)})?((?(1)[ा-ौ{HALANT}]?|[अ-औ]))([{ANUSVARA}ः]?)")
# An unwritten vowel that speech may drop, though never in two syllables running.
_WEAK: _Choices = ("a", "")


def is_careful(word: str, spelling: str) -> bool:
    """`word` is in its plain spelling, and `spelling` in lower case."""
    reached = {(0, False)}  # how much of the spelling is used, and whether the last vowel was dropped
    for choices in _sounds(word):
        is_vowel = choices[0][:1] in "aeiou"
        reached = {
            (position + len(choice), not choice if is_vowel else dropped)
            for position, dropped in reached
            for choice in choices
            if spelling.startswith(choice, position) and not (dropped and not choice and choices is _WEAK)
        }
        if not reached:
            return False
    return any(position == len(spelling) for position, _ in reached)


@lru_cache(maxsize=64)
def _sounds(word: str) -> list[_Choices]:
    syllables = _SYLLABLE.findall(word)
    if "".join(map("".join, syllables)) != word:
        return []
    sounds = []
    for i, (consonant, vowel, mark) in enumerate(syllables):
        if consonant:
            sounds.append(_CONSONANTS[consonant])
        if vowel in _VOWELS:
            sounds.append(_VOWELS[vowel])
        elif consonant and not vowel:
            sounds.append(_unwritten_vowel(syllables, i))
        if mark:
            written = ("n", "m") if mark == ANUSVARA else ("h", "")
            sounds.append((*written, "") if i == len(syllables) - 1 and vowel else written)
    return sounds


def _unwritten_vowel(syllables: list[tuple[str, str, str]], i: int) -> _Choices:
    consonant, _, mark = syllables[i]
    after_cluster = i > 0 and (syllables[i - 1][1] == HALANT or len(consonant) == 3)
    if mark or len(syllables) == 1:
        return ("a",)
    if i == len(syllables) - 1:
        return ("a", "") if after_cluster or consonant in "यव" else ("",)
    next_consonant, next_vowel, next_mark = syllables[i + 1]
    before_last_consonant = i + 2 == len(syllables) and not next_vowel and not next_mark
    is_first = all(vowel == HALANT for _, vowel, _ in syllables[:i])
    if is_first or not next_consonant or (before_last_consonant and next_consonant != "य"):
        return ("a", "e") if next_consonant == "ह" else ("a",)
    return _WEAK
