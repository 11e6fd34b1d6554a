"""From a network's scores to parts of speech and trees."""

import numpy as np

from khichdi.decoding.spanning_tree import best_trees
from khichdi.fields import Conventions, Field
from khichdi.stage import Batch
from khichdi.stages.decisions import Decisions, NetworkScores
from khichdi.storage.arrays import Array

ROOT = "root"
_DECISIVE = np.float32(1e4)
_ANY_HEAD, _NOT_THE_ROOT = -1, -2


def analyse_syntax(
    batch: Batch,
    wanted: frozenset[Field],
    scores: NetworkScores,
    decisions: Decisions,
    conventions: Conventions,
) -> None:
    if "upos" in wanted:
        decisions.tag(batch, "upos", scores.upos)
    if wanted & {"head", "deprel"}:
        _parse(batch, scores, decisions)


def _parse(batch: Batch, scores: NetworkScores, decisions: Decisions) -> None:
    count = len(batch.forms)
    heads, numbers = np.empty(count, np.intp), np.empty(count, np.intp)
    probabilities = np.empty(count, np.float32)
    known_heads = _known_heads(batch)
    for tokens, arcs in scores.arcs():
        chosen = best_trees(arcs if known_heads is None else _constrained(arcs, known_heads[tokens]))
        heads[tokens] = tokens[:, :1] + chosen
        numbers[tokens] = chosen + 1
        probabilities[tokens] = np.take_along_axis(arcs, chosen[:, :, None], axis=2)[:, :, 0]
    roots = heads == np.arange(count)
    numbers[roots] = 0
    decisions.fill(batch, "head", numbers.tolist(), np.exp(probabilities))
    if labels := decisions.labels["deprel"]:
        relations = np.array(labels, object)[scores.relations(np.arange(count), heads).argmax(axis=1)]
        relations[roots] = ROOT
        decisions.fill(batch, "deprel", relations.tolist())


def _known_heads(batch: Batch) -> Array | None:
    """Each token's given head number, or what its given relation says about it."""
    if "head" not in batch.columns and "deprel" not in batch.columns:
        return None
    unknown = [None] * len(batch.forms)
    pairs = zip(batch.columns.get("head", unknown), batch.columns.get("deprel", unknown), strict=True)
    by_relation = {None: _ANY_HEAD, ROOT: 0}
    return np.array(
        [by_relation.get(deprel, _NOT_THE_ROOT) if head is None else head for head, deprel in pairs]
    )


def _constrained(arcs: Array, known: Array) -> Array:
    arcs = arcs.astype(np.float64)
    sentences, words = np.nonzero(known >= 0)
    given = known[sentences, words]
    arcs[sentences, words, np.where(given == 0, words, given - 1)] += _DECISIVE
    sentences, words = np.nonzero(known == _NOT_THE_ROOT)
    arcs[sentences, words, words] -= _DECISIVE
    return arcs
