"""Features, which must fit each word's part of speech."""

from collections.abc import Mapping, Sequence
from itertools import repeat

import numpy as np

from khichdi.grammar.features import permitted
from khichdi.stage import Batch
from khichdi.stages.decisions import Decisions, NetworkScores
from khichdi.storage.arrays import Array

_TOKENS_AT_ONCE = 512


class FeatureChooser:
    """`parts_of_speech` has those that each set of features occurs with."""

    def __init__(
        self, decisions: Decisions, parts_of_speech: Mapping[str, Sequence[str]], *, standard: bool
    ) -> None:
        self._decisions, self._standard = decisions, standard
        bundles = decisions.labels["feats"]
        fits = [
            [upos in parts_of_speech.get(feats, ()) for feats in bundles] for upos in decisions.labels["upos"]
        ]
        # The last row is for a tag that the model lacks.
        self._fits = np.array([*fits, [True] * len(bundles)])
        self._fits[~self._fits.any(axis=1)] = [not feats for feats in bundles]

    def __call__(self, batch: Batch, scores: NetworkScores) -> None:
        tags = self._decisions.given(batch, "upos")
        chunks = (slice(start, start + _TOKENS_AT_ONCE) for start in range(0, len(tags), _TOKENS_AT_ONCE))
        best, logs = map(
            np.concatenate, zip(*(self._best(scores.tag("feats", c), tags[c]) for c in chunks), strict=True)
        )
        feats = self._decisions.named("feats", best)
        if self._standard:
            feats = list(
                map(permitted, feats, *(batch.columns.get(name) or repeat(None) for name in ("upos", "lang")))
            )
        self._decisions.fill(batch, "feats", feats, np.exp(logs))

    def _best(self, scores: Array, tags: Array) -> tuple[Array, Array]:
        best = scores.argmax(axis=1)
        unfit = ~self._fits[tags, best]
        best[unfit] = np.where(self._fits[tags[unfit]], scores[unfit], -np.inf).argmax(axis=1)
        return best, scores[np.arange(len(best)), best]
