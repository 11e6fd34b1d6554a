"""Synthetic spellings: Hindi as people romanise it, and English as people shorten it."""

import unicodedata
from random import Random

import regex


def _table(text: str) -> dict[str, list[str]]:
    """Read `letter:spelling,spelling` entries. A spelling that is repeated is that much likelier."""
    entries = (entry.split(":") for entry in unicodedata.normalize("NFC", text).split())
    return {letter: spellings.split(",") for letter, spellings in entries}


_CONSONANTS = _table(
    "क:k ख:kh ग:g घ:gh ङ:n च:ch छ:ch,chh ज:j,j,j,j,j,j,j,z झ:jh ञ:n ट:t ठ:th ड:d ढ:dh ण:n त:t थ:th द:d ध:dh "
    "न:n प:p फ:ph,f ब:b भ:bh म:m य:y र:r ल:l ळ:l व:v,w श:sh,sh,sh,sh,sh,s ष:sh स:s ह:h "
    "क़:q,k,k ख़:kh ग़:g,gh ज़:z,z,z,j ड़:d,d,r ढ़:dh,dh,rh,d फ़:f ज्ञ:gy च्छ:ch,cch,chh,chch च्च:ch,cch,chch"
)
_VOWELS = _table(
    "अ:a आ:a,aa इ:i ई:i,i,ee उ:u ऊ:u,oo ऋ:ri ए:e ऐ:ai,ai,ae,e ओ:o औ:au,au,o,ou ऑ:o "
    "ा:a,a,aa ि:i ी:i,i,ee ु:u ू:u,oo ृ:ri े:e ै:ai,ai,ai,e,ae ो:o ौ:au,au,o,ou ॉ:o ॅ:e"
)
_FINAL_VOWELS = _table("ा:a,a,a,a,a,a,a,a,a,aa ी:i,i,i,i,i,i,i,i,i,ee े:e,e,e,e,e,e,e,e,ey,ay ू:u,u,u,oo")
_GLIDED_VOWELS = _table("ए:e,ye,ye ई:i,i,yi,ee इ:i,i,i,yi")
_SYLLABLE = regex.compile(r"(ज्ञ|च्[चछ]|[क-ह]़?)?([अ-औा-्])?([ँं])?")
_VIRAMA = "्"
_SCHWA = "अ"

_HINDI_HABITS = [
    (r"(?<=[^aeiou])a(?=[^aeiou])", ""),
    (r"(?<=[^aeiou])a(?=[^aeiou])", ""),
    (r"(?<=[^aeiou])[aeiou]{1,2}(?=[^aeiou])", ""),
    (r"(?<=[^aeiou])[aeiou]+", ""),
    (r"(?<=[bdgjkt])h", ""),
    (r"(.)\1", r"\1"),
    (r"(.)$", r"\1\1"),
    (r"(?<=[^aeiou])e$", "y"),
    (r"(?<=[^aeiou])e$", ""),
    (r"(?<=[^aeiou])a(?=h)", "e"),
    (r"iy(?=[ao])", "i"),
    (r"(?<=[aeiou])n(?=[^aeiou])", ""),
    (r"(?<![aeiou])i(?![aeiou])", "e"),
    (r"(?<![aeiou])e(?=[^aeiouy])", "ai"),
    (r"(?<![aeiou])u(?![aeiou])", "o"),
    (r"on$", "un"),
    (r"k(?!h)", "q"),
    (r"g(?=[aeiou])", "gh"),
]
_ENGLISH_HABITS = [
    (r"(?<=.)[aeiou]", ""),
    (r"(?<=.)[aeiou]", ""),
    (r"(?<=.)[aeiou]+", ""),
    (r"(?<=.)[aeiou]+", ""),
    (r"(.)\1", r"\1"),
    (r"(.)$", r"\1\1"),
    (r"([aeiou])", r"\1\1"),
    (r"(?<=.)(.)(.)", r"\2\1"),
    (r"(?<=..)e$", ""),
    (r"ing$", "in"),
    (r"ing$", "ng"),
    (r"'", ""),
    (r"(?<=.)se?$", "z"),
    (r"(?<=[aeiou])s(?=[aeiou])", "z"),
    (r"ck|c(?=[aou])|que?", "k"),
    (r"c(?=[ei])", "s"),
    (r"ph", "f"),
    (r"^th", "d"),
    (r"^wh", "w"),
    (r"oul?|oo|ew", "u"),
    (r"ight", "yt"),
    (r"ight", "ite"),
    (r"i(.)e$", r"y\1"),
    (r"e[ae]", "i"),
    (r"ea", "ee"),
    (r"(?<=.)y$", "i"),
    (r"er$", "a"),
    (r"tion", "shn"),
    (r"n?ks$", "x"),
    (r"(?:ea|ai|eigh)t|ate?(?=$|r|er)", "8"),
    (r"^too?", "2"),
    (r"fore?", "4"),
    (r"one$", "1"),
]
_HABITS = {
    language: [(regex.compile(pattern), replacement) for pattern, replacement in habits]
    for language, habits in (("hi", _HINDI_HABITS), ("en", _ENGLISH_HABITS))
}


def romanise(word: str, random: Random) -> str:
    """One plausible Roman spelling of a Devanagari word: समझना gives samajhna."""
    syllables = [
        [consonant, vowel or (_SCHWA if consonant else _VIRAMA), nasal]
        for consonant, vowel, nasal in _SYLLABLE.findall(word)
        if consonant or vowel
    ]
    last = len(syllables) - 1
    # The inherent vowel is silent at the end, and between two syllables that keep theirs.
    for i in range(last, 0, -1):
        consonant, vowel, nasal = syllables[i]
        if consonant and vowel == _SCHWA and not nasal:
            after_vowel = syllables[i - 1][1] != _VIRAMA
            if i == last:
                silent = after_vowel or random.random() < 0.7
            else:
                following = syllables[i + 1]
                silent = (
                    after_vowel and bool(following[0]) and following[1] != _VIRAMA and random.random() < 0.9
                )
            if silent:
                syllables[i][1] = _VIRAMA
    letters = []
    for i, (consonant, vowel, nasal) in enumerate(syllables):
        letters.append(random.choice(_CONSONANTS.get(consonant) or _CONSONANTS.get(consonant[:1], [""])))
        spellings = (i == last and _FINAL_VOWELS.get(vowel)) or (i > 0 and _GLIDED_VOWELS.get(vowel))
        letters.append(random.choice(spellings or _VOWELS.get(vowel, [""])))
        if nasal and (i < last or random.random() < 0.5):
            letters.append("m" if i < last and syllables[i + 1][0] in ("प", "ब", "भ") else "n")
    return "".join(letters)


def add_noise(word: str, language: str, random: Random) -> str:
    """Apply one or more chat habits to a lower-case Roman word: please gives pls, and nahi gives nhi."""
    habits = _HABITS[language]
    remaining = random.choice((1, 1, 1, 2, 2, 3))
    for pattern, replacement in random.choices(habits, k=len(habits)):
        if matches := list(pattern.finditer(word)):
            match = random.choice(matches)
            word = word[: match.start()] + match.expand(replacement) + word[match.end() :]
            remaining -= 1
            if not remaining:
                break
    return word
