"""Lemmas of norms: by looking the word up, or else by its ending."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import repeat
from operator import itemgetter
from typing import Any

import numpy as np

from khichdi.grammar.auxiliaries import Role, auxiliary_lemma, role_of
from khichdi.grammar.paradigms import NUKTA, spelling_key
from khichdi.languages import ACRONYM, HINDI, MIXED, NAME, OTHER, PAIR, UNIVERSAL
from khichdi.storage.arrays import Array
from khichdi.storage.folder import ModelFolder

LEMMAS_FILE = "lemmas.json"
# The table for words whose language has none of its own, as in a model without language tags.
ANY_LANGUAGE = ""
LONGEST_SUFFIX = 6
# In `spellings`, for a key that two words share: राज and राज़.
AS_TYPED = ""
# These stand for features in an entry. बना is the perfective of बनना, and the bare stem of बनाना.
PERFECTIVE, NOT_PERFECTIVE = "perfective", "not perfective"

_UNINFLECTED_LANGUAGES = frozenset({NAME, ACRONYM, UNIVERSAL, OTHER})
_UNINFLECTED_TAGS = frozenset({"PROPN", "PUNCT", "SYM", "X"})
_OPEN_CLASSES = frozenset({"ADJ", "NOUN", "VERB"})
_CLITIC = re.compile(r"(?<=.)(?:n't|'(?:s|m|d|re|ve|ll))$")
# A rule whose result is not a known lemma counts for this much.
_UNKNOWN_LEMMA = 0.01
# A word gets no unknown lemma if it is this likely to be its own, or would keep fewer letters than this.
_MAYBE_ITS_OWN, _SHORTEST_STEM = 0.2, 2
_JOINERS = dict.fromkeys([0x200C, 0x200D])
_SURE, _LIKELY = 0.99, 0.9
_CACHED = 1 << 16

# How many letters to cut, the letters to add, and the probability.
Edit = tuple[int, str, float]
# A word's edit for each tag, commonest first, and for "tag|feats" where features change it.
Entry = dict[str, Edit]
# The letters to remove, the letters to add, and the probability.
Rule = tuple[str, str, float]


def is_own_lemma(upos: str | None, lang: str | None) -> bool:
    return lang in _UNINFLECTED_LANGUAGES or upos in _UNINFLECTED_TAGS


@dataclass
class LemmaTable:
    """One language's table. Its words and lemmas are spelling keys, which `spellings` turns into words."""

    words: dict[str, Entry] = field(default_factory=dict)
    rules: dict[str, dict[str, list[Rule]]] = field(default_factory=dict)  # by tag and suffix
    spellings: dict[str, str] = field(default_factory=dict)

    def lemma(self, word: str, upos: str, feats: str | None = None) -> tuple[str, float]:
        word = word.translate(_JOINERS) or word
        key = spelling_key(word)
        lemma, probability = self._lemma_key(key, upos, feats)
        spelling = self.spellings.get(lemma)
        if spelling:
            return spelling, probability
        if key == word or (spelling != AS_TYPED and lemma in self.words):
            return lemma, probability
        return spelled_like(lemma, word), probability

    def _lemma_key(self, key: str, upos: str, feats: str | None) -> tuple[str, float]:
        entry = self.words.get(key)
        if entry is None:
            if "'" in key and (host := _CLITIC.sub("", key)) != key:
                return self._lemma_key(host, upos, None)
            return self._by_ending(key, upos)
        edit = entry.get(upos)
        if feats is not None and len(entry) > 1:
            aspect = PERFECTIVE if "Aspect=Perf" in feats else NOT_PERFECTIVE
            edit = entry.get(f"{upos}|{feats}") or entry.get(f"{upos}|{aspect}") or edit
        if edit is None:
            # The tag is new for this word, or wrong. A pronoun or a postposition keeps its lemma anyway.
            commonest = next(iter(entry))
            if upos in _OPEN_CLASSES and commonest in _OPEN_CLASSES:
                return self._by_ending(key, upos)
            edit = (*entry[commonest][:2], _LIKELY)
        cut, added, probability = edit
        return key[: len(key) - cut] + added, probability

    def _by_ending(self, key: str, upos: str) -> tuple[str, float]:
        """The likeliest result of the rules for the word's longest known suffix."""
        by_suffix = self.rules.get(upos, {})
        rules = None
        for start in range(max(0, len(key) - LONGEST_SUFFIX), len(key)):
            if rules := by_suffix.get(key[start:]):
                break
        weights = {key: 0.0}
        for removed, added, weight in rules or ():
            if key.endswith(removed) and key != removed:
                stem = key.removesuffix(removed)
                if self._is_lemma(stem + added, upos):
                    weights[stem + added] = weight
                elif len(stem) >= _SHORTEST_STEM:
                    weights[stem + added] = weight * _UNKNOWN_LEMMA
        total = sum(weights.values())
        if not total:
            return key, _LIKELY
        best = max(weights, key=weights.__getitem__)
        if self._is_lemma(best, upos):
            return best, weights[best] / total * _SURE
        if weights[key] >= _MAYBE_ITS_OWN * total:
            best = key
        return best, weights[best] / total * _LIKELY

    def knows(self, word: str, upos: str) -> bool:
        """Whether the word is a form of a listed lemma with this tag."""
        return self._is_lemma(spelling_key(self.lemma(word, upos)[0]), upos)

    def _is_lemma(self, key: str, upos: str) -> bool:
        entry = self.words.get(key)
        edit = entry and entry.get(upos)
        return bool(edit and not edit[0] and not edit[1])

    def to_json(self) -> dict[str, Any]:
        """Words with equal entries are listed together, which is small and quick to read."""
        alike: dict[str, list[str]] = {}
        for word in sorted(self.words):
            alike.setdefault(json.dumps(self.words[word]), []).append(word)
        groups = [[json.loads(entry), " ".join(words)] for entry, words in alike.items()]
        return {"words": groups, "rules": self.rules, "spellings": self.spellings}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "LemmaTable":
        words: dict[str, Entry] = {}
        for entry, listed in stored["words"]:
            words.update(zip(listed.split(" "), repeat(entry)))
        return cls(words, stored["rules"], stored["spellings"])


def spelled_like(lemma: str, word: str) -> str:
    """A lemma's key, with the nuktas and the like that the word has in the part that they share."""
    for end in range(len(word), 0, -1):
        stem = spelling_key(word[:end])
        if lemma.startswith(stem) and not word.startswith(NUKTA, end):
            return word[:end].lower() + lemma[len(stem) :]
    return lemma


def read_tables(folder: ModelFolder) -> dict[str, LemmaTable]:
    stored = json.loads(folder.read(LEMMAS_FILE))
    return {language: LemmaTable.from_json(table) for language, table in stored.items()}


class Lemmatizer:
    def __init__(self, tables: Mapping[str, LemmaTable]) -> None:
        self._tables = tables
        self.lemma = lru_cache(_CACHED)(self._lemma)

    @classmethod
    def open(cls, folder: ModelFolder) -> "Lemmatizer":
        return cls(read_tables(folder))

    def __call__(
        self,
        norms: Iterable[str],
        tags: Iterable[str | None] | None = None,
        langs: Iterable[str | None] | None = None,
        feats: Iterable[str | None] | None = None,
    ) -> tuple[list[str], Array]:
        """Each norm's lemma and its probability. A column that the model does not have is None."""
        unknown = repeat(None)
        found = list(map(self.lemma, norms, tags or unknown, langs or unknown, feats or unknown))
        probabilities = np.fromiter(map(itemgetter(1), found), float, len(found))
        return list(map(itemgetter(0), found)), probabilities

    def _lemma(self, norm: str, upos: str | None, lang: str | None, feats: str | None) -> tuple[str, float]:
        if is_own_lemma(upos, lang):
            # A name may have been typed together with its postposition.
            first_word = norm.partition(" ")[0]
            return (first_word if first_word and lang in (*PAIR, MIXED) else norm), 1.0
        language = HINDI.tag if lang == MIXED else lang
        table = self._tables.get(language or ANY_LANGUAGE) or self._tables.get(ANY_LANGUAGE)
        if table is None:
            return norm, _LIKELY
        upos = upos or ""
        if upos == "AUX" and upos not in table.words.get(spelling_key(norm), ()):
            if listed := auxiliary_lemma(norm, language):
                return listed, _SURE
            upos = "VERB"
        if " " in norm:
            norm, feats = _main_word(norm, upos, feats, table)
        return table.lemma(norm, upos, feats)


def _main_word(norm: str, upos: str, feats: str | None, table: LemmaTable) -> tuple[str, str | None]:
    """Of the words that were typed as one, the first that can have the token's tag: कर in कर दो."""
    words = norm.split() or [norm]
    main = next((word for word in words if table.knows(word, upos)), words[0])
    # In बना दिया, the features are those of the second verb.
    has_vector = upos == "VERB" and main != words[-1] and role_of(words[-1], HINDI.tag) == Role.VECTOR
    return main, "" if has_vector else feats
