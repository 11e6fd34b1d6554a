"""The fast model's stage: one small network that tags, normalises and parses, run by onnxruntime."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np

from khichdi.doc import Candidate
from khichdi.errors import ModelError
from khichdi.fields import Conventions, Field
from khichdi.networks.features import Types, distance_buckets
from khichdi.normalize.candidates import Candidates
from khichdi.stage import Batch, Stage
from khichdi.stages.decisions import Decisions, NetworkScores
from khichdi.stages.syntax import analyse_syntax
from khichdi.storage.arrays import Array, read_arrays
from khichdi.storage.folder import ModelFolder
from khichdi.storage.runtime import Graph

# A call's activations then stay in the processor's cache.
_TOKENS_AT_ONCE = 512


class NetworkStage:
    """What the fast and the accurate model share: everything but the network that scores."""

    needs: frozenset[Field] = frozenset()
    conventions: Conventions = "treebank"

    def __init__(self, spelling_folder: ModelFolder, decisions: Decisions, decoding: str | None) -> None:
        self._spelling_folder = spelling_folder
        self._decoding = decoding
        self.decisions = decisions
        learned: dict[Field, object] = {
            "lang": decisions.labels["lang"],
            "norm": decisions.candidates,
            "upos": decisions.labels["upos"],
            "head": decisions.labels["deprel"],
            "deprel": decisions.labels["deprel"],
        }
        self.provides = frozenset(field for field, present in learned.items() if present)

    def score(self, batch: Batch, types: Types, type_of: Array) -> NetworkScores:
        raise NotImplementedError

    def __call__(self, batch: Batch, wanted: frozenset[Field]) -> None:
        if not batch.forms:
            return
        numbers = {form: number for number, form in enumerate(dict.fromkeys(batch.forms))}
        type_of = np.fromiter(map(numbers.__getitem__, batch.forms), np.intp, len(batch.forms))
        types = Types(list(numbers), self.decisions.candidates)
        scores = self.score(batch, types, type_of)
        if wanted & {"lang", "norm"}:
            self.decisions.tag_languages(batch, scores, types.shapes[type_of])
        if "norm" in wanted and self._decoding == "context":
            self.decisions.normalise(batch, scores, types, type_of)
        elif "norm" in wanted:
            self._trigram_normalizer(batch, frozenset({"norm"}))
        analyse_syntax(batch, wanted, scores, self.decisions, self.conventions)

    def transliterate(self, words: Sequence[str], n: int) -> list[list[Candidate]]:
        if not self.decisions.candidates:
            raise ModelError(f"{self._spelling_folder.path}: this model cannot transliterate")
        return self.decisions.candidates.ranked(words, "hi", n)

    @cached_property
    def _trigram_normalizer(self) -> Stage:
        from khichdi.stages.trigram import TrigramNormalizer

        return TrigramNormalizer(self._spelling_folder, decoding=cast(Any, self._decoding))


class JointStage(NetworkStage):
    """A model with no `decoding` has no spelling tables, and does not normalise."""

    def __init__(
        self,
        folder: ModelFolder,
        *,
        labels: Mapping[str, Sequence[str]],
        calibration: Mapping[str, Sequence[float]],
        decoding: str | None = None,
        conventions: Conventions = "treebank",
    ) -> None:
        self.conventions = conventions
        super().__init__(
            folder, Decisions(labels, calibration, Candidates(folder) if decoding else None), decoding
        )
        arrays = read_arrays(folder, "embeddings.safetensors")
        self.embeddings = arrays["features"]
        self.class_vectors = arrays["classes"].astype(np.float32)
        self.encoder, self.arcs, self.relations = (
            Graph(folder, f"{name}.onnx") for name in ("encoder", "arcs", "relations")
        )

    def score(self, batch: Batch, types: Types, type_of: Array) -> NetworkScores:
        features = types.features(len(self.embeddings))
        vectors = np.concatenate(
            [
                self.embeddings.take(features[start : start + _TOKENS_AT_ONCE].T, axis=0).sum(
                    axis=0, dtype=np.int16
                )
                for start in range(0, len(features), _TOKENS_AT_ONCE)
            ]
        )
        return _JointScores(self, batch, vectors, type_of)


class _JointScores:
    """Sentences of one length run together: with no padding, no answer depends on the batch."""

    def __init__(self, stage: JointStage, batch: Batch, vectors: Array, type_of: Array) -> None:
        self._stage = stage
        self.class_vectors = stage.class_vectors
        self._groups = list(_equally_long(np.array(batch.bounds)))
        outputs: list[Array] = []
        for tokens in self._groups:
            results = stage.encoder(
                words=vectors[type_of[tokens]], distances=distance_buckets(tokens.shape[1])
            )
            outputs = outputs or [np.empty((len(type_of), r.shape[2]), r.dtype) for r in results]
            for output, result in zip(outputs, results, strict=True):
                output[tokens] = result
        self._states, self.lang, self.upos, self.queries = outputs

    def arcs(self) -> Iterator[tuple[Array, Array]]:
        for tokens in self._groups:
            yield (
                tokens,
                self._stage.arcs(states=self._states[tokens], distances=distance_buckets(tokens.shape[1]))[0],
            )

    def relations(self, words: Array, heads: Array) -> Array:
        chunks = (slice(start, start + _TOKENS_AT_ONCE) for start in range(0, len(heads), _TOKENS_AT_ONCE))
        states = self._states
        return np.concatenate(
            [self._stage.relations(words=states[words[c]], heads=states[heads[c]])[0] for c in chunks]
        )


def _equally_long(bounds: Array) -> Iterator[Array]:
    """Token indices [sentences, length] for each group of sentences."""
    lengths = np.diff(bounds)
    for length in sorted(set(lengths.tolist())):
        tokens = bounds[:-1][lengths == length, None] + np.arange(length)
        size = max(1, _TOKENS_AT_ONCE // length)
        yield from (tokens[start : start + size] for start in range(0, len(tokens), size))
