"""The words of both languages, and the search for those that a form could stand for."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from zlib import crc32

import numpy as np

from khichdi.normalize.channel import letters_of, log_likelihoods
from khichdi.normalize.keys import consonants
from khichdi.normalize.options import Kind
from khichdi.normalize.variants import fold
from khichdi.storage.arrays import Array, unpack_strings

# The first three words are no words.
NOTHING, KEEP, UNLISTED = range(3)
MAX_UNITS = 20
# A stored probability is one byte, in steps of this many nats.
STEP = 0.08
# How many readings of each kind a search keeps.
FOUND = {Kind.HINDI: 5, Kind.REPAIR: 2}

# The network knows a reading by hashes of the word and its ending, so the table can change without it.
VECTOR_ROWS = 32_768
_ENDING_ROWS = 2048
_FREQUENCY_POWER = 0.8
_VOWELS = "aeiouy"


def skeleton(key: str) -> int:
    """A hash of the key's consonants, and of whether it starts and ends with a vowel."""
    return crc32(f"{key[0] in _VOWELS}{consonants(key)}{key[-1] in _VOWELS}".encode())


def identity(word: str) -> int:
    return crc32(fold(word).encode())


def ending_row(word: str, kind: int) -> int:
    ending = fold(word)[-2:] if kind in (Kind.HINDI, Kind.MIXED) else ""
    return crc32(f"{kind}{ending}".encode()) % _ENDING_ROWS


def word_rows(identities: Array) -> Array:
    rows: Array = _ENDING_ROWS + identities % (VECTOR_ROWS - _ENDING_ROWS)
    return rows


class Dictionary:
    """Each array has a value for each word. A rare word has no vector of its own, only its ending's."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.words = np.array(unpack_strings(arrays["words"]), object)
        self.kinds, self.identities, self.endings = arrays["kinds"], arrays["identities"], arrays["endings"]
        self.has_vector, self.is_phrase = arrays["has_vector"], arrays["is_phrase"]
        # Logarithms of counts: in the language's own text, and among the readings of Hinglish forms.
        self.frequencies = arrays["frequencies"].astype(np.float32)
        self.chat_frequencies = arrays["chat_frequencies"].astype(np.float32)
        self._arrays = arrays

    @cached_property
    def emissions(self) -> Array:
        stored = self._arrays["emissions"]
        probabilities = np.exp(-STEP * np.arange(256, dtype=np.float32))
        probabilities[-1] = 0
        emissions: Array = probabilities.take(stored)
        return emissions

    @cached_property
    def _unit_starts(self) -> Array:
        return _starts(self._arrays["unit_counts"])

    @cached_property
    def _bucket_starts(self) -> Array:
        return _starts(self._arrays["bucket_sizes"])

    def units(self, words: Array) -> Array:
        counts = self._arrays["unit_counts"][words, None]
        places = np.arange(counts.max(initial=1))
        units = self._arrays["units"].take(self._unit_starts[words, None] + places, mode="clip")
        return np.where(places < counts, units, 0)

    def search(self, keys: Sequence[str]) -> tuple[Array, Array]:
        """The likeliest words [keys, places] for typeable keys, or NOTHING, and log P(key | word)."""
        owners, words = self._with_skeletons(keys)
        channel = log_likelihoods(self.emissions, letters_of(keys)[owners], self.units(words))
        fits = self.fit(words, channel)
        groups = 2 * owners + (self.kinds[words] == Kind.REPAIR)
        order = np.lexsort((-fits, groups))
        owners, words, channel, groups = owners[order], words[order], channel[order], groups[order]
        ranks = np.arange(len(groups)) - np.searchsorted(groups, groups)
        is_repair = groups % 2
        kept = ranks < np.where(is_repair, FOUND[Kind.REPAIR], FOUND[Kind.HINDI])
        places = (owners[kept], (ranks + is_repair * FOUND[Kind.HINDI])[kept])
        found = np.full((len(keys), sum(FOUND.values())), NOTHING, np.int32)
        scores = np.zeros(found.shape, np.float32)
        found[places], scores[places] = words[kept], channel[kept]
        return found, scores

    def fit(self, words: Array, channel: Array) -> Array:
        """Roughly the log-probability of meeting each word, typed that way."""
        commonness = np.maximum(self.frequencies[words], self.chat_frequencies[words])
        fits: Array = channel + _FREQUENCY_POWER * commonness
        return fits

    def _with_skeletons(self, keys: Sequence[str]) -> tuple[Array, Array]:
        """Pairs of a key's number and a word that may be typed with the key's consonants."""
        known = self._arrays["skeletons"]
        wanted = np.array(list(map(skeleton, keys)), np.uint32)
        buckets = np.searchsorted(known, wanted).clip(max=len(known) - 1)
        sizes = np.where(known[buckets] == wanted, self._arrays["bucket_sizes"][buckets], 0).astype(np.intp)
        owners = np.repeat(np.arange(len(keys)), sizes)
        within = np.arange(len(owners)) - _starts(sizes)[owners]
        return owners, self._arrays["buckets"][self._bucket_starts[buckets][owners] + within]


def _starts(sizes: Array) -> Array:
    starts: Array = np.cumsum(sizes, dtype=np.intp) - sizes
    return starts
