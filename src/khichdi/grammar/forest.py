"""A batch's trees as flat arrays, with the arc scores that they were chosen by.

Words are numbered from 0 across the batch, and a root is its own head.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from khichdi.storage.arrays import Array


class Pairs(NamedTuple):
    """Some words, each with every word of its sentence as a head. `rows` numbers those words from 0."""

    rows: Array
    words: Array
    heads: Array


class Forest:
    def __init__(self, count: int, groups: Iterable[tuple[Array, Array, Array]]) -> None:
        """Each group has its words [b, n], their arc scores [b, n, n] and their chosen heads [b, n]."""
        words, arcs, chosen = zip(*groups, strict=True)
        order = np.concatenate(words, axis=None)
        sizes = np.repeat([group.shape[1] for group in words], [group.size for group in words])
        starts = np.concatenate([group[:, 0].repeat(group.shape[1]) for group in words])
        self._arcs = np.concatenate(arcs, axis=None)
        self.words = np.arange(count)
        # For each word: its sentence's first word and size, its head, and where its arc scores are.
        self.starts, self.sizes, self.heads, self._offsets = np.empty((4, count), np.intp)
        self.starts[order], self.sizes[order] = starts, sizes
        self.heads[order] = starts + np.concatenate(chosen, axis=None)
        self._offsets[order] = sizes.cumsum() - sizes - starts

    def arc_scores(self, words: Array, heads: Array) -> Array:
        scores: Array = self._arcs[self._offsets[words] + heads]
        return scores

    def pairs(self, words: Array) -> Pairs:
        sizes = self.sizes[words]
        rows = np.arange(len(words)).repeat(sizes)
        first_pairs = sizes.cumsum() - sizes
        heads = np.arange(len(rows)) + (self.starts[words] - first_pairs)[rows]
        return Pairs(rows, words[rows], heads)

    def sentences_of(self, words: Array) -> Array:
        """All the words of these words' sentences. No two may share one."""
        return self.pairs(words).heads

    def would_cycle(self, pairs: Pairs) -> Array:
        """Whether each head is the word itself, or one of its descendants."""
        itself = pairs.heads == pairs.words
        steps = np.where(itself, 0, self.heads[pairs.heads] - pairs.heads)
        ancestors = np.arange(len(steps)) + steps
        for _ in range(int(self.sizes[pairs.words].max()).bit_length()):
            ancestors = ancestors[ancestors]
        reached: Array = itself[ancestors]
        return reached


def best_of_each(scores: Array, groups: Array) -> Array:
    """The index of each group's first highest score, unless that is -inf. `groups` is sorted."""
    possible = np.flatnonzero(scores > -np.inf)
    if not len(possible):
        return possible
    scores, groups = scores[possible], groups[possible]
    opens = _changes(groups)
    highest = np.maximum.reduceat(scores, np.flatnonzero(opens))
    winners = np.flatnonzero(scores == highest[opens.cumsum() - 1])
    return possible[winners[_changes(groups[winners])]]


def _changes(values: Array) -> Array:
    changed = np.ones(len(values), bool)
    changed[1:] = values[1:] != values[:-1]
    return changed
