"""What the networks are told about each distinct form, and about the distance between two words."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import regex

from khichdi.normalize.guard import protect_digits
from khichdi.normalize.keys import collapsed, key_of
from khichdi.normalize.options import Options, Readings
from khichdi.stage import MAX_SENTENCE_TOKENS
from khichdi.storage.arrays import Array
from khichdi.text.shapes import Shape, shape_of

# Columns of the feature matrix. The word's parts follow these, and then the table's other hints.
SHAPE_COLUMN = 0
FORM_COLUMNS = slice(1, 3)
READING_COLUMNS = slice(3, 5)

_DISTANCE_STEPS = (1, 2, 3, 4, 5, 7, 10, 16)
DISTANCES = 2 * len(_DISTANCE_STEPS) + 1

_LETTERS = 16
_AFFIXES = 4
_TRIGRAMS = 10
_READINGS = READING_COLUMNS.stop - READING_COLUMNS.start
# Row 0 of the embedding table is "no feature", and the shapes come next.
_HASHED_FROM = len(Shape) + 1
_LINK_OR_ADDRESS = regex.compile(r"[a-z][:./@][/a-z]{2}")
_PICTURE = regex.compile(r"[\p{Extended_Pictographic}\p{Regional_Indicator}]")
_DIGIT = regex.compile(r"\d")
_NOT_ASCII = 128
_IS_CONSONANT = np.ones(_NOT_ASCII + 1, bool)
_IS_CONSONANT[list(b"\0aeiouy")] = False


def _scramble(values: Array) -> Array:
    """The SplitMix64 finaliser."""
    values = (values ^ (values >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> 27)) * np.uint64(0x94D049BB133111EB)
    scrambled: Array = values ^ (values >> 31)
    return scrambled


_MULTIPLIERS = _scramble(np.arange(1, 65, dtype=np.uint64))
# Each column adds its own salt, so that equal values in two columns get different rows.
_WORD_SALTS = _MULTIPLIERS[50:]
_HINT_SALTS = _MULTIPLIERS[40:50]
_TAG_SALT = _MULTIPLIERS[39]


class Types:
    """Distinct forms, with their lower-case keys, their shapes and, if there is a table, their readings."""

    def __init__(self, forms: Sequence[str], readings: Readings | None) -> None:
        self.forms = forms
        self.keys = list(map(key_of, forms))
        self.shapes = np.array(list(map(shape_of, forms)), np.intp)
        self.options: Options | None = None
        if readings:
            self.options = readings.options(self.keys)
            self.options.priors[self.shapes > Shape.MIXED, 1:] = -np.inf
            protect_digits(self.keys, self.options)

    def features(self, table_rows: int) -> Array:
        """Rows of a hashed embedding table, [forms, features]; a form's vector is their sum."""
        patterns = list(map(_pattern, self.keys, self.shapes.tolist()))
        letters = _code_points([f"<{pattern}>" for pattern in patterns], _LETTERS)
        backwards = _code_points([pattern[::-1] for pattern in patterns], _AFFIXES)
        prefixes = np.cumsum(letters * _MULTIPLIERS[:_LETTERS], axis=1)
        suffixes = np.cumsum(backwards * _MULTIPLIERS[_LETTERS : _LETTERS + _AFFIXES], axis=1)
        whole = prefixes[:, -1] + suffixes[:, -1]
        # Chat spelling drops vowels, so a word's consonants often identify it.
        is_consonant = _IS_CONSONANT[np.minimum(letters, _NOT_ASCII)]
        consonants = (letters * is_consonant * _MULTIPLIERS[np.cumsum(is_consonant, axis=1)]).sum(axis=1)
        trigrams = sum(letters[:, i : i + _TRIGRAMS] * _MULTIPLIERS[i] for i in range(3))
        has_trigram = letters[:, 2 : 2 + _TRIGRAMS] > 0

        hints = self.options.hints if self.options else np.zeros((len(patterns), _READINGS), np.uint64)
        readings, other_hints = hints[:, :_READINGS], hints[:, _READINGS:]
        shapes = self.shapes.astype(np.uint64)
        word = (shapes, whole, whole, readings, consonants, prefixes[:, 1 : _AFFIXES + 1], suffixes)
        rows = np.hstack(
            (
                _rows(np.column_stack(word) + _WORD_SALTS, table_rows),
                _rows(np.asarray(trigrams), table_rows) * has_trigram,
                _rows(other_hints + _HINT_SALTS[: other_hints.shape[1]], table_rows),
            )
        )
        rows[:, SHAPE_COLUMN] = self.shapes
        return rows


def given_tag_rows(count: int, table_rows: int) -> Array:
    """The row that is added to a word whose part of speech is given, for each of `count` tags."""
    return _rows(np.arange(count, dtype=np.uint64) + _TAG_SALT, table_rows)


def _rows(hashes: Array, table_rows: int) -> Array:
    rows: Array = (_scramble(hashes) % (table_rows - _HASHED_FROM)).astype(np.intp) + _HASHED_FROM
    return rows


def _pattern(key: str, shape: int) -> str:
    """The key without the detail that says nothing about its syntax."""
    if len(key) > 4 * _LETTERS:
        key = key[: 2 * _LETTERS] + key[-2 * _LETTERS :]
    if shape != Shape.UNIVERSAL:
        return collapsed(key)
    if key[0] in "@#":
        return key[0] * min(len(key), 2)
    if _LINK_OR_ADDRESS.search(key):
        return "http://"
    return "😀" if _PICTURE.match(key) else _DIGIT.sub("0", key)


def _code_points(strings: list[str], length: int) -> Array:
    """Longer strings are cut, and shorter ones padded with 0."""
    return np.array(strings, f"U{length}").view(np.uint32).reshape(len(strings), length).astype(np.uint64)


@lru_cache(maxsize=MAX_SENTENCE_TOKENS)
def distance_buckets(length: int) -> Array:
    """[i, j] is the bucket of j's signed distance from i: exact up to four words, then coarser."""
    offsets = np.arange(length) - np.arange(length)[:, None]
    buckets: Array = DISTANCES // 2 + np.sign(offsets) * np.digitize(abs(offsets), _DISTANCE_STEPS)
    return buckets
