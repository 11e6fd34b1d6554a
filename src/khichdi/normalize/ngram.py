"""Trigram language models with modified Kneser-Ney smoothing (Chen and Goodman 1998), as sorted arrays."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from khichdi.storage.arrays import pack_strings, unpack_strings

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]

UNKNOWN, START, END = range(3)
SPECIAL_WORDS = ("<unk>", "<s>", "</s>")
# On disk a word takes two bytes, and a log probability one byte in steps of this many nats.
MAX_WORDS = 2**16 - 1
STEP = 0.08


@dataclass(frozen=True)
class TrigramModel:
    """A back-off model in natural logarithms. Each tuple has an array for each order, from unigrams up.

    An n-gram's key is `context * len(words) + word`, where `context` is the position of its first n - 1
    words in the order below. UNKNOWN has the probability of any one word that was never seen.
    """

    words: list[str]
    keys: tuple[Ints, ...]
    log_probs: tuple[Floats, ...]
    backoffs: tuple[Floats, ...]

    @cached_property
    def index(self) -> dict[str, int]:
        return dict(zip(self.words, count()))

    def ids(self, words: Iterable[str]) -> list[int]:
        index = self.index
        return [index.get(word, UNKNOWN) for word in words]

    def score(self, first: Ints, second: Ints, word: Ints) -> Floats:
        """log P(word | first, second), broadcast over arrays of ids. A sentence opens with START, START."""
        context, has_context = self._find(1, first, second)
        bigram, has_bigram = self._find(1, second, word)
        scores = self.backoffs[0][second] + self.log_probs[0][word]
        scores[has_bigram] = self.log_probs[1][bigram[has_bigram]]
        backoff = np.zeros(context.shape, np.float32)
        backoff[has_context] = self.backoffs[1][context[has_context]]
        scores = scores + backoff
        # A trigram is listed only if both of its bigrams are, which spares most of the searches.
        possible = has_context & has_bigram
        trigram, found = self._find(
            2, *(np.broadcast_to(x, possible.shape)[possible] for x in (context, word))
        )
        possible[possible] = found
        scores[possible] = self.log_probs[2][trigram[found]]
        return scores

    def _find(self, order: int, context: Ints, word: Ints) -> tuple[Ints, NDArray[np.bool_]]:
        keys, wanted = self.keys[order], context * len(self.words) + word
        positions = np.searchsorted(keys, wanted)
        if not len(keys):
            return positions, np.zeros(wanted.shape, bool)
        return positions, keys.take(positions, mode="clip") == wanted

    def to_bytes(self) -> bytes:
        arrays = {"words": pack_strings(self.words)}
        for name, orders in (("log_probs", self.log_probs), ("backoffs", self.backoffs)):
            for order, values in enumerate(orders):
                arrays[f"{name}.{order}"] = np.rint(-values / STEP).clip(0, 255).astype(np.uint8)
        for order in (1, 2):
            contexts, last = np.divmod(self.keys[order], len(self.words))
            arrays[f"last.{order}"] = last.astype(np.uint16)
            arrays[f"fanout.{order}"] = np.bincount(contexts).astype(np.uint16)
        return save(arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> "TrigramModel":
        arrays = load(data)
        words = unpack_strings(arrays["words"])
        keys = [np.arange(len(words))]
        for order in (1, 2):
            fanout = arrays[f"fanout.{order}"]
            keys.append(np.repeat(np.arange(len(fanout)) * len(words), fanout) + arrays[f"last.{order}"])
        log_probs, backoffs = (
            tuple(arrays[f"{name}.{order}"] * np.float32(-STEP) for order in range(orders))
            for name, orders in (("log_probs", 3), ("backoffs", 2))
        )
        return cls(words, tuple(keys), log_probs, backoffs)


def estimate(
    sentences: Iterable[Sequence[str]], *, min_lines: int = 3, max_ngrams: int | None = None
) -> TrigramModel:
    """Estimate a model that lists only what occurs in at least `min_lines` different sentences.

    A repeated sentence counts once. To fit `max_ngrams`, the rarest bigrams and trigrams go too.
    As in KenLM, the probability of what is left out goes to the order below.
    """
    words, stream = _encode(sentences)
    size = len(words)
    line = np.cumsum(stream == START) - 1

    # Number the n-grams of each order. `at` is the one that ends at each position, or -1.
    keys, ends, lines = [np.arange(size)], [np.arange(len(stream))], [_count_lines(stream, line, size)]
    at = [stream]
    for _ in (1, 2):
        end = np.flatnonzero((stream != START) & (np.roll(at[-1], 1) >= 0))
        unique, numbers = np.unique(at[-1][end - 1] * size + stream[end], return_inverse=True)
        keys.append(unique)
        ends.append(end)
        lines.append(_count_lines(numbers, line[end], len(unique)))
        at.append(np.full(len(stream), -1))
        at[-1][end] = numbers
    suffixes = [np.zeros(len(key), np.int64) for key in keys]
    for order in (1, 2):
        suffixes[order][at[order][ends[order]]] = at[order - 1][ends[order]]

    # Lower orders count the different words that precede them; nothing can precede START.
    counts = [np.bincount(suffixes[order + 1], minlength=len(keys[order])) for order in (0, 1)]
    counts[1] = np.where(keys[1] // size == START, np.bincount(at[1][ends[1]]), counts[1])
    counts.append(np.bincount(at[2][ends[2]]))

    word_lines = max(min_lines, _threshold(lines[0], MAX_WORDS - len(SPECIAL_WORDS)))
    ngram_lines = max(min_lines, _threshold(np.concatenate(lines[1:]), max_ngrams))
    kept = [(lines[0] >= word_lines) | (keys[0] < len(SPECIAL_WORDS))]
    for order in (1, 2):
        parts_kept = kept[-1][keys[order] // size] & kept[-1][suffixes[order]]
        kept.append(parts_kept & (lines[order] >= ngram_lines))

    probs, backoffs = [np.array([1 / (size - 1)])], []
    for order in range(3):
        contexts, n_contexts = keys[order] // size, len(probs[-1])
        mass = (counts[order] - _discounts(counts[order])) * (kept[order] if order else 1)
        share = mass / np.maximum(np.bincount(contexts, counts[order], n_contexts), 1)[contexts]
        backoffs.append(1 - np.bincount(contexts, share, n_contexts))
        probs.append(share + backoffs[-1][contexts] * probs[-1][suffixes[order]])

    kept_words = [word for word, keep in zip(words, kept[0], strict=True) if keep]
    position = [np.cumsum(keep) - 1 for keep in kept]
    new_keys = [np.arange(len(kept_words))]
    for order in (1, 2):
        contexts, last = np.divmod(keys[order][kept[order]], size)
        new_keys.append(position[order - 1][contexts] * len(kept_words) + position[0][last])
    log_probs, log_backoffs = (
        tuple(np.log(values[keep]).astype(np.float32) for values, keep in zip(orders[1:], kept, strict=False))
        for orders in (probs, backoffs)
    )
    return TrigramModel(kept_words, tuple(new_keys), log_probs, log_backoffs)


def _encode(sentences: Iterable[Sequence[str]]) -> tuple[list[str], Ints]:
    """The vocabulary, and each different sentence as ids between START and END."""
    index: dict[str, int] = defaultdict(count(len(SPECIAL_WORDS)).__next__)
    lines = dict.fromkeys(
        array("q", [START, *map(index.__getitem__, words), END]).tobytes() for words in sentences if words
    )
    if not lines:
        raise ValueError("a language model needs at least one sentence")
    return [*SPECIAL_WORDS, *index], np.frombuffer(b"".join(lines), np.int64)


def _count_lines(items: Ints, line: Ints, n_items: int) -> Ints:
    pairs = np.sort(line * n_items + items)
    return np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] % n_items, minlength=n_items)


def _threshold(lines: Ints, limit: int | None) -> int:
    """The least number of lines that at most `limit` items reach."""
    return 0 if limit is None or len(lines) <= limit else int(np.sort(lines)[-limit - 1]) + 1


def _discounts(counts: Ints) -> NDArray[np.float64]:
    """What each count gives up. Text too small for the estimate gets KenLM's fallback values."""
    n = np.bincount(np.minimum(counts, 5), minlength=6)
    discounts = np.array([0, 0.5, 1, 1.5])
    if n[1:5].all():
        k = np.arange(1, 4)
        estimated = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[2:5] / n[1:4]
        if (estimated > 0).all():
            discounts[1:] = estimated
    return discounts[np.minimum(counts, 3)]
