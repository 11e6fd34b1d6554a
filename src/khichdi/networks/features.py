"""What the networks are told about each distinct form, and about the distance between two words."""

from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

import numpy as np
import regex

from khichdi.languages import PAIR
from khichdi.normalize.candidates import STRETCHED, Candidates, key_of
from khichdi.stage import MAX_SENTENCE_TOKENS
from khichdi.storage.arrays import Array
from khichdi.text.scripts import has_devanagari, is_universal


class Shape(IntEnum):
    """Also the first rows of the embedding table, after row 0 for "no feature"."""

    LOWER = 1
    TITLE = 2
    UPPER = 3
    MIXED = 4
    UNIVERSAL = 5
    DEVANAGARI = 6
    OTHER_SCRIPT = 7


# Columns of the feature matrix: the shape, the four that identify a word, and then its parts.
SHAPE_COLUMN = 0
IDENTITY_COLUMNS = slice(1, 5)
DISTANCES = 17

_LETTERS = 16
_AFFIXES = 4
_TRIGRAMS = 10
_HASHED_FROM = len(Shape) + 1
_LINK_OR_ADDRESS = regex.compile(r"[a-z][:./@][/a-z]{2}")
_LATIN = regex.compile(r"\p{Latin}")
_PICTURE = regex.compile(r"[\p{Extended_Pictographic}\p{Regional_Indicator}]")
_DIGIT = regex.compile(r"\d")
_IS_CONSONANT = np.ones(129, bool)
_IS_CONSONANT[list(b"\0aeiouy")] = False


def _scramble(values: Array) -> Array:
    """The SplitMix64 finaliser."""
    values = (values ^ (values >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> 27)) * np.uint64(0x94D049BB133111EB)
    scrambled: Array = values ^ (values >> 31)
    return scrambled


_MULTIPLIERS = _scramble(np.arange(1, 65, dtype=np.uint64))


class Types:
    """Distinct forms, with their lower-case keys, their shapes and their rows in the spelling tables."""

    def __init__(self, forms: Sequence[str], candidates: Candidates | None) -> None:
        self.forms = forms
        self.keys = list(map(key_of, forms))
        self.shapes = np.array(list(map(_shape, forms)), np.intp)
        self._spellings = candidates.spellings if candidates else {}
        self.rows = {language: table.rows(self.keys) for language, table in self._spellings.items()}

    def features(self, table_rows: int) -> Array:
        """Rows of a hashed embedding table, [forms, 24]; a form's vector is their sum."""
        patterns = list(map(_pattern, self.keys, self.shapes.tolist()))
        letters = _code_points([f"<{pattern}>" for pattern in patterns], _LETTERS)
        backwards = _code_points([pattern[: -_AFFIXES - 1 : -1] for pattern in patterns], _AFFIXES)
        prefixes = np.cumsum(letters * _MULTIPLIERS[:_LETTERS], axis=1)
        suffixes = np.cumsum(backwards * _MULTIPLIERS[_LETTERS : _LETTERS + _AFFIXES], axis=1)
        whole = prefixes[:, -1] + suffixes[:, -1]
        # Chat spelling drops vowels, so a word's consonants often identify it.
        consonants = _IS_CONSONANT[np.minimum(letters, 128)]
        skeleton = (letters * consonants * _MULTIPLIERS[np.cumsum(consonants, axis=1)]).sum(axis=1)
        trigrams = sum(letters[:, i : i + _TRIGRAMS] * _MULTIPLIERS[i] for i in range(3))
        # The likeliest standard spellings join a word's many romanisations and its Devanagari.
        hints = np.zeros((len(patterns), len(PAIR)), np.uint64)
        for column, (language, table) in enumerate(self._spellings.items()):
            hints[:, column] = table.likeliest_classes(self.rows[language]) + 1
        shapes = self.shapes.astype(np.uint64)
        parts = (shapes, whole, whole, hints, skeleton, prefixes[:, 1 : _AFFIXES + 1], suffixes, trigrams)
        hashes = np.column_stack(parts)
        hashes[:, :-_TRIGRAMS] += _MULTIPLIERS[_TRIGRAMS - hashes.shape[1] :]
        rows = (_scramble(hashes) % (table_rows - _HASHED_FROM)).astype(np.intp) + _HASHED_FROM
        rows[:, SHAPE_COLUMN] = self.shapes
        rows[:, -_TRIGRAMS:] *= letters[:, 2 : 2 + _TRIGRAMS] > 0
        return rows


def _shape(form: str) -> int:
    if is_universal(form):
        return Shape.UNIVERSAL
    if not form.isascii():
        if has_devanagari(form):
            return Shape.DEVANAGARI
        if not _LATIN.search(form):
            return Shape.OTHER_SCRIPT
    if form.islower():
        return Shape.LOWER
    return Shape.UPPER if form.isupper() else Shape.TITLE if form.istitle() else Shape.MIXED


def _pattern(key: str, shape: int) -> str:
    """The key without the detail that says nothing about its syntax."""
    if len(key) > 4 * _LETTERS:
        key = key[: 2 * _LETTERS] + key[-2 * _LETTERS :]
    if shape != Shape.UNIVERSAL:
        return STRETCHED.sub(r"\1\1", key)
    if key[0] in "@#":
        return key[0] * min(len(key), 2)
    if _LINK_OR_ADDRESS.search(key):
        return "http://"
    return "😀" if _PICTURE.match(key) else _DIGIT.sub("0", key)


def _code_points(strings: list[str], length: int) -> Array:
    return np.array(strings, f"U{length}").view(np.uint32).reshape(len(strings), length).astype(np.uint64)


@lru_cache(maxsize=MAX_SENTENCE_TOKENS)
def distance_buckets(length: int) -> Array:
    """[i, j] is the bucket of j's signed distance from i: exact up to four words, then coarser."""
    offsets = np.arange(length) - np.arange(length)[:, None]
    buckets: Array = DISTANCES // 2 + np.sign(offsets) * np.digitize(abs(offsets), [1, 2, 3, 4, 5, 7, 10, 16])
    return buckets
