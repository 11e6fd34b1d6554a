"""A reading's prior: a small network over what is known of the form and the word, out of context."""

from collections.abc import Mapping, Sequence

import numpy as np

from khichdi.normalize.channel import LETTERS, letters_of
from khichdi.normalize.dictionary import KEEP, NOTHING, UNLISTED, Dictionary
from khichdi.normalize.options import Kind
from khichdi.normalize.ranking import is_headword
from khichdi.storage.arrays import Array

# Evidence and weights are multiples of this, so sums are exact, and no prior depends on its batch.
GRAIN = 1 / 1024

_NO_FIT = -25.0
# Almost any string this short is a headword.
_ANY_LETTERS = 3
_IS_VOWEL = np.isin(np.arange(LETTERS), letters_of(["aeiouy"])[0, :6])


def letter_evidence(
    dictionary: Dictionary, headwords: bytes, keys: Sequence[str], words: Array, channel: Array
) -> Array:
    """What letters and frequencies say of each reading in `words` [keys, places] that is not NOTHING."""
    owners, places = np.nonzero(words != NOTHING)
    is_word = words > UNLISTED
    is_repair = dictionary.kinds[words] == Kind.REPAIR
    fits = np.where(is_word, dictionary.fit(words, channel), _NO_FIT).clip(_NO_FIT)
    best_hindi = np.where(is_repair, _NO_FIT, fits).max(axis=1)
    best_repair = np.where(is_repair, fits, _NO_FIT).max(axis=1)
    behind_best = fits - np.where(is_repair, best_repair[:, None], best_hindi[:, None])
    letters = letters_of([key if key.isascii() and key.isalpha() else "x" for key in keys])
    lengths = np.array(list(map(len, keys)))
    of_form = (
        np.log(lengths),
        lengths <= 3,
        _IS_VOWEL[letters].sum(axis=1) / lengths,
        np.array([is_headword(key, headwords) for key in keys], bool),
        best_hindi / 10,
        best_repair / 10,
    )
    of_reading = (
        words == KEEP,
        words == UNLISTED,
        is_repair,
        is_word & ~is_repair,
        dictionary.is_phrase[words],
        is_word * channel.clip(_NO_FIT) / 10,
        is_word * channel.clip(_NO_FIT) / lengths[:, None],
        is_word * behind_best.clip(-10) / 5,
        dictionary.frequencies[words] / 5,
        dictionary.chat_frequencies[words] / 5,
    )
    columns = [column[owners] for column in of_form] + [column[owners, places] for column in of_reading]
    return np.column_stack(columns)


def log_priors(weights: Mapping[str, Array], words: Array, evidence: Array) -> Array:
    """[keys, places]. `evidence` may stop short, as it does for a form that no list has; the rest is 0."""
    inputs = np.round(evidence / GRAIN) * GRAIN
    hidden = (inputs @ weights["first"][: inputs.shape[1]] + weights["first_bias"]).clip(0)
    hidden = (hidden @ weights["second"] + weights["second_bias"]).clip(0)
    scores = np.full(words.shape, -np.inf)
    scores[words != NOTHING] = (hidden @ weights["last"])[:, 0]
    return log_softmax(scores).astype(np.float32)


def log_softmax(scores: Array) -> Array:
    shifted = scores - scores.max(axis=1, keepdims=True)
    logs: Array = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return logs


def search(dictionary: Dictionary, headwords: bytes, keys: Sequence[str]) -> tuple[Array, Array]:
    """The two readings that every form has, and then the words found for it, with log P(key | word).

    A rare English word looks like a typo of a common one, so only a word list may repair a headword.
    """
    found, channel = dictionary.search(keys)
    is_english = np.array([len(key) > _ANY_LETTERS and is_headword(key, headwords) for key in keys], bool)
    found[is_english[:, None] & (dictionary.kinds[found] == Kind.REPAIR)] = NOTHING
    fixed = np.broadcast_to(np.array([KEEP, UNLISTED], found.dtype), (len(found), 2))
    return np.hstack((fixed, found)), np.hstack((np.zeros(fixed.shape, channel.dtype), channel))
