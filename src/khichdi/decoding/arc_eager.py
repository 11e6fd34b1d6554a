"""The arc-eager transition system (Nivre 2003) and its dynamic oracle (Goldberg and Nivre 2012).

A batch of sentences moves in step. Node 0 is ROOT, words count from 1, and NONE is no node. With L labels,
an action is SHIFT, REDUCE, one of L left arcs or one of L right arcs. Label 0 is the root's and no other's.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

SHIFT, REDUCE, LEFT, RIGHT = range(4)
NONE = -1


def pad(rows: Sequence[Sequence[int]], fill: int = NONE) -> Ints:
    """Values for each word as [sentence, node], with `fill` at ROOT and in at least one last column."""
    padded = np.full((len(rows), max(map(len, rows)) + 2), fill)
    for target, row in zip(padded, rows, strict=True):
        target[1 : len(row) + 1] = row
    return padded


class Configurations:
    """The state of each sentence. Methods take `rows`, the sentences that have not finished.

    Arrays are [sentence, node]. Their last column is never a word, so indexing with NONE is safe.
    """

    def __init__(self, lengths: Sequence[int], n_labels: int) -> None:
        self.lengths = np.array(lengths)
        self.n_labels = n_labels
        self.moves = np.repeat([SHIFT, REDUCE, LEFT, RIGHT], [1, 1, n_labels, n_labels])
        self.action_labels = np.concatenate([[NONE, NONE], np.arange(n_labels), np.arange(n_labels)])
        shape = (len(lengths), max(lengths) + 2)
        self.top = np.zeros(len(lengths), np.int64)
        self.front = np.ones(len(lengths), np.int64)
        self.below, self.heads, self.labels, self.leftmost, self.rightmost = np.full((5, *shape), NONE)
        self.stacked = np.zeros(shape, bool)
        self.stacked[:, 0] = True
        self.n_headless = np.zeros(len(lengths), np.int64)

    def unfinished(self) -> Ints:
        return np.flatnonzero(self.front <= self.lengths)

    def stack(self, rows: Ints, n: int) -> Ints:
        """The top n nodes of each stack, the topmost first."""
        nodes = [self.top[rows]]
        while len(nodes) < n:
            nodes.append(self.below[rows, nodes[-1]])
        return np.stack(nodes, 1)

    def buffer(self, rows: Ints, n: int) -> Ints:
        nodes = self.front[rows, None] + np.arange(n)
        return np.where(nodes <= self.lengths[rows, None], nodes, NONE)

    def legal(self, rows: Ints) -> Mask:
        """[row, action]: the actions that still lead to one tree with one root.

        The plain system can end in a forest. So the root word is never reduced, and the last word is never
        shifted, nor attached while a word on the stack lacks a head.
        """
        top = self.top[rows]
        head = self.heads[rows, top]
        more = self.front[rows] < self.lengths[rows]
        right = more | (self.n_headless[rows] == 0)
        moves = np.stack([more, head > 0, (top > 0) & (head == NONE), right & (top > 0)], 1)
        legal = moves[:, self.moves]
        legal[:, 2] = False
        legal[:, 2 + self.n_labels] = top == 0
        return legal

    def costs(self, rows: Ints, heads: Ints, labels: Ints) -> Ints:
        """[row, action]: how many arcs of a projective gold tree each action puts out of reach.

        Reach is that of the plain system, as the oracle defines it. An arc with the wrong label is lost.
        """
        top, front, gold = self.top[rows], self.front[rows], heads[rows]
        top_head, front_head = heads[rows, top], heads[rows, front]
        waiting = self.stacked[rows] & (self.heads[rows] == NONE)
        top_children = ((gold == top[:, None]) & (np.arange(gold.shape[1]) >= front[:, None])).sum(1)
        front_children = ((gold == front[:, None]) & waiting).sum(1)
        head_stacked = self.stacked[rows, front_head]
        head_elsewhere = (front_head != top) & (head_stacked | (front_head > front))
        left, right = top_children + (top_head > front), front_children + head_elsewhere
        costs = np.stack([front_children + head_stacked, top_children, left, right], 1)[:, self.moves]
        label = np.arange(self.n_labels)
        costs[:, 2 : 2 + self.n_labels] += (top_head == front)[:, None] & (label != labels[rows, top, None])
        costs[:, 2 + self.n_labels :] += (front_head == top)[:, None] & (label != labels[rows, front, None])
        return costs

    def best(self, rows: Ints, legal: Mask, heads: Ints, labels: Ints) -> Mask:
        """[row, action]: the legal actions of least cost."""
        costs = np.where(legal, self.costs(rows, heads, labels), heads.shape[1] + 1)
        cheapest: Mask = costs == costs.min(1, keepdims=True)
        return cheapest

    def apply(self, rows: Ints, actions: Ints) -> None:
        moves, top, front = self.moves[actions], self.top[rows], self.front[rows]
        # Arcs are made from the inside out, so the newest child on a side is the outermost.
        for move, head, child, outermost in (
            (LEFT, front, top, self.leftmost),
            (RIGHT, top, front, self.rightmost),
        ):
            arc = moves == move
            row, head, child = rows[arc], head[arc], child[arc]
            self.heads[row, child] = head
            self.labels[row, child] = self.action_labels[actions[arc]]
            outermost[row, head] = child
        push = (moves == SHIFT) | (moves == RIGHT)
        self.below[rows[push], front[push]] = top[push]
        self.stacked[rows, np.where(push, front, top)] = push
        self.top[rows] = np.where(push, front, self.below[rows, top])
        self.front[rows] += push
        self.n_headless[rows] += (moves == SHIFT).astype(np.int64) - (moves == LEFT)

    def trees(self) -> list[tuple[list[int], list[int]]]:
        """Each sentence's heads and labels."""
        return [
            (heads[1 : n + 1].tolist(), labels[1 : n + 1].tolist())
            for heads, labels, n in zip(self.heads, self.labels, self.lengths, strict=True)
        ]


# (configurations, rows) -> [row, action] scores
Scorer = Callable[[Configurations, Ints], NDArray[np.float32]]


def parse(lengths: Sequence[int], n_labels: int, score: Scorer) -> list[tuple[list[int], list[int]]]:
    """Each sentence's heads and labels, by always taking the legal action that scores highest."""
    state = Configurations(lengths, n_labels)
    while len(rows := state.unfinished()):
        state.apply(rows, np.where(state.legal(rows), score(state, rows), -np.inf).argmax(1))
    return state.trees()
