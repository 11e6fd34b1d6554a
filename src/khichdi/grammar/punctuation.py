"""Attaching punctuation so that no arc crosses its own."""

import numpy as np

from khichdi.grammar.forest import Forest, best_of_each
from khichdi.storage.arrays import Array


def uncross(forest: Forest, movable: Array, may_govern: Array) -> None:
    """Move each `movable` mark whose arc is crossed to its best head that `may_govern` it, uncrossed.

    Marks can cross each other, so a sentence moves one at a time. One always can move: the first crossed mark
    of a run may go where its left neighbour goes, or to that neighbour if it is a word.
    """
    reach = _Reach(forest)
    words = forest.words
    while len(words):
        reach.measure(words)
        marks = words[movable[words]]
        marks = marks[reach.is_crossed(marks, forest.heads[marks])]
        if not len(marks):
            return
        _, marks, heads = forest.pairs(marks)
        gains = forest.arc_scores(marks, heads) - forest.arc_scores(marks, forest.heads[marks])
        gains[~may_govern[heads] | reach.is_crossed(marks, heads)] = -np.inf
        moves = best_of_each(gains, forest.starts[marks])
        forest.heads[marks[moves]] = heads[moves]
        words = forest.sentences_of(marks[moves])


class _Reach:
    """The first and the last word that each word shares an arc with. A root's arc comes from far away."""

    def __init__(self, forest: Forest) -> None:
        self._forest = forest
        # The spare place is where a span ends that has nothing inside it, after the last word.
        self._first, self._last = np.zeros((2, len(forest.words) + 1), np.intp)

    def measure(self, words: Array) -> None:
        heads = self._forest.heads[words]
        self._first[words] = np.where(heads == words, -1, heads)
        self._last[words] = heads
        np.minimum.at(self._first, heads, words)
        np.maximum.at(self._last, heads, words)

    def is_crossed(self, words: Array, heads: Array) -> Array:
        left, right = np.minimum(words, heads), np.maximum(words, heads)
        insides = np.stack([left + 1, right], axis=1).ravel()
        first = np.minimum.reduceat(self._first, insides)[::2]
        last = np.maximum.reduceat(self._last, insides)[::2]
        crossed: Array = (right - left > 1) & ((first < left) | (last > right))
        return crossed
