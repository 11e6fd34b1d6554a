"""Finding the Devanagari words that are English words: रिफंड is refund, but नाम is not name."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from khichdi.scripts.letters import NUKTA, plain
from khichdi.training.scripts.evidence import Evidence, by_roman, by_word
from khichdi.training.scripts.sounds import by_sound, distance, skeleton

# How far from its sound a spelling may be, for each of its letters.
_TOLERANCE = 0.17
_TOLERANCE_IF_TYPED = 0.3
_TOLERANCE_IF_UNPAIRED = 0.06
# A shorter word sounds like some English word by chance.
_LETTERS_IF_UNPAIRED = 5
_LINES_OF_COMMON_WORD = 50
_EXACT_SOUND = 0.7
# English has no such sound, so नीड़ is not need.
_FLAP = re.compile(f"[डढ]{NUKTA}")


class Loan(NamedTuple):
    """The higher its `score`, the more usual this spelling is among those of the English word."""

    english: str
    spelling: str
    score: float
    paired: bool  # whether a source gives the two together


def find_loans(evidence: Evidence, pronunciations: Mapping[str, Sequence[Sequence[str]]]) -> list[Loan]:
    """The spellings of each English word in use. Its sound, written by rule, is always among them."""
    typed, hindi = by_roman(evidence.typed), by_word(evidence.hindi)
    translations = by_roman(defaultdict(float, dict.fromkeys(evidence.translations, 0.0)))
    in_use = defaultdict(list)
    for word in evidence.devanagari_lines:
        if len(word) >= _LETTERS_IF_UNPAIRED:
            in_use[skeleton(word)].append(word)

    known = sorted(evidence.roman_lines.keys() & pronunciations.keys())
    said = {english: [by_sound(english, phones) for phones in pronunciations[english]] for english in known}
    common = (english for english in known if evidence.roman_lines[english] >= _LINES_OF_COMMON_WORD)
    taken = {plain(said[english][0]) for english in common}

    loans = []
    for english, sounds in said.items():
        skeletons = set(map(skeleton, sounds))
        paired = translations.get(english, {}) | typed.get(english, {})
        unpaired = [word for word in in_use[skeleton(sounds[0])] if word[0] == sounds[0][0]]
        for spelling in dict.fromkeys([sounds[0], *sorted(paired), *unpaired]):
            times_typed = paired.get(spelling, 0)
            if _FLAP.search(spelling) or (not times_typed and skeleton(spelling) not in skeletons):
                continue
            apart = min(distance(sound, spelling) for sound in sounds)
            tolerance = _TOLERANCE if spelling in paired else _TOLERANCE_IF_UNPAIRED
            if plain(spelling) in hindi:  # its count is the Hindi word's: कुल is not cool
                lines, tolerance = 0, 0.0
            else:
                is_anothers = apart and plain(spelling) in taken  # स्टील is steel, not still
                lines = 0 if is_anothers else evidence.devanagari_lines[spelling]
                tolerance = _TOLERANCE_IF_TYPED if times_typed else tolerance
            if apart <= tolerance * len(spelling):
                score = math.log(1 + lines + 2 * times_typed + (spelling in paired)) - 2 * apart
                score += _EXACT_SOUND * (spelling == sounds[0])
                loans.append(Loan(english, spelling, score, spelling in paired))
    return loans


def usual_spellings(loans: Iterable[Loan]) -> dict[str, str]:
    return {loan.english: loan.spelling for loan in sorted(loans, key=lambda loan: loan.score)}
