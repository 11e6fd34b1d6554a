"""Intervals and paired tests, by resampling whole sentences. Seeded, so a report can be repeated."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.errors import InputError

Counts = NDArray[np.intp]  # [sentences, 3]: correct, gold and predicted items

RESAMPLES = 2_000
SHUFFLES = 10_000
_CELLS_AT_ONCE = 2_000_000


class Difference(NamedTuple):
    """A gain in points, its 95% paired bootstrap interval, and a two-sided randomisation test's p-value."""

    gain: float
    low: float
    high: float
    p: float


def f1(totals: NDArray[Any]) -> NDArray[np.float64]:
    """Percent F1 from [..., 3] totals; NaN where there is nothing to score."""
    with np.errstate(invalid="ignore"):
        return np.asarray(200 * totals[..., 0] / (totals[..., 1] + totals[..., 2]))


def _blocks(draws: int, sentences: int) -> Iterator[int]:
    step = max(1, _CELLS_AT_ONCE // sentences)
    return (min(step, draws - done) for done in range(0, draws, step))


def _bootstrap(counts: Sequence[Counts]) -> NDArray[np.float64]:
    """[RESAMPLES, len(counts)] scores, with the same sentences drawn for each."""
    table = np.concatenate(counts, axis=1).astype(float)
    size = len(table)
    random = np.random.default_rng(0)
    totals = [
        np.stack([np.bincount(draw, minlength=size) for draw in random.integers(size, size=(rows, size))])
        @ table
        for rows in _blocks(RESAMPLES, size)
    ]
    return f1(np.concatenate(totals).reshape(RESAMPLES, -1, 3))


def intervals(counts: Sequence[Counts]) -> list[tuple[float, float]]:
    """Each score's 95% percentile interval."""
    bounds = np.nanpercentile(_bootstrap(counts), [2.5, 97.5], axis=0)
    return [(low, high) for low, high in bounds.T.tolist()]


def paired_test(first: Counts, second: Counts) -> Difference:
    """Is `first` better than `second`? The test swaps the two systems' answers on random sentences."""
    if not np.array_equal(first[:, 1], second[:, 1]):
        raise InputError("a paired test needs both systems scored on the same gold")
    gain = float(f1(first.sum(0)) - f1(second.sum(0)))
    resampled = _bootstrap([first, second])
    low, high = np.nanpercentile(resampled[:, 0] - resampled[:, 1], [2.5, 97.5]).tolist()
    change = (second - first)[(first != second).any(1)].astype(float)
    random = np.random.default_rng(0)
    as_large = 0
    for rows in _blocks(SHUFFLES, len(change) + 1):
        moved = random.integers(2, size=(rows, len(change)), dtype=np.int8) @ change
        shuffled = f1(first.sum(0) + moved) - f1(second.sum(0) - moved)
        as_large += int((np.abs(shuffled) >= abs(gain) - 1e-9).sum())
    return Difference(gain, low, high, (as_large + 1) / (SHUFFLES + 1))
