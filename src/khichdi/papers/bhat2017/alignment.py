"""Character alignment, in place of GIZA++: each typed letter stands for up to three letters of the word."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count, pairwise

import numpy as np
from numpy.typing import NDArray

MAX_PIECE = 3
ITERATIONS = 5


def align(pairs: Sequence[tuple[str, str]]) -> list[tuple[str, list[str]]]:
    """Each form that can be aligned, with the piece of its word that each of its letters stands for.

    P(piece | letter) is learnt by expectation maximisation over all monotone alignments.
    """
    letter_ids: dict[str, int] = defaultdict(count().__next__)
    piece_ids: dict[str, int] = defaultdict(count().__next__)
    by_shape = defaultdict(list)
    for form, word in pairs:
        if form and len(word) <= MAX_PIECE * len(form):
            by_shape[len(form), len(word)].append((form, word))
    # Pairs of one shape are handled together: letters are [pair, i], and pieces[k] is [pair, start].
    groups = [
        (
            np.array([[letter_ids[letter] for letter in form] for form, _ in group]),
            [
                np.array([[piece_ids[word[j : j + k]] for j in range(length + 1 - k)] for _, word in group])
                for k in range(min(MAX_PIECE, length) + 1)
            ],
        )
        for (_, length), group in by_shape.items()
    ]
    table = np.tile([0.1 ** abs(len(piece) - 1) for piece in piece_ids], (len(letter_ids), 1))
    for _ in range(ITERATIONS):
        counts = np.full(table.shape, 1e-6)
        for letters, pieces in groups:
            forward = _sweep(table, letters, pieces, np.add)
            backward = _sweep(table, letters[:, ::-1], [piece[:, ::-1] for piece in pieces], np.add)[
                ::-1, :, ::-1
            ]
            for k, piece in enumerate(pieces):
                cells = letters.T[:, :, None], piece[None]
                paths = forward[:-1, :, : piece.shape[1]] * table[cells] * backward[1:, :, k:]
                np.add.at(
                    counts.reshape(-1),
                    (cells[0] * table.shape[1] + cells[1]).ravel(),
                    (paths / forward[-1, :, -1:]).ravel(),
                )
        table = counts / counts.sum(1, keepdims=True)

    aligned = []
    for group, (letters, pieces) in zip(by_shape.values(), groups, strict=True):
        best, rows = _sweep(table, letters, pieces, np.maximum), np.arange(len(group))
        ends = [np.full(len(group), len(group[0][1]))]
        for i in reversed(range(letters.shape[1])):
            ways = []
            for k, piece in enumerate(pieces):
                start = np.maximum(ends[-1] - k, 0)
                ways.append((ends[-1] >= k) * best[i, rows, start] * table[letters[:, i], piece[rows, start]])
            ends.append(ends[-1] - np.argmax(ways, 0))
        for (form, word), cuts in zip(group, np.stack(ends[::-1], 1).tolist(), strict=True):
            aligned.append((form, [word[start:end] for start, end in pairwise(cuts)]))
    return aligned


def _sweep(
    table: NDArray[np.float64], letters: NDArray[np.int64], pieces: list[NDArray[np.int64]], combine: np.ufunc
) -> NDArray[np.float64]:
    """[i, pair, j]: the sum or maximum over the ways in which i letters spell the word's first j."""
    scores = np.zeros((letters.shape[1] + 1, *pieces[0].shape))
    scores[0, :, 0] = 1
    for i, letter in enumerate(letters.T):
        for k, piece in enumerate(pieces):
            reached = scores[i + 1, :, k:]
            combine(reached, scores[i, :, : piece.shape[1]] * table[letter[:, None], piece], out=reached)
    return scores
