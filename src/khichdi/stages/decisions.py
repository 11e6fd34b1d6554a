"""From a network's scores to a batch's columns, with calibrated confidence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from khichdi.fields import Field
from khichdi.stage import Batch
from khichdi.storage.arrays import Array

EVERY_TOKEN = slice(None)
UNKNOWN = -1
_SUREST = 1 - 1e-4


class NetworkScores(Protocol):
    """A network's scores for a batch, each worked out only on request."""

    def tag(self, task: str, tokens: slice | Array = EVERY_TOKEN) -> Array:
        """Log-probabilities [tokens, labels]."""

    def context(self, tokens: Array, rows: Array) -> Array:
        """How well each reading fits its token, from its rows [readings, parts] of the network's vectors."""

    def arcs(self) -> Iterator[tuple[Array, Array]]:
        """For groups of equally long sentences: token indices [b, n] and log-probabilities [b, n, n]."""

    def relations(self, words: Array, heads: Array) -> Array:
        """Logits [arcs, relations] for the arcs between these token indices. Any pairs may be asked for."""


@dataclass(frozen=True)
class Decisions:
    """`calibration` has each task's slope and intercept on the logit of the raw probability."""

    labels: Mapping[str, Sequence[str]]
    calibration: Mapping[str, Sequence[float]]

    def given(self, batch: Batch, field: Field) -> Array:
        """The number of each token's given label; UNKNOWN where it has none, or one that the model lacks."""
        if field not in batch.columns:
            return np.full(len(batch.forms), UNKNOWN)
        numbers = {label: number for number, label in enumerate(self.labels.get(field, ()))}
        return np.array([numbers.get(label, UNKNOWN) for label in batch.columns[field]])

    def named(self, field: Field, numbers: Array) -> list[str]:
        labels: list[str] = np.array(self.labels[field], object)[numbers].tolist()
        return labels

    def tag(self, batch: Batch, field: Field, scores: Array, certain: Array | None = None) -> None:
        best = scores.argmax(axis=1)
        self.fill(batch, field, self.named(field, best), np.exp(scores[np.arange(len(best)), best]), certain)

    def fill(
        self,
        batch: Batch,
        field: Field,
        values: list[Any],
        probabilities: Array | None = None,
        certain: Array | None = None,
    ) -> None:
        known = batch.columns.get(field)
        if known is not None:
            values = [value if given is None else given for value, given in zip(values, known, strict=True)]
        batch.columns[field] = values
        if probabilities is not None:
            confidence = self.confidence(field, probabilities)
            if certain is not None:
                confidence[certain] = 1
            if known is not None:
                confidence[[given is not None for given in known]] = 1
            batch.confidence[field] = confidence.tolist()

    def confidence(self, task: str, probabilities: Array) -> Array:
        return calibrated(probabilities, *self.calibration.get(task, (1.0, 0.0))).round(4)


def logit(probabilities: Array) -> Array:
    clipped = probabilities.astype(np.float64).clip(1 - _SUREST, _SUREST)
    logits: Array = np.log(clipped / (1 - clipped))
    return logits


def calibrated(probabilities: Array, slope: float, intercept: float) -> Array:
    confidence: Array = 1 / (1 + np.exp(-slope * logit(probabilities) - intercept))
    return confidence
