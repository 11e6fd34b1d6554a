"""Beam search over many sequences at once."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

END = 0

# (each hypothesis's sequence, its last symbol, its state) -> (log-probabilities of the next symbol, states)
Step = Callable[[NDArray[Any], NDArray[Any], NDArray[Any]], tuple[NDArray[Any], NDArray[Any]]]


def beam_search(
    step: Step, states: NDArray[Any], *, width: int, margin: float, max_steps: int
) -> list[list[tuple[list[int], float]]]:
    """For each initial state, up to `width` (symbols, log-probability) pairs, best first.

    A sequence starts from END and stops at it. A hypothesis more than `margin` behind its sequence's
    best is dropped, so an easy input costs little more than greedy search.
    """
    count = len(states)
    finished: list[list[tuple[list[int], float]]] = [[] for _ in range(count)]
    best_finished = np.full(count, -np.inf, np.float32)
    owners = np.arange(count)
    scores = np.zeros(count, np.float32)
    history = np.full((count, max_steps + 1), END)
    for position in range(max_steps):
        totals, states = step(owners, history[:, position], states)
        totals += scores[:, None]
        if position == max_steps - 1:
            totals[:, END + 1 :] = -np.inf
        best = best_finished.copy()
        np.maximum.at(best, owners, totals.max(axis=1))
        parents, symbols = np.divmod(np.flatnonzero(totals > best[owners, None] - margin), totals.shape[1])
        owners, scores = owners[parents], totals[parents, symbols]
        order = np.lexsort((-scores, owners))
        order = order[np.arange(len(order)) - np.searchsorted(owners, owners) < width]

        ended = order[symbols[order] == END]
        if len(ended):
            np.maximum.at(best_finished, owners[ended], scores[ended])
            sequences = history[parents[ended], 1 : position + 1].tolist()
            for owner, sequence, score in zip(
                owners[ended].tolist(), sequences, scores[ended].tolist(), strict=True
            ):
                finished[owner].append((sequence, score))
        live = order[symbols[order] != END]
        if not len(live):
            break
        owners, scores, states, history = (
            owners[live],
            scores[live],
            states[parents[live]],
            history[parents[live]],
        )
        history[:, position + 1] = symbols[live]
    return [sorted(found, key=lambda pair: -pair[1])[:width] for found in finished]
