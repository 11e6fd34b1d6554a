"""What the sources say of how words are written in each script."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from khichdi.languages import HINDI, MIXED, NAME
from khichdi.scripts.letters import plain
from khichdi.text.scripts import canonical
from khichdi.training.data.posts import read_posts
from khichdi.training.data.sources import MIN_LINES, Sources
from khichdi.training.data.word_lists import (
    CORRECTIONS,
    ENTITY_MARKS,
    MIXED_MARK,
    WordList,
    corpus_forms,
    own_forms,
)

ROMAN_WORD = re.compile(r"[a-z]+(?:'[a-z]+)?")
DEVANAGARI_WORD = re.compile(f"[{HINDI.written}]+")
_INSIDE_SENTENCE = re.compile(r"(?<=[a-z,] )[A-Za-z]+\b")
# A form's readings are listed commonest first, with no counts of their own.
_SHARE_OF_NEXT_READING = 0.15
# A token of the labelled posts is surer than one of the larger text that the forms were counted in.
_POST_WEIGHT = 8
# The project's lists have no counts.
_LISTED_WEIGHT = 2

Pair = tuple[str, str]  # in lower-case Roman, and in Devanagari
Weights = defaultdict[Pair, float]


def _weights() -> Weights:
    return defaultdict(float)


@dataclass
class Evidence:
    """It holds only what may ship: no word that is private to a line or two of a corpus."""

    hindi: Weights = field(default_factory=_weights)  # as typed in chat, and labelled as ordinary Hindi
    mixed: Weights = field(default_factory=_weights)  # English stems with Hindi endings
    names: Weights = field(default_factory=_weights)  # labelled as names
    people: Weights = field(default_factory=_weights)  # from lists of people's names
    typed: Weights = field(default_factory=_weights)  # by people who were asked to transliterate
    translations: set[Pair] = field(default_factory=set)  # among which are loans
    proper: set[Pair] = field(default_factory=set)  # the names that are not people's
    roman_lines: Counter[str] = field(default_factory=Counter)
    hinglish_lines: Counter[str] = field(default_factory=Counter)
    devanagari_lines: Counter[str] = field(default_factory=Counter)
    cases: dict[str, str] = field(default_factory=dict)  # the usual capitals: iPhone for iphone


def gather(sources: Sources) -> Evidence:
    evidence = Evidence()
    _add_texts(evidence, sources)
    _add_lists(evidence, sources)
    _add_posts(evidence, sources)
    _add_pairs(evidence, sources)
    return evidence


def by_word(weights: Weights) -> dict[str, dict[str, float]]:
    """The Roman spellings of each Devanagari word, by its plain spelling."""
    grouped: dict[str, dict[str, float]] = {}
    for (roman, word), weight in weights.items():
        spellings = grouped.setdefault(plain(word), {})
        spellings[roman] = spellings.get(roman, 0) + weight
    return grouped


def by_roman(weights: Weights) -> dict[str, dict[str, float]]:
    grouped: dict[str, dict[str, float]] = {}
    for (roman, word), weight in weights.items():
        grouped.setdefault(roman, {})[word] = weight
    return grouped


def commonest(weights: dict[str, float]) -> str:
    return max(sorted(weights), key=weights.__getitem__)


def _pairs(roman: str, word: str) -> Iterator[Pair]:
    """The pair, if it is one word in each script."""
    roman, word = roman.lower(), canonical(word)
    if ROMAN_WORD.fullmatch(roman) and DEVANAGARI_WORD.fullmatch(word):
        yield roman, word


def _add_lists(evidence: Evidence, sources: Sources) -> None:
    listed, counts = corpus_forms(sources)
    corrections = own_forms(CORRECTIONS)
    _add_readings(evidence, listed | corrections, counts)
    _add_readings(evidence, own_forms() | corrections, {})


def _add_readings(evidence: Evidence, listed: WordList, counts: dict[str, int]) -> None:
    for form, readings in listed.items():
        for rank, (text, mark) in enumerate(readings):
            is_name = mark in ENTITY_MARKS
            weights = evidence.names if is_name else evidence.mixed if mark == MIXED_MARK else evidence.hindi
            for pair in _pairs(form, text):
                weights[pair] += counts.get(form, _LISTED_WEIGHT) * _SHARE_OF_NEXT_READING**rank
                if is_name and ENTITY_MARKS[mark] != "PER":
                    evidence.proper.add(pair)


def _add_posts(evidence: Evidence, sources: Sources) -> None:
    names: Counter[Pair] = Counter()
    for post in read_posts(sources):
        for token in post.tokens:
            if token.lang in (HINDI.tag, MIXED):
                weights = evidence.mixed if token.lang == MIXED else evidence.hindi
                for pair in _pairs(token.form, token.norm or ""):
                    weights[pair] += _POST_WEIGHT
        forms = {token.form for token in post.tokens if token.lang == NAME}
        names.update({pair for form in forms for pair in _pairs(form, post.name_spellings.get(form, ""))})
    for pair, posts in names.items():
        if posts >= MIN_LINES or pair[0] in evidence.roman_lines:
            evidence.names[pair] += posts * _POST_WEIGHT


def _add_pairs(evidence: Evidence, sources: Sources) -> None:
    for role, weights in (("word-pairs", evidence.typed), ("name-pairs", evidence.people)):
        for roman, word, count in sources.rows(role):
            for pair in _pairs(roman, word):
                weights[pair] += int(count)
    sentences: Counter[Pair] = Counter()
    for block in sources.blocks("sentence-pairs"):
        sentences.update({pair for row in block for pair in _pairs(row[0].strip(".,"), row[-1].strip("।,"))})
    for (roman, word), lines in sentences.items():
        if lines >= MIN_LINES or word in evidence.devanagari_lines:
            evidence.typed[roman, word] += lines**0.5  # a few people typed them all


def _add_texts(evidence: Evidence, sources: Sources) -> None:
    english, hinglish = list(sources.lines("text-en")), list(sources.lines("text-hinglish"))
    evidence.hinglish_lines = _line_counts(map(str.lower, hinglish), ROMAN_WORD)
    evidence.roman_lines = _line_counts(map(str.lower, english), ROMAN_WORD) + evidence.hinglish_lines
    evidence.devanagari_lines = _line_counts(map(canonical, sources.lines("text-hi")), DEVANAGARI_WORD)
    for word, *_ in sources.rows("hi-words"):
        if DEVANAGARI_WORD.fullmatch(word := canonical(word)):
            evidence.devanagari_lines[word] += MIN_LINES

    with_capitals = (line for line in english + hinglish if not line.islower())
    cased = Counter(word for line in with_capitals for word in _INSIDE_SENTENCE.findall(line))
    for word, count in reversed(cased.most_common()):
        if count >= MIN_LINES and count > cased[word.lower()]:
            evidence.cases[word.lower()] = word

    rows = [(row[0], row[1]) for row in sources.rows("lexicon-en-hi")]
    rows += [(row[1], row[0]) for row in sources.rows("lexicon-hi-en")]
    known = (row for row in rows if row[0] in evidence.roman_lines)
    evidence.translations = {pair for row in known for pair in _pairs(*row)}


def _line_counts(lines: Iterable[str], pattern: re.Pattern[str]) -> Counter[str]:
    """In how many different lines each word is, for the words that are in enough of them to ship."""
    counts: Counter[str] = Counter()
    seen = set()
    for line in lines:
        words = frozenset(pattern.findall(re.sub(r"http\S+|@\w+", "", line)))
        if hash(words) not in seen:
            seen.add(hash(words))
            counts.update(words)
    return Counter({word: count for word, count in counts.items() if count >= MIN_LINES})
