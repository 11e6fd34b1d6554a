"""Choosing each known Devanagari word's one Roman spelling."""

import math
from collections import defaultdict
from collections.abc import Iterable

from khichdi.normalize.speller import Speller
from khichdi.scripts.letters import ANUSVARA, HALANT, NUKTA, as_acronym, plain
from khichdi.scripts.tables import Table
from khichdi.training.scripts.careful import is_careful
from khichdi.training.scripts.evidence import Evidence, by_word, commonest
from khichdi.training.scripts.lists import HINDI_WORDS, LOANS, listed
from khichdi.training.scripts.loans import Loan

Spellings = dict[str, dict[str, float]]  # for each word, a weight for each Roman spelling

# In tokens of chat: what one person's transliteration is worth, and all of the network's guesses.
_TYPED_WEIGHT, _NETWORK_WEIGHT = 3, 6
# How many tokens of chat a line of Hindi text stands for, and a line of English.
_LINE_WEIGHT, _ENGLISH_LINE_WEIGHT = 0.05, 0.05
# How much it matters that a spelling is read back as the same word: काम is kaam, since kam is कम.
_READ_BACK_POWER = 2.0
_LEAST_READ_BACK = 0.25
# What is left of a spelling's weight if it has a slip that is common, or a letter that is fussy.
_BLEMISH = 0.15
# A shorter word sounds like some English word by chance.
_LETTERS_OF_SURE_LOAN = 5
_HINDI_ENDINGS = {"ों": "on", "ें": "ein"}


def roman_table(evidence: Evidence, loans: Iterable[Loan], speller: Speller) -> Table:
    chat, typed, names = by_word(evidence.hindi), by_word(evidence.typed), by_word(evidence.names)
    lines: dict[str, int] = defaultdict(int)
    for word, count in evidence.devanagari_lines.items():
        lines[plain(word)] += count
    _share_across_variants(chat, lines)
    shares = _careful_shares(sorted(lines.keys() | chat.keys()), chat, typed, speller)
    words = _read_back_best(shares, chat, lines, _english_uses(evidence))

    english = _english_words(evidence, loans, chat, typed)
    words |= {word: acronym for word in words if word not in chat and (acronym := as_acronym(word))}
    words |= english
    words |= _inflected(english, words.keys() - chat.keys() - english.keys())
    words |= {word: commonest(_penalised(word, found)) for word, found in by_word(evidence.mixed).items()}

    proper = {plain(word) for _, word in evidence.proper}
    as_names = {word: commonest(spellings) for word, spellings in by_word(evidence.people).items()}
    as_names = {word: roman for word, roman in as_names.items() if word not in words}
    for word, spellings in names.items():
        roman, acronym = commonest(spellings), as_acronym(word) or ""
        as_names[word] = acronym if acronym.lower() == roman else evidence.cases.get(roman, roman)
        times_typed = typed.get(word, {})
        is_english = word in english and times_typed.get(english[word].lower(), 0) >= times_typed.get(
            roman, 0
        )
        if spellings[roman] > sum(chat.get(word, {}).values()) and not is_english:
            is_proper = word in proper and roman in evidence.cases
            words[word] = as_names[word] if is_proper or as_names[word].isupper() else roman
    words = {word: roman.lower() for word, roman in as_names.items()} | words

    own = {plain(word): roman for roman, word in listed(HINDI_WORDS, LOANS)}
    differing = {word: roman for word, roman in as_names.items() if roman.lower() != words[word].lower()}
    return Table(words | own, {word: roman for word, roman in differing.items() if word not in own})


def _share_across_variants(chat: Spellings, words: Iterable[str]) -> None:
    """जरूरत is typed as ज़रूरत is, and बिलकुल as बिल्कुल is."""
    standard = {_loosely(word): word for word in sorted(chat, key=lambda word: sum(chat[word].values()))}
    for word in sorted(words):
        twin = standard.get(_loosely(word))
        if word in chat or not twin:
            continue
        if word == twin.replace(NUKTA, "") or any(is_careful(word, roman) for roman in chat[twin]):
            chat[word] = chat[twin]


def _careful_shares(words: list[str], chat: Spellings, typed: Spellings, speller: Speller) -> Spellings:
    """For each word, the share of people who would write each of its careful spellings."""
    shares = {}
    for word, guesses in zip(words, speller.nbest(words, 3, margin=3), strict=True):
        weights: dict[str, float] = defaultdict(float, chat.get(word, {}))
        for roman, times in typed.get(word, {}).items():
            weights[roman] += _TYPED_WEIGHT * times
        for roman, probability in guesses:
            weights[roman] += _NETWORK_WEIGHT * probability
        careful = {roman: weight for roman, weight in weights.items() if is_careful(word, roman)}
        # A word that chat lacks may be foreign, and then its right spelling is not the careful one.
        allowed = _penalised(word, careful if careful and word in chat else weights)
        if total := sum(allowed.values()):
            shares[word] = {roman: weight / total for roman, weight in allowed.items()}
    return shares


def _penalised(word: str, weights: dict[str, float]) -> dict[str, float]:
    return {roman: weight * _BLEMISH ** _blemishes(word, roman) for roman, weight in weights.items()}


def _blemishes(word: str, roman: str) -> int:
    drops_nasal = word.endswith(ANUSVARA) and not roman.endswith(("n", "m"))
    drops_breath = word.startswith("छ") and not roman.startswith("chh")
    is_fussy = len(roman) > 4 and roman.endswith("aa")
    return drops_nasal + drops_breath + is_fussy


def _english_uses(evidence: Evidence) -> dict[str, float]:
    """About how many tokens of chat are each English word."""
    english_lines = evidence.roman_lines - evidence.hinglish_lines
    return {roman: lines * _ENGLISH_LINE_WEIGHT for roman, lines in english_lines.items()}


def _read_back_best(
    shares: Spellings, chat: Spellings, lines: dict[str, int], english: dict[str, float]
) -> dict[str, str]:
    uses: Spellings = defaultdict(lambda: defaultdict(float))  # of each Roman spelling, for each word
    for word, spellings in shares.items():
        for roman, share in spellings.items():
            uses[roman][_loosely(word)] += share * (1 + lines.get(word, 0)) * _LINE_WEIGHT
        for roman, tokens in chat.get(word, {}).items():
            uses[roman][_loosely(word)] += tokens
    chosen = {}
    for word, spellings in shares.items():
        scores = {}
        for roman, share in spellings.items():
            read_back = uses[roman][_loosely(word)] / (sum(uses[roman].values()) + english.get(roman, 0))
            scores[roman] = share * max(read_back, _LEAST_READ_BACK) ** _READ_BACK_POWER
        chosen[word] = commonest(scores)
    return chosen


def _loosely(word: str) -> str:
    """Without the marks that writers disagree on."""
    return word.replace("ज" + NUKTA, "ज").replace(HALANT, "").replace(ANUSVARA, "न")


def _english_words(
    evidence: Evidence, loans: Iterable[Loan], chat: Spellings, typed: Spellings
) -> dict[str, str]:
    """The Devanagari words that are English ones, with those in their usual case."""
    found: Spellings = defaultdict(dict)
    for english, spelling, score, paired in loans:
        word = plain(spelling)
        rivals = typed.get(word, {})
        times_typed = rivals.get(english, 0)
        if "'" in english or 4 * times_typed < max(rivals.values(), default=0):
            continue
        if word in chat and commonest(chat[word]) != english:
            continue
        if paired or len(word) >= _LETTERS_OF_SURE_LOAN or evidence.hinglish_lines[english] >= 20:
            frequency = evidence.roman_lines[english] + 5 * evidence.hinglish_lines[english]
            total = score + 2 * paired + math.log(1 + times_typed) + math.log(frequency) / 2
            found[word][english] = max(total, found[word].get(english, total))
    best = {word: commonest(scores) for word, scores in found.items()}
    return {word: roman if word in chat else evidence.cases.get(roman, roman) for word, roman in best.items()}


def _inflected(english: dict[str, str], words: Iterable[str]) -> dict[str, str]:
    """टीचरों is teacheron."""
    return {
        word: stem + ending
        for word in words
        if (ending := _HINDI_ENDINGS.get(word[-2:])) and len(word) > 5 and (stem := english.get(word[:-2]))
    }
