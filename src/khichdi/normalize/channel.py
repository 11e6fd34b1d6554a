"""How likely a word is to be typed a given way.

A word is a row of units, each a sound or letter in its context, and each unit is typed as no, one or two
letters. P(form | word) sums over the ways to line them up, as in Ristad and Yianilos (1998).
"""

from collections.abc import Iterator, Sequence

import numpy as np

from khichdi.storage.arrays import Array

MAX_LETTERS = 20
# Letters count from 1. What a unit is typed as is numbered `first * LETTERS + second`, with 0 for none.
LETTERS = 27
EMISSIONS = LETTERS**2
# Unit 0 pads a word, and is always typed as nothing.
PADDING = 0
LEAST_LOG_PROBABILITY = -40.0

_LENGTH_GROUPS = (6, 9, 13)
_PAIRS_AT_ONCE = 4000


def is_typeable(key: str) -> bool:
    return len(key) <= MAX_LETTERS and key.isascii() and key.isalpha()


def letters_of(keys: Sequence[str]) -> Array:
    """[keys, MAX_LETTERS] for typeable lower-case keys, padded with 0."""
    codes = np.array(keys, f"S{MAX_LETTERS}").view(np.uint8).reshape(len(keys), MAX_LETTERS)
    letters: Array = codes % 32  # "a" is 97
    return letters


def log_likelihoods(emissions: Array, letters: Array, units: Array) -> Array:
    """log P(form | word) for pairs of letters [pairs, n] and units [pairs, m], from [units, EMISSIONS]."""
    lengths = np.count_nonzero(letters, axis=1)
    likelihoods = np.zeros(len(letters), np.float32)
    for pairs in alike_pairs(lengths):
        *_, reached = forward(emissions, letters[pairs, : lengths[pairs].max()], units[pairs])
        likelihoods[pairs] = reached[lengths[pairs], np.arange(len(pairs))]
    logs: Array = np.log(likelihoods.clip(np.exp(LEAST_LOG_PROBABILITY)))
    return logs


def alike_pairs(lengths: Array) -> Iterator[Array]:
    """Groups of pairs with forms of about one length, so that little work is spent on padding."""
    if len(lengths) < _PAIRS_AT_ONCE // 10:
        groups = np.zeros_like(lengths)
    else:
        groups = np.searchsorted(_LENGTH_GROUPS, lengths)
    for group in range(len(_LENGTH_GROUPS) + 1):
        pairs = np.flatnonzero(groups == group)
        yield from (pairs[start : start + _PAIRS_AT_ONCE] for start in range(0, len(pairs), _PAIRS_AT_ONCE))


def typed_pieces(letters: Array) -> tuple[Array, Array]:
    """The numbers of the single letters [n, pairs] and of the letter pairs [n - 1, pairs] of each form."""
    singles = letters.T.astype(np.intp, order="C")
    return singles, singles[:-1] * LETTERS + singles[1:]


def forward(emissions: Array, letters: Array, units: Array) -> Iterator[Array]:
    """Before and after each unit, the probability [n + 1, pairs] of having typed each start of the form."""
    table = emissions.ravel()
    singles, doubles = typed_pieces(letters)
    reached = np.zeros((len(singles) + 1, len(units)), np.float32)
    reached[0] = 1
    yield reached
    for column in units.T[: np.count_nonzero(units.any(axis=0))]:
        rows = column.astype(np.intp) * EMISSIONS
        before = reached
        reached = before * table.take(rows)
        reached[1:] += before[:-1] * table.take(rows + singles)
        reached[2:] += before[:-2] * table.take(rows + doubles)
        yield reached
