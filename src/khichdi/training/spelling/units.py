"""A word as the typing model's units: its sounds or letters, each with its neighbours' classes."""

from functools import cache

import regex

from khichdi.normalize.dictionary import MAX_UNITS

# A symbol, and the classes of the symbols before and after it.
Unit = tuple[str, str, str]

SCHWA, SILENT_SCHWA, NASAL, ASPIRATION = "ə", "∅", "ं", "ʰ"
_VIRAMA = "्"
_SYLLABLE = regex.compile(r"(?=.)(ज्ञ|[क-ह]़?)?([अ-औा-्])?([ँं])?")
_CLASSES = {
    **dict.fromkeys(" -", "edge"),
    **dict.fromkeys(
        [*map(chr, range(ord("अ"), ord("औ") + 1)), *map(chr, range(ord("ा"), ord("ौ") + 1))], "vowel"
    ),
    **dict.fromkeys(SCHWA + "aeiou", "vowel"),
    **dict.fromkeys("हh", "h"),
    **dict.fromkeys("यy", "y"),
    SILENT_SCHWA: "silent",
    NASAL: "nasal",
}
_UNASPIRATED = str.maketrans("खघछझठढथधफभ", "कगचजटडतदपब")


@cache
def units_of(word: str) -> tuple[Unit, ...]:
    symbols = (
        list(word) if word.isascii() else [s for part in word.split() for s in (*_sounds(part), " ")][:-1]
    )
    padded = [" ", *symbols[:MAX_UNITS], " ", " "]
    units = []
    for before, symbol, after, beyond in zip(padded, padded[1:], padded[2:], padded[3:], strict=False):
        ends = after == SILENT_SCHWA and beyond == " "
        units.append((symbol, _class(before, symbol), "edge" if ends else _class(after, symbol)))
    return tuple(units)


@cache
def _class(neighbour: str, symbol: str) -> str:
    if neighbour.translate(_UNASPIRATED) == symbol.translate(_UNASPIRATED):
        return "same"
    return _CLASSES.get(neighbour, "consonant")


def _sounds(word: str) -> list[str]:
    syllables = [
        [consonant, vowel or SCHWA * bool(consonant), nasal]
        for consonant, vowel, nasal in _SYLLABLE.findall(word)
        if consonant or vowel
    ]
    # The inherent vowel is silent at the end, and between two syllables that keep theirs.
    for i in range(len(syllables) - 1, 0, -1):
        following = syllables[i + 1] if i + 1 < len(syllables) else None
        between = following and following[0] and following[1] not in (_VIRAMA, SILENT_SCHWA)
        if syllables[i][1:] == [SCHWA, ""] and (
            not following or (between and syllables[i - 1][1] != _VIRAMA)
        ):
            syllables[i][1] = SILENT_SCHWA
    sounds: list[str] = []
    for consonant, vowel, nasal in syllables:
        # छ takes three letters, one more than a unit can have.
        sounds += (consonant, ASPIRATION * (consonant == "छ"), vowel.strip(_VIRAMA), NASAL * bool(nasal))
    return list(filter(None, sounds))
