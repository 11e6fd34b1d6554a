"""From a network's scores to parts of speech and trees."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from khichdi.decoding.spanning_tree import best_trees
from khichdi.fields import Conventions, Field
from khichdi.grammar.decoder import FREE, Choices, Evidence, best_labels, obey_rules
from khichdi.grammar.forest import Forest
from khichdi.grammar.labels import labels_for
from khichdi.grammar.rules import ROOT
from khichdi.stage import Batch
from khichdi.stages.decisions import Decisions, NetworkScores
from khichdi.storage.arrays import Array

_DECISIVE = np.float32(1e4)
_STRONG = _DECISIVE / 100
_ANY_HEAD, _NOT_THE_ROOT = -1, -2
_NO_TAG = ""


def analyse_syntax(
    batch: Batch,
    wanted: frozenset[Field],
    scores: NetworkScores,
    decisions: Decisions,
    conventions: Conventions,
) -> None:
    tags_wanted, trees_wanted = "upos" in wanted, bool(wanted & {"head", "deprel"})
    if not tags_wanted and not trees_wanted:
        return
    tag_scores = scores.tag("upos") if decisions.labels["upos"] else np.zeros((len(batch.forms), 1))
    if conventions == "ud" and decisions.labels["deprel"]:
        _analyse_by_the_rules(batch, scores, tag_scores, decisions, tags_wanted, trees_wanted)
        return
    if tags_wanted:
        decisions.tag(batch, "upos", tag_scores)
    if trees_wanted:
        forest = Forest(len(batch.forms), _best_trees(scores, _known_heads(batch)))
        relations = _best_relations(scores, forest)
        labels = [*decisions.labels["deprel"], ROOT]
        relations.labels[forest.heads == forest.words] = labels.index(ROOT)
        _fill_trees(batch, decisions, forest, labels, relations)


def _analyse_by_the_rules(
    batch: Batch,
    scores: NetworkScores,
    tag_scores: Array,
    decisions: Decisions,
    tags_wanted: bool,
    trees_wanted: bool,
) -> None:
    """Tags and trees are chosen together, so both are worked out, whichever is wanted."""
    count = len(batch.forms)
    own_tags, own_relations = tuple(decisions.labels["upos"]), tuple(decisions.labels["deprel"])
    if not own_tags:
        own_tags, tag_scores = (_NO_TAG,), np.zeros((count, 1), np.float32)
    given_tags, given_relations = batch.columns.get("upos"), batch.columns.get("deprel")
    labels = labels_for(
        own_tags, own_relations, _others(given_tags, own_tags), _others(given_relations, own_relations)
    )
    known_heads = _known_heads(batch)
    marks = None if given_tags is None else np.array(given_tags, object) == "PUNCT"
    forest = Forest(count, _best_trees(scores, known_heads, marks))
    evidence = Evidence(
        tags=tag_scores,
        relations=partial(_relation_scores, scores.relations),
        norms=batch.columns.get("norm") or [None] * count,
        langs=batch.columns.get("lang") or [None] * count,
        kept_tags=_numbered(given_tags, labels.tags, count),
        kept_relations=_numbered(given_relations, labels.relations, count),
        head_is_kept=np.zeros(count, bool) if known_heads is None else known_heads >= 0,
    )
    tags, relations = best_labels(tag_scores), _best_relations(scores, forest)
    obey_rules(forest, labels, evidence, tags, relations)
    if tags_wanted:
        decisions.fill(batch, "upos", _named(tags.labels, labels.tags), np.exp(tags.scores))
    if trees_wanted:
        _fill_trees(batch, decisions, forest, labels.relations, relations)


def _others(given: list[Any] | None, labels: Sequence[str]) -> frozenset[str]:
    return frozenset(given or ()) - {None, *labels}


def _numbered(given: list[Any] | None, labels: Sequence[str], count: int) -> Array:
    if given is None:
        return np.full(count, FREE)
    numbers = {None: FREE} | {label: number for number, label in enumerate(labels)}
    return np.fromiter(map(numbers.__getitem__, given), np.intp, count)


def _named(numbers: Array, labels: Sequence[str]) -> list[str]:
    names: list[str] = np.array(labels, object)[numbers].tolist()
    return names


def _best_trees(
    scores: NetworkScores, known_heads: Array | None, marks: Array | None = None
) -> Iterator[tuple[Array, Array, Array]]:
    """`marks` are known to be punctuation: they govern nothing, and are not the root if a word can be."""
    for tokens, arcs in scores.arcs():
        adjusted = arcs if marks is None else arcs - _STRONG * marks[tokens][:, None, :]
        if known_heads is not None:
            adjusted = _constrained(adjusted, known_heads[tokens])
        yield tokens, arcs, best_trees(adjusted)


def _relation_scores(logits_of: Callable[[Array, Array], Array], words: Array, heads: Array) -> Array:
    logits = logits_of(words, heads)
    shifted = logits - best_labels(logits).scores[:, None]
    log_probabilities: Array = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return log_probabilities


def _best_relations(scores: NetworkScores, forest: Forest) -> Choices:
    logits = scores.relations(forest.words, forest.heads)
    labels, highest = best_labels(logits)
    return Choices(labels, -np.log(np.exp(logits - highest[:, None]).sum(axis=1)))


def _fill_trees(
    batch: Batch, decisions: Decisions, forest: Forest, labels: Sequence[str], relations: Choices
) -> None:
    roots = forest.heads == forest.words
    numbers = np.where(roots, 0, forest.heads - forest.starts + 1)
    head_probabilities = np.exp(forest.arc_scores(forest.words, forest.heads))
    decisions.fill(batch, "head", numbers.tolist(), head_probabilities)
    if decisions.labels["deprel"]:
        probabilities = np.where(roots, head_probabilities, np.exp(relations.scores))
        decisions.fill(batch, "deprel", _named(relations.labels, labels), probabilities)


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
