"""The spelling tables of model format 1: one for each language, backed by its encoder-decoder."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import regex

from khichdi.doc import Candidate
from khichdi.languages import HINDI, PAIR
from khichdi.normalize.keys import MAX_KEY_LENGTH, STRETCHED, plain, unstretched
from khichdi.normalize.options import Kind, Options
from khichdi.normalize.ranking import Ranker
from khichdi.normalize.speller import Speller, can_spell
from khichdi.storage.arrays import Array, read_arrays, unpack_strings
from khichdi.storage.folder import ModelFolder

OPTIONS = 5
# Words outside the commonest spelling classes share class 0, and are ranked without context.
CONTEXT_CLASSES = 4096

_MAX_CACHED = 30_000
_NARROW_MARGIN = 2.5
_UNLIKELY = -30.0
_ROMAN_RUN = regex.compile(r"[a-z]+")


class _Found(NamedTuple):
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
        used = np.arange(OPTIONS) < np.pad(arrays["sizes"], (0, 1))[:, None]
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
            if len(key) <= MAX_KEY_LENGTH and STRETCHED.search(key):
                rows[index] = min(
                    (row for form in unstretched(key) if (row := find(form, -1)) >= 0), default=-1
                )
        return rows

    def likeliest_classes(self, rows: Array) -> Array:
        """The class of each row's first candidate; -1 for an unknown form."""
        return np.where(rows < 0, -1, self._classes[self._choices[rows, 0]])

    def options(self, keys: Sequence[str], rows: Array | None = None) -> _Found:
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
        return _Found(words, np.where(classes < CONTEXT_CLASSES, classes, 0), priors)

    def ranked(self, keys: Sequence[str], n: int) -> list[list[Candidate]]:
        spelled = self.speller.nbest(list(map(plain, keys)), max(n, 2 * OPTIONS))
        words, _, priors = self.options(keys)
        ranked = []
        for key, found, options, logs in zip(keys, spelled, words, priors.tolist(), strict=True):
            listed = {word: math.exp(log) for word, log in zip(options, logs, strict=True) if log > -np.inf}
            weights = self._ranker.blend(key, listed, found, trusted=True)
            ranked.append([Candidate(*item) for item in weights.items()][:n])
        return ranked

    def _generate(self, keys: list[str]) -> list[dict[str, float]]:
        # Replaced, never cleared, because another thread may be reading it.
        cache = self._generated = self._generated if len(self._generated) < _MAX_CACHED else {}
        new = list({key for key in keys if key not in cache and len(key) <= MAX_KEY_LENGTH})
        plainer = list(map(plain, new))
        spelled = self.speller.nbest(plainer, OPTIONS, margin=_NARROW_MARGIN)
        for key, letters, found in zip(new, plainer, spelled, strict=True):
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


class SpellingTables:
    """Both languages' spellings, as one set of options."""

    across_languages = False

    def __init__(self, folder: ModelFolder) -> None:
        self._tables = {language: Spellings(folder, language) for language in PAIR}

    def options(self, keys: Sequence[str]) -> Options:
        rows = [table.rows(keys) for table in self._tables.values()]
        hindi, english = (
            table.options(keys, r) for table, r in zip(self._tables.values(), rows, strict=True)
        )
        hints = [table.likeliest_classes(r) + 1 for table, r in zip(self._tables.values(), rows, strict=True)]
        typed = np.array(keys, object)[:, None]
        # These tables guess at forms with digits, and nothing tells their guesses from chat spellings.
        has_digits = np.array([any(map(str.isdigit, key)) for key in keys], bool)[:, None]
        unchanged = (english.words == typed) & (english.priors > -np.inf)
        keep = np.where(unchanged, english.priors, _UNLIKELY).max(axis=1, keepdims=True)
        keep_class = (english.classes * unchanged).max(axis=1, keepdims=True)
        as_hindi = np.where(has_digits | (hindi.words == typed), -np.inf, hindi.priors)
        repairs = np.where(has_digits | unchanged, -np.inf, english.priors)
        kinds = np.repeat([Kind.KEEP, Kind.HINDI, Kind.REPAIR], [1, OPTIONS, OPTIONS])
        vectors = np.hstack((keep_class + CONTEXT_CLASSES, hindi.classes, english.classes + CONTEXT_CLASSES))
        return Options(
            words=np.hstack((typed, hindi.words, english.words)),
            kinds=np.tile(kinds, (len(keys), 1)),
            priors=np.hstack((keep, as_hindi, repairs)).astype(np.float32),
            vectors=vectors[:, :, None],
            hints=np.column_stack(hints).astype(np.uint64),
        )

    def spell(self, keys: Sequence[str]) -> list[str]:
        return list(self._tables[HINDI.tag].options(keys).words[:, 0])

    def ranked(self, keys: Sequence[str], n: int) -> list[list[Candidate]]:
        return self._tables[HINDI.tag].ranked(keys, n)

    def as_in_treebank(self, key: str, word: str) -> str:
        return word
