"""Choosing tags, heads and relations that obey UD's rules.

The network's own choices come first. While a sentence breaks a rule, each word that is involved looks for its
best head, tag and relation that break none, and the word that loses the least score moves. A move mends a
fault and makes no new one, so this ends. All sentences move together, and none affects another.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from khichdi.grammar.auxiliaries import role_of
from khichdi.grammar.forest import Forest, best_of_each
from khichdi.grammar.labels import KEPT_RELATION, KEPT_TAG, NO_SLOT, SLOTS, Labels
from khichdi.grammar.punctuation import uncross
from khichdi.storage.arrays import Array

FREE = -1
# A word tries its own head and this many others, with this many tags.
_OTHER_HEADS, _TAGS = 2, 3
# The log-probability of a label that the conventions have and the model does not: a last resort.
_UNLEARNED = -100.0


@dataclass(frozen=True)
class Evidence:
    """Log-probabilities of the model's own labels, and what is known of each word.

    The kept tags and relations are numbers of labels, or FREE.
    """

    tags: Array  # [words, tags]
    relations: Callable[[Array, Array], Array]  # [arcs, relations], for any words and heads
    norms: Sequence[str | None]
    langs: Sequence[str | None]
    kept_tags: Array
    kept_relations: Array
    head_is_kept: Array


class Choices(NamedTuple):
    """A label for each word, and its log-probability."""

    labels: Array
    scores: Array


def best_labels(scores: Array) -> Choices:
    labels = scores.argmax(axis=1)
    return Choices(labels, scores[np.arange(len(labels)), labels])


def obey_rules(forest: Forest, labels: Labels, evidence: Evidence, tags: Choices, relations: Choices) -> None:
    """Change the network's own heads, tags and relations, in place, to valid ones in our conventions."""
    decoder = _Decoder(forest, labels, evidence, tags, relations)
    words = forest.words
    while len(culprits := decoder.culprits(words)):
        words = forest.sentences_of(decoder.move_one_in_each_sentence(culprits))
    decoder.label_modifiers()
    marks = labels.is_punct[relations.labels]
    takes_marks = np.all(labels.may_govern[:, labels.is_punct], axis=1)
    uncross(forest, marks & ~evidence.head_is_kept, takes_marks[relations.labels])


class _Decoder:
    def __init__(
        self, forest: Forest, labels: Labels, evidence: Evidence, tags: Choices, relations: Choices
    ) -> None:
        self.forest, self.labels, self.evidence = forest, labels, evidence
        self.tags, self.tag_scores = tags
        self.relations, self.relation_scores = relations
        # A root stays one, and kept punctuation has one possible relation: these are as good as kept.
        self.set_relations = evidence.kept_relations.copy()
        kept_marks = (evidence.kept_tags != FREE) & labels.is_mark[evidence.kept_tags]
        self.set_relations[kept_marks & (self.set_relations == FREE)] = labels.punct
        self.set_relations[forest.heads == forest.words] = labels.root
        for choices, settled in ((tags, evidence.kept_tags), (relations, self.set_relations)):
            words = np.flatnonzero(settled != FREE)
            choices.labels[words], choices.scores[words] = settled[words], 0
        self.kept = KEPT_TAG * (evidence.kept_tags != FREE) + KEPT_RELATION * (
            evidence.kept_relations != FREE
        )
        self.kept_obliques = (evidence.kept_relations != FREE) & labels.is_oblique[self.relations]

        # Only a supposed auxiliary's role can matter yet, and looking one up is slow.
        roles = np.zeros(len(self.tags), np.intp)
        words = np.flatnonzero(labels.is_auxiliary[self.tags] | labels.is_auxiliary_relation[self.relations])
        roles[words] = self._roles(words)
        pairs = np.ravel_multi_index((self.kept, roles, self.tags, self.relations), labels.valid.shape)
        self.tags[:], self.relations[:] = labels.new_tag.take(pairs), labels.new_relation.take(pairs)
        self.pair_is_valid = labels.valid.take(pairs)
        self.slot_counts = np.zeros((len(self.tags), len(SLOTS)), np.intp)
        self.is_plain_noun = np.zeros(len(self.tags), bool)

    def culprits(self, words: Array) -> Array:
        """Of these whole sentences' words, those that might mend a fault by changing."""
        heads, relations = self.forest.heads[words], self.relations[words]
        self.slot_counts[words] = 0
        np.add.at(self.slot_counts.ravel(), heads * len(SLOTS) + self.labels.slot[relations], 1)
        if self.kept_obliques.any():
            self._find_plain_nouns(words)
        faulty = ~(self.pair_is_valid[words] & self._may_attach(words, heads, relations))
        words, heads, relations = words[faulty], heads[faulty], relations[faulty]
        return np.union1d(words, heads[~self._may_govern(heads, relations)])

    def move_one_in_each_sentence(self, culprits: Array) -> Array:
        """Make each sentence's cheapest move, and return the words that moved. Kept values may allow none."""
        forest, labels = self.forest, self.labels
        rows, heads, dependents = self._candidates(culprits)
        words = culprits[rows]

        # [culprits, tags, relations]: each word's likeliest tags with every relation, in our conventions.
        tags, tag_scores = self._likeliest_tags(culprits)
        pairs = (self.kept[culprits, None], self._roles(culprits)[:, None], tags)
        new_tags, new_relations = labels.new_tag[pairs], labels.new_relation[pairs]
        has_fixed = np.any(dependents[:, labels.is_fixed], axis=1)
        valid = labels.valid[pairs] & ~(labels.is_name[new_tags] & has_fixed[:, None, None])

        # [arcs, relations]: what each head allows, and what leaves the word free to keep its dependents.
        allowed = self._may_attach(words[:, None], heads[:, None], np.arange(len(labels.relations)))
        allowed &= (dependents @ (~labels.may_govern.T).astype(np.float32) == 0)[rows]
        relation_scores = self._relation_scores(words, heads)

        arcs = np.arange(len(rows))
        possible = valid[rows] & allowed.take(new_relations[rows] + arcs[:, None, None] * allowed.shape[1])
        totals = np.where(possible, tag_scores[rows][:, :, None] + relation_scores[:, None, :], -np.inf)
        best, label_scores = best_labels(totals.reshape(len(arcs), -1))
        now = (
            forest.arc_scores(words, forest.heads[words])
            + self.tag_scores[words]
            + self.relation_scores[words]
        )
        moves = best_of_each(forest.arc_scores(words, heads) + label_scores - now, forest.starts[words])

        moved, row = words[moves], rows[moves]
        tag, relation = np.divmod(best[moves], len(labels.relations))
        forest.heads[moved] = heads[moves]
        self.tags[moved], self.tag_scores[moved] = new_tags[row, tag, relation], tag_scores[row, tag]
        self.relations[moved] = new_relations[row, tag, relation]
        self.relation_scores[moved] = relation_scores[moves, relation]
        self.pair_is_valid[moved] = True
        return moved

    def label_modifiers(self) -> None:
        """A nominal that modifies a predicate is `obl`, and one that modifies a plain noun is `nmod`."""
        labels, heads = self.labels, self.forest.heads
        self._find_plain_nouns(self.forest.words)
        free = self.set_relations == FREE
        of_predicates = free & (self.relations == labels.nmod) & labels.is_predicate[self.tags[heads]]
        of_nouns = free & labels.is_oblique[self.relations] & self.is_plain_noun[heads]
        self.relations[of_predicates], self.relations[of_nouns] = labels.obl, labels.nmod

    def _find_plain_nouns(self, words: Array) -> None:
        labels, relations = self.labels, self.relations[words]
        self.is_plain_noun[words] = labels.is_noun[self.tags[words]] & labels.is_argument[relations]
        self.is_plain_noun[self.forest.heads[words[labels.is_sign_of_clause[relations]]]] = False

    def _may_govern(self, heads: Array, relations: Array) -> Array:
        labels = self.labels
        fixes_a_name = labels.is_fixed[relations] & labels.is_name[self.tags[heads]]
        allowed: Array = labels.may_govern[self.relations[heads], relations] & ~fixes_a_name
        return allowed

    def _may_attach(self, words: Array, heads: Array, relations: Array) -> Array:
        """Whether each arc obeys the rules, with the rest of its tree as it is. The arguments broadcast."""
        labels = self.labels
        slots = labels.slot[relations]
        holds_slot = (self.forest.heads[words] == heads) & (labels.slot[self.relations[words]] == slots)
        allowed = self._may_govern(heads, relations)
        allowed &= (slots == NO_SLOT) | (self.slot_counts[heads, slots] == holds_slot)
        allowed &= ~(labels.is_head_first[relations] & (heads > words))
        allowed &= (relations == labels.root) == (heads == words)
        allowed &= ~(self.kept_obliques[words] & self.is_plain_noun[heads])
        return allowed

    def _candidates(self, culprits: Array) -> tuple[Array, Array, Array]:
        """The arcs to try, as rows of `culprits` and heads, and each culprit's dependents' relations."""
        forest = self.forest
        rows, words, heads = pairs = forest.pairs(culprits)
        dependents = np.zeros((len(culprits), len(self.labels.relations)), np.float32)
        below = np.flatnonzero((forest.heads[heads] == words) & (heads != words))
        dependents[rows[below], self.relations[heads[below]]] = 1

        own = heads == forest.heads[words]
        closed = own | self.evidence.head_is_kept[words] | forest.would_cycle(pairs)
        # A new head must take the word's kept relation or, like every content word, an nmod.
        needed = np.where(
            self.set_relations[culprits] == FREE, self.labels.nmod, self.set_relations[culprits]
        )
        closed |= ~self._may_attach(words, heads, needed[rows])
        scores = np.where(closed, -np.inf, forest.arc_scores(words, heads))
        tried = own
        for _ in range(_OTHER_HEADS):
            best = best_of_each(scores, rows)
            tried[best], scores[best] = True, -np.inf
        return rows[tried], heads[tried], dependents

    def _likeliest_tags(self, words: Array) -> tuple[Array, Array]:
        labels = self.labels
        scores = _widened(self.evidence.tags[words], labels.is_spare_tag, self.evidence.kept_tags[words])
        if len(settled := np.flatnonzero(self.kept[words] == KEPT_RELATION)):
            chosen = words[settled]
            fitting = labels.valid[KEPT_RELATION, self._roles(chosen), :, self.set_relations[chosen]]
            scores[settled] = np.where(fitting, scores[settled], -np.inf)
        tags = np.argsort(-scores, axis=1, kind="stable")[:, :_TAGS]
        return tags, np.take_along_axis(scores, tags, axis=1)

    def _relation_scores(self, words: Array, heads: Array) -> Array:
        scores = self.evidence.relations(words, heads)
        return _widened(scores, self.labels.is_spare_relation, self.set_relations[words])

    def _roles(self, words: Array) -> Array:
        listed = words.tolist()
        norms, langs = (
            map(self.evidence.norms.__getitem__, listed),
            map(self.evidence.langs.__getitem__, listed),
        )
        return np.fromiter(map(role_of, norms, langs), np.intp, len(listed))


def _widened(scores: Array, is_spare: Array, settled: Array) -> Array:
    """Scores for all labels, from those for the model's. A settled label is its row's only one."""
    wide = np.empty((len(scores), len(is_spare)), np.float32)
    wide[:] = np.where(is_spare, _UNLEARNED, -np.inf)
    wide[:, : scores.shape[1]] = scores
    rows = np.flatnonzero(settled != FREE)
    wide[rows] = -np.inf
    wide[rows, settled[rows]] = 0
    return wide
