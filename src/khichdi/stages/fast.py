"""The fast model's stage: one small network, run by onnxruntime."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from khichdi.networks.features import distance_buckets, given_tag_rows
from khichdi.networks.stored import EMBEDDINGS, ENCODER_OUTPUTS, QUERIES, reading_vectors
from khichdi.normalize.opening import open_readings
from khichdi.stages.decisions import EVERY_TOKEN, UNKNOWN
from khichdi.stages.rivals import Tokens
from khichdi.stages.scoring import ScoringStage
from khichdi.storage.arrays import Array, read_arrays
from khichdi.storage.folder import ModelFolder
from khichdi.storage.runtime import Graph

# A call's activations then stay in the processor's cache.
_TOKENS_AT_ONCE = 512


class JointStage(ScoringStage):
    """A model with no `decoding` has no spelling tables. One that `reads_tags` uses given UPOS."""

    def __init__(self, folder: ModelFolder, *, reads_tags: bool = False, **options: Any) -> None:
        super().__init__(folder, open_readings(folder) if options.get("decoding") else None, **options)
        self._reads_tags = reads_tags
        arrays = read_arrays(folder, EMBEDDINGS)
        self._embeddings = arrays["features"]
        self.reading_vectors = reading_vectors(arrays)
        names = ("encoder", "arcs", "relations", QUERIES, *self.decisions.labels)
        files = folder.manifest["files"]
        self.graphs = {name: Graph(folder, f"{name}.onnx") for name in names if f"{name}.onnx" in files}

    def score(self, tokens: Tokens) -> "JointScores":
        embeddings = self._embeddings
        features = tokens.types.features(len(embeddings))
        vectors = np.concatenate(
            [
                embeddings.take(features[chunk].T, axis=0).sum(axis=0, dtype=np.int16)
                for chunk in _chunks(len(features))
            ]
        )
        words = vectors[tokens.type_of]
        if self._reads_tags and "upos" in tokens.batch.columns:
            tags = self.decisions.given(tokens.batch, "upos")
            rows = given_tag_rows(len(self.decisions.labels["upos"]), len(embeddings))
            words[tags != UNKNOWN] += embeddings[rows[tags[tags != UNKNOWN]]]
        return JointScores(self, tokens, words)


class JointScores:
    """Passages of one length run together: with no padding, no answer depends on the batch."""

    def __init__(self, stage: JointStage, tokens: Tokens, words: Array) -> None:
        self._graphs, self._vectors, self._batch = stage.graphs, stage.reading_vectors, tokens.batch
        self._outputs: dict[str, Array] = {}
        for group in _equally_long(self._batch.passages or self._batch.bounds):
            results = self._graphs["encoder"](words=words[group], distances=distance_buckets(group.shape[1]))
            for name, result in zip(ENCODER_OUTPUTS, results, strict=False):
                if name not in self._outputs:
                    self._outputs[name] = np.empty((len(words), result.shape[2]), result.dtype)
                self._outputs[name][group] = result
        self._states = self._outputs["states"]

    def tag(self, task: str, tokens: slice | Array = EVERY_TOKEN) -> Array:
        if task in self._outputs:
            return self._outputs[task][tokens]
        states, graph = self._states[tokens], self._graphs[task]
        parts = [graph(states=states[chunk])[0] for chunk in _chunks(len(states))]
        scores = parts[0] if len(parts) == 1 else np.concatenate(parts)
        if tokens is EVERY_TOKEN:
            self._outputs[task] = scores
        return scores

    def context(self, tokens: Array, rows: Array) -> Array:
        queries, fits = self.tag(QUERIES), np.empty(len(tokens), np.float32)
        for chunk in _chunks(len(tokens), 4 * _TOKENS_AT_ONCE):
            vectors = self._vectors.take(rows[chunk].T, axis=0).sum(axis=0)
            fits[chunk] = np.einsum("rw,rw->r", vectors, queries.take(tokens[chunk], axis=0))
        return fits

    def arcs(self) -> Iterator[tuple[Array, Array]]:
        for group in _equally_long(self._batch.bounds):
            (scores,) = self._graphs["arcs"](
                states=self._states[group], distances=distance_buckets(group.shape[1])
            )
            yield group, scores

    def relations(self, words: Array, heads: Array) -> Array:
        states, graph = self._states, self._graphs["relations"]
        return np.concatenate(
            [graph(words=states[words[c]], heads=states[heads[c]])[0] for c in _chunks(len(words))]
        )


def _chunks(count: int, size: int = _TOKENS_AT_ONCE) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, count, size))


def _equally_long(bounds: Sequence[int]) -> Iterator[Array]:
    """Token indices [spans, length] for each group of spans."""
    starts, lengths = np.array(bounds[:-1]), np.diff(bounds)
    for length in sorted(set(lengths.tolist())):
        tokens = starts[lengths == length, None] + np.arange(length)
        yield from (tokens[chunk] for chunk in _chunks(len(tokens), max(1, _TOKENS_AT_ONCE // length)))
