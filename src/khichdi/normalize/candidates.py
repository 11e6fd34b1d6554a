"""Each word's possible standard spellings: looked up if the word is known, and generated if not."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
import regex

from khichdi.doc import Candidate
from khichdi.languages import PAIR
from khichdi.normalize.ranking import Ranker, normalised
from khichdi.normalize.speller import Speller, can_spell
from khichdi.storage.arrays import Array, read_arrays, unpack_strings
from khichdi.storage.folder import ModelFolder

OPTIONS = 5
# Words outside the commonest spelling classes share class 0, and are ranked without context.
CONTEXT_CLASSES = 4096
STRETCHED = regex.compile(r"(\p{L})\1{2,}")

_MAX_KEY_LENGTH = 64
_MAX_STRETCHES = 4
_MAX_CACHED = 30_000
_NARROW_MARGIN = 2.5
_ROMAN_RUN = regex.compile(r"[a-z]+")
_ACCENTS = regex.compile(r"[\u0300-\u036f]")


def key_of(form: str) -> str:
    return form.lower().replace("’", "'")


def recase(word: str, form: str) -> str:
    """An English spelling in its token's case; the token itself if it needs no repair."""
    if word == key_of(form):
        return form
    if form.isupper() and len(form) > 1:
        return word.upper()
    return word[0].upper() + word[1:] if form[0].isupper() or word[:2] in ("i'", "i ") else word


class Options(NamedTuple):
    """OPTIONS candidates for each key, likeliest first. An unused place has the log-prior -inf."""

    words: Array
    classes: Array
    priors: Array


class Spellings:
    """One language's table of known forms, commonest first, backed by its speller.

    A spelling class joins the variants of one word (हूँ, हूं): context chooses between classes, and
    only the table's prior chooses within one.
    """

    def __init__(self, folder: ModelFolder, language: str) -> None:
        self.language = language
        self._folder = folder
        arrays = read_arrays(folder, f"{language}.spellings.safetensors")
        forms = unpack_strings(arrays["forms"])
        self._rows = dict(zip(forms, range(len(forms)), strict=True))
        self._words = np.array(unpack_strings(arrays["words"]), object)
        self._counts, self._classes, self._headwords = (
            arrays["counts"],
            arrays["classes"],
            arrays["headwords"],
        )
        # The extra last row stands for every unknown form.
        used = np.arange(OPTIONS) < np.append(arrays["sizes"], 0)[:, None]
        self._choices = np.zeros(used.shape, np.int32)
        self._choices[used] = arrays["choices"]
        self._priors = np.full(used.shape, -np.inf, np.float32)
        self._priors[used] = arrays["priors"]
        self._generated: dict[str, dict[str, float]] = {}

    @cached_property
    def speller(self) -> Speller:
        return Speller(self._folder, self.language)

    @cached_property
    def _ranker(self) -> Ranker:
        """The words that the corpus has come first."""
        counts = dict(zip(self._words.tolist(), self._counts.tolist(), strict=False))
        return Ranker(self.language, counts, self._headwords.tobytes())

    @cached_property
    def _context_classes(self) -> dict[str, int]:
        common = (self._classes > 0) & (self._classes < CONTEXT_CLASSES)
        return dict(zip(self._words[common].tolist(), self._classes[common].tolist(), strict=True))

    def rows(self, keys: Sequence[str]) -> Array:
        """Each key's row of the table, or -1. A stretched key takes its commonest unstretched form's."""
        find = self._rows.get
        rows = np.array([find(key, -1) for key in keys], np.intp)
        for index in np.flatnonzero(rows < 0).tolist():
            key = keys[index]
            if len(key) <= _MAX_KEY_LENGTH and STRETCHED.search(key):
                rows[index] = min(
                    (row for form in _unstretched(key) if (row := find(form, -1)) >= 0), default=-1
                )
        return rows

    def likeliest_classes(self, rows: Array) -> Array:
        """The class of each row's first candidate; -1 for an unknown form."""
        return np.where(rows < 0, -1, self._classes[self._choices[rows, 0]])

    def options(self, keys: Sequence[str], rows: Array | None = None) -> Options:
        rows = self.rows(keys) if rows is None else rows
        choices = self._choices[rows]
        words, classes, priors = self._words[choices], self._classes[choices], self._priors[rows]
        unknown = np.flatnonzero(rows < 0).tolist()
        if unknown:
            class_of = self._context_classes
            for index, found in zip(unknown, self._generate([keys[index] for index in unknown]), strict=True):
                for place, (word, probability) in zip(range(OPTIONS), found.items(), strict=False):
                    words[index, place] = word
                    classes[index, place] = class_of.get(word, 0)
                    priors[index, place] = math.log(probability)
        return Options(words, np.where(classes < CONTEXT_CLASSES, classes, 0), priors)

    def ranked(self, keys: Sequence[str], n: int = OPTIONS) -> list[list[Candidate]]:
        """Up to n candidates for each key. This searches more widely than `options`, and is slower."""
        rows = self.rows(keys)
        spelled = self.speller.nbest([_plain(key) for key in keys], max(n, 2 * OPTIONS))
        ranked = []
        for key, row, found in zip(keys, rows.tolist(), spelled, strict=True):
            weights = self._ranker.weigh(key, found) if found else {}
            if row >= 0 or not weights:
                words, _, priors = self.options([key])
                listed = {
                    w: math.exp(p) for w, p in zip(words[0], priors[0].tolist(), strict=True) if p > -np.inf
                }
                floor = min(listed.values()) / 2
                weights = {word: weight * floor for word, weight in weights.items()} | listed
            ranked.append([Candidate(*item) for item in normalised(weights).items()][:n])
        return ranked

    def _generate(self, keys: list[str]) -> list[dict[str, float]]:
        # Replaced, never cleared, because another thread may be reading it.
        cache = self._generated = self._generated if len(self._generated) < _MAX_CACHED else {}
        new = list({key for key in keys if key not in cache and len(key) <= _MAX_KEY_LENGTH})
        plain = [_plain(key) for key in new]
        spelled = self.speller.nbest(plain, OPTIONS, margin=_NARROW_MARGIN)
        for key, letters, found in zip(new, plain, spelled, strict=True):
            if self.language == "en":
                kept = [Candidate(key if word == letters else word, score) for word, score in found]
                cache[key] = self._ranker.weigh(key, kept)
            elif can_spell(letters, "hi"):
                cache[key] = self._ranker.weigh(key, found) or {key: 1.0}
            else:
                cache[key] = {_ROMAN_RUN.sub(self._spell_part, letters) if letters.isascii() else key: 1.0}
        return [cache.get(key) or {key: 1.0} for key in keys]

    def _spell_part(self, part: regex.Match[str]) -> str:
        """The Devanagari for one run of letters in a token such as dheere-dheere or 5baje."""
        return str(self.options([part[0]]).words[0, 0]) if can_spell(part[0], "hi") else part[0]


class Candidates:
    """Both languages' spellings."""

    def __init__(self, folder: ModelFolder) -> None:
        self.spellings = {language: Spellings(folder, language) for language in PAIR}

    def ranked(self, words: Sequence[str], language: str, n: int = OPTIONS) -> list[list[Candidate]]:
        return self.spellings[language].ranked([key_of(word) for word in words], n)


def _plain(key: str) -> str:
    """A key as the spellers were trained to see it: no accents, and no letter more than twice in a row."""
    if not key.isascii():
        key = _ACCENTS.sub("", unicodedata.normalize("NFKD", key[:_MAX_KEY_LENGTH]))
    return STRETCHED.sub(r"\1\1", key)


def _unstretched(key: str) -> Iterable[str]:
    parts = STRETCHED.split(key, maxsplit=_MAX_STRETCHES)
    choices = [(part, part * 2) if index % 2 else (part,) for index, part in enumerate(parts)]
    return map("".join, product(*choices))
