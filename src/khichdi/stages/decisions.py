"""From a network's scores to a batch's columns: choices, constraints on them, and confidence."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from khichdi.fields import Field
from khichdi.networks.features import Shape, Types
from khichdi.normalize.candidates import Candidates, recase
from khichdi.stage import Batch
from khichdi.storage.arrays import Array

# Synthetic spellings stray further from their words than real ones, so training overrates context.
_CONTEXT_WEIGHT = 0.7
_SURE_REPAIR, _LIKELY_REPAIR = math.log(0.9), math.log(0.5)
_POSSIBLE_LANGUAGES = {
    Shape.UNIVERSAL: {"univ"},
    Shape.OTHER_SCRIPT: {"univ"},
    Shape.DEVANAGARI: {"hi", "ne"},
}


class NetworkScores(Protocol):
    """A network's log-probabilities for a batch. The scores of trees are worked out only on request."""

    lang: Array  # [tokens, tags]
    upos: Array  # [tokens, tags]
    queries: Array  # [tokens, width]; a spelling's context score is its class vector times this
    class_vectors: Array  # [languages, classes, width]

    def arcs(self) -> Iterator[tuple[Array, Array]]:
        """For groups of equally long sentences: token indices [b, n] and head scores [b, n, n]."""

    def relations(self, words: Array, heads: Array) -> Array:
        """Logits [arcs, relations] for the arcs between these token indices. Any pairs may be asked for."""


@dataclass(frozen=True)
class Decisions:
    """`calibration` has each field's slope and intercept on the logit of the raw probability."""

    labels: Mapping[str, Sequence[str]]
    calibration: Mapping[str, Sequence[float]]
    candidates: Candidates | None

    def tag_languages(self, batch: Batch, scores: NetworkScores, shapes: Array) -> None:
        tags = self.labels["lang"]
        lang = scores.lang
        certain = None
        if self.candidates:
            possible = np.ones((len(Shape) + 1, len(tags)), bool)
            for shape, allowed in _POSSIBLE_LANGUAGES.items():
                possible[shape] = [tag in allowed for tag in tags]
            lang = np.where(possible[shapes], lang, -np.inf)
            certain = (possible.sum(axis=1) == 1)[shapes]
        self.tag(batch, "lang", lang, certain)

    def normalise(self, batch: Batch, scores: NetworkScores, types: Types, type_of: Array) -> None:
        """Choose among each token's candidates in its language, by their priors and by the context."""
        assert self.candidates
        tags = np.array(batch.columns["lang"], object)
        forms = np.array(batch.forms, object)
        norms = forms.copy()
        spelled = np.isin(types.shapes, (Shape.UNIVERSAL, Shape.OTHER_SCRIPT), invert=True)[type_of]
        tag_probabilities = np.exp(scores.lang)
        shapes = types.shapes[type_of]
        roman = shapes <= Shape.MIXED
        # A Roman word that is left as it is would have been wrong to leave only if it is Hindi.
        probabilities: Array = 1 - roman * tag_probabilities[:, self.labels["lang"].index("hi")]
        for vectors, (language, table) in zip(
            scores.class_vectors, self.candidates.spellings.items(), strict=True
        ):
            tokens = np.flatnonzero((tags == language) & spelled & roman)
            if not len(tokens):
                continue
            distinct, places = np.unique(type_of[tokens], return_inverse=True)
            options = table.options(
                [types.keys[i] for i in distinct.tolist()], types.rows[language][distinct]
            )
            choices = np.zeros(len(tokens), np.intp)
            open_choice = np.flatnonzero(options.priors[places, 1] > -np.inf)
            undecided, rows = tokens[open_choice], places[open_choice]
            totals = options.priors[rows] + _CONTEXT_WEIGHT * np.einsum(
                "tkw,tw->tk", vectors[options.classes[rows]], scores.queries[undecided]
            )
            choices[open_choice] = totals.argmax(axis=1)
            words = options.words[places, choices]
            if language == "hi":
                norms[tokens] = words
                probabilities[tokens] = 1 - probabilities[tokens]
            else:
                changed = words != np.array(types.keys, object)[type_of[tokens]]
                needed = _evidence_for_repair(shapes, batch.bounds)
                changed &= options.priors[places, choices] > needed[tokens]
                norms[tokens[changed]] = list(map(recase, words[changed], forms[tokens[changed]]))
            probabilities[undecided] /= np.exp(totals - totals.max(axis=1, keepdims=True)).sum(axis=1)
        self.fill(batch, "norm", norms.tolist(), probabilities, ~roman)

    def tag(self, batch: Batch, field: Field, scores: Array, certain: Array | None = None) -> None:
        best = scores.argmax(axis=1)
        tags = np.array(self.labels[field], object)[best].tolist()
        self.fill(batch, field, tags, np.exp(scores[np.arange(len(best)), best]), certain)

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
            confidence = calibrated(probabilities, *self.calibration.get(field, (1.0, 0.0)))
            if certain is not None:
                confidence[certain] = 1
            if known is not None:
                confidence[[given is not None for given in known]] = 1
            batch.confidence[field] = confidence.round(4).tolist()


def _evidence_for_repair(shapes: Array, bounds: Sequence[int]) -> Array:
    """The log-prior that each token's repair must pass.

    Names and acronyms look like typos (USB, Sunni), so a capital asks for more: most of all where neither
    the start of a sentence nor shouting explains it.
    """
    first = np.zeros(len(shapes) + 1, bool)
    first[list(bounds)] = True
    upper = shapes == Shape.UPPER
    after_upper = upper & np.roll(upper, 1) & ~first[:-1]
    explained = after_upper | np.roll(after_upper, -1) | (first[:-1] & (shapes == Shape.TITLE))
    return np.where(shapes == Shape.LOWER, -np.inf, np.where(explained, _LIKELY_REPAIR, _SURE_REPAIR))


def logit(probabilities: Array) -> Array:
    clipped = probabilities.astype(np.float64).clip(1e-4, 1 - 1e-4)
    logits: Array = np.log(clipped / (1 - clipped))
    return logits


def calibrated(probabilities: Array, slope: float, intercept: float) -> Array:
    confidence: Array = 1 / (1 + np.exp(-slope * logit(probabilities) - intercept))
    return confidence
