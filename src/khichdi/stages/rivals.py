"""The evidence for each reading of a word in its context."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from khichdi.networks.features import Types
from khichdi.normalize.evidence import log_softmax
from khichdi.normalize.neighbours import Neighbours
from khichdi.normalize.options import UNSPELLED, Kind, Options
from khichdi.stage import Batch
from khichdi.stages.decisions import NetworkScores
from khichdi.storage.arrays import Array

_DOUBTFUL, _HOPELESS = np.log(0.99), np.log(0.001)
_LEAST_LIKELY = 1e-8


class Tokens(NamedTuple):
    """A batch's tokens, with the distinct forms that they are."""

    batch: Batch
    types: Types
    type_of: Array
    shapes: Array

    @property
    def options(self) -> Options:
        assert self.types.options is not None
        return self.types.options

    def keys(self) -> Array:
        keys: Array = np.array(self.types.keys, object)[self.type_of]
        return keys


class Rivals(NamedTuple):
    """The readings [tokens, places] of the tokens that have a choice, with the evidence for them by name."""

    tokens: Array
    kinds: Array
    allowed: Array
    evidence: dict[str, Array]

    def scores(self, weights: Mapping[str, float]) -> Array:
        total = np.zeros(self.kinds.shape, np.float32)
        for name, values in self.evidence.items():
            total += np.float32(weights.get(name, 0)) * values
        return log_softmax(np.where(self.allowed, total, -np.inf))


def find_rivals(tokens: Tokens, scores: NetworkScores, by_kind: Array) -> Rivals:
    """`by_kind` [tokens, kinds] is the probability of the language tags that go with each kind of reading."""
    options = tokens.options
    has_choice = options.priors[:, 1:].max(axis=1) > -np.inf
    chosen = np.flatnonzero(has_choice[tokens.type_of])
    forms = tokens.type_of[chosen]
    kinds, priors = options.kinds[forms], options.priors[forms]
    of_kind = np.take_along_axis(by_kind[chosen], kinds, axis=1)
    allowed = (priors > -np.inf) & (of_kind > 0)
    allowed[:, 0] |= ~allowed.any(axis=1)
    rows, places = np.nonzero(allowed & (allowed.sum(axis=1) > 1)[:, None])
    context = np.zeros(priors.shape, np.float32)
    if len(rows):
        context[rows, places] = scores.context(chosen[rows], options.vectors[forms[rows], places])
    evidence = {
        "prior": np.where(priors > -np.inf, priors, 0),
        "context": context,
        "tag": np.log(of_kind.clip(_LEAST_LIKELY)),
        "kept": kinds == Kind.KEEP,
        "repair": kinds == Kind.REPAIR,
        "unspelled": (options.words == UNSPELLED)[forms],
    }
    return Rivals(chosen, kinds, allowed, evidence)


def fit_among_neighbours(tokens: Tokens, rivals: Rivals, first_look: Array, neighbours: Neighbours) -> Array:
    """A second look at doubtful words, beside the words that their neighbours now seem to be."""
    fits = np.zeros(first_look.shape, np.float32)
    doubtful = first_look.max(axis=1, keepdims=True) < _DOUBTFUL
    rows, places = np.nonzero(doubtful & (first_look > _HOPELESS) & (rivals.kinds == Kind.HINDI))
    if len(rows):
        readings, words = tokens.options.words, tokens.keys()
        best = first_look.argmax(axis=1)
        changed = rivals.tokens[best > 0]
        words[changed] = readings[tokens.type_of[changed], best[best > 0]]
        at = rivals.tokens[rows]
        fits[rows, places] = neighbours.fit(
            words, tokens.batch.bounds, at, readings[tokens.type_of[at], places]
        )
    return fits
