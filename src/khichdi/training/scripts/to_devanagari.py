"""Choosing each known English word's, name's and acronym's Devanagari spelling."""

import re
from collections.abc import Iterable

from khichdi.scripts.letters import plain, spelled_out
from khichdi.scripts.tables import Table
from khichdi.training.scripts.careful import is_careful
from khichdi.training.scripts.evidence import Evidence, by_roman, commonest
from khichdi.training.scripts.lists import ENGLISH_WORDS, LOANS, listed
from khichdi.training.scripts.loans import Loan, usual_spellings

_MAX_ACRONYM_LETTERS = 4
# A dictionary word that English text has less often than this is taken as the sources of Hindi give it.
_LINES_OF_REAL_ENGLISH = 20
# A word is foreign if less than this share of its uses in Hinglish are as a Hindi word.
_MOST_HINDI_SHARE = 0.1
_CONSONANT = re.compile("[क-ह]")


def devanagari_table(evidence: Evidence, loans: Iterable[Loan]) -> Table:
    by_sound, hindi = usual_spellings(loans), by_roman(evidence.hindi)
    labelled = {roman: commonest(words) for roman, words in by_roman(evidence.names).items()}
    ordinary = {roman: commonest(words) for roman, words in hindi.items()}
    transliterated = _transliterated(evidence)
    is_english = {
        roman: evidence.roman_lines[roman] - evidence.hinglish_lines[roman] >= _LINES_OF_REAL_ENGLISH
        for roman in by_sound
    }

    words = transliterated | ordinary | labelled
    for roman, spelling in by_sound.items():
        is_name = roman in labelled and roman in evidence.cases
        is_attested = roman in labelled or words.get(roman) in evidence.devanagari_lines
        if not is_attested or (is_english[roman] and not is_name):
            words[roman] = spelling
    for roman, cased in evidence.cases.items():
        if _is_acronym(cased) and roman not in labelled and words.get(roman) != transliterated.get(roman, ""):
            words[roman] = spelled_out(roman)
    own = dict(reversed(listed(LOANS)))
    words |= {roman.lower(): spelling for roman, spelling in own.items()} | dict(listed(ENGLISH_WORDS))
    words |= {letter: spelled_out(letter) for letter in "bcdefghjklmnopqrstuvwxyz"}

    people = by_roman(evidence.people)
    names = {roman: commonest(spellings) for roman, spellings in people.items() if roman not in by_sound}
    for roman, spelling in ordinary.items():
        if 2 * hindi[roman][spelling] > evidence.hinglish_lines[roman] and is_careful(plain(spelling), roman):
            names[roman] = spelling
    names |= labelled | {letter: spelled_out(letter) for letter in "abcdefghijklmnopqrstuvwxyz"}
    names |= {roman.lower(): spelling for roman, spelling in own.items() if not roman.islower()}
    differing = {roman: spelling for roman, spelling in names.items() if words.get(roman) != spelling}

    foreign = {*filter(is_english.get, is_english), *labelled, *map(str.lower, own)}
    for roman, tokens in hindi.items():
        if sum(tokens.values()) >= _MOST_HINDI_SHARE * evidence.hinglish_lines[roman]:
            foreign.discard(roman)
    return Table(words, differing, sorted(foreign))


def _transliterated(evidence: Evidence) -> dict[str, str]:
    """The spelling that the lists of pairs give, by their counts and by how common it is in Hindi."""
    chosen = {}
    people = by_roman(evidence.people)
    for roman, words in (people | by_roman(evidence.typed)).items():
        weights = {}
        for word in words.keys() | people.get(roman, {}).keys():
            times = words.get(word, 0) + people.get(roman, {}).get(word, 0)
            weights[word] = times * (1 + evidence.devanagari_lines[word]) ** 0.3
        best = commonest(weights)
        if len(_CONSONANT.findall(best)) > len(roman):  # an abbreviation, or a misaligned pair
            continue
        if roman in evidence.roman_lines or roman in people or best in evidence.devanagari_lines:
            chosen[roman] = best
    return chosen


def _is_acronym(cased: str) -> bool:
    vowels = sum(letter in "AEIOU" for letter in cased)
    return cased.isupper() and (len(cased) < _MAX_ACRONYM_LETTERS or (len(cased) == 4 and not vowels))
