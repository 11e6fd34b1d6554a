"""Exact search for the best word sequence under a trigram model, for many sentences at once."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]


def best_paths(
    words: Ints,
    weights: Floats,
    bounds: Sequence[int],
    score: Callable[[Ints, Ints, Ints], Floats],
    start: int,
    end: int,
) -> Ints:
    """For each position, the choice on its sentence's best path.

    `words` and `weights` are [position, choice], with a weight of -inf where there is no such choice, and
    sentence i is `bounds[i]:bounds[i + 1]`. A path scores the sum of its weights and of
    `score(first, second, word)` over `start, start, *words, end`.
    """
    lengths = np.diff(bounds)
    # Longest first, so that the sentences still running at each step are a prefix.
    order = np.argsort(-lengths, kind="stable")
    offsets, lengths = np.asarray(bounds, np.int64)[order], lengths[order]
    running = [np.count_nonzero(lengths > step) for step in range(lengths.max(initial=0) + 1)]

    first = second = np.full((running[0], 1), start)
    best = np.zeros((running[0], 1, 1), np.float32)  # [sentence, choice before last, last choice]
    previous, last = np.zeros((2, running[0]), np.int64)
    pointers = []
    for step, n in enumerate(running[:-1]):
        here = offsets[:n] + step
        totals = best[:n, :, :, None] + score(
            first[:n, :, None, None], second[:n, None, :, None], words[here, None, None, :]
        )
        pointers.append(totals.argmax(1))
        best = totals.max(1) + weights[here, None, :]
        first, second = second[:n], words[here]
        if (done := slice(running[step + 1], n)).start < n:
            final = best[done] + score(first[done, :, None], second[done, None, :], np.full((1, 1, 1), end))
            previous[done], last[done] = np.divmod(final.reshape(len(final), -1).argmax(1), final.shape[2])

    choices = np.zeros(len(words), np.int64)
    for step in reversed(range(len(pointers))):
        n = running[step]
        choices[offsets[:n] + step] = last[:n]
        previous[:n], last[:n] = pointers[step][np.arange(n), previous[:n], last[:n]], previous[:n].copy()
    return choices
