"""The rules and conventions as arrays over one model's labels, so that a whole batch is checked at once."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import product

import numpy as np

from khichdi.grammar import rules
from khichdi.grammar.auxiliaries import Role
from khichdi.grammar.conventions import NEW_RELATIONS, NEW_TAGS, standard_labels
from khichdi.storage.arrays import Array

# What the user kept of a word's labels. They add up.
KEPT_TAG, KEPT_RELATION = 1, 2
# A head has at most one dependent in each slot but the first.
NO_SLOT, SUBJECT, OBJECT = SLOTS = range(3)


class Labels:
    """`tags` and `relations` start with the model's own. Those that the conventions may give come next.

    `new_tag`, `new_relation` and `valid` are indexed by [kept, role, tag, relation]. They give what a pair in
    the training trees' conventions becomes in ours, and whether that is valid.
    """

    def __init__(self, tags: Sequence[str], relations: Sequence[str]) -> None:
        self.tags, self.relations = list(tags), list(relations)
        self._universal = list(map(rules.universal, relations))
        self.root, self.punct = map(self.relations.index, (rules.ROOT, rules.PUNCT))
        self.nmod, self.obl = map(self.relations.index, ("nmod", "obl"))
        self.is_spare_tag = self._tag_in(NEW_TAGS)
        self.is_spare_relation = np.array([relation in NEW_RELATIONS for relation in relations])
        self.is_mark = self._tag_in(["PUNCT"])
        self.is_name = self._tag_in(["PROPN"])
        self.is_noun = self._tag_in(rules.NOUNS)
        self.is_predicate = self._tag_in(rules.PREDICATES)
        self.is_auxiliary = self._tag_in(["AUX"])
        self.is_auxiliary_relation = self._relation_in(["aux", "cop"])
        self.is_punct = self._relation_in([rules.PUNCT])
        self.is_fixed = self._relation_in(["fixed"])
        self.is_oblique = self._relation_in(["obl"])
        self.is_argument = self._relation_in(rules.ARGUMENTS)
        self.is_sign_of_clause = self._relation_in(rules.SIGNS_OF_A_CLAUSE)
        self.is_head_first = self._relation_in(rules.HEAD_FIRST)
        is_outer = np.array([relation.endswith(":outer") for relation in relations])
        is_subject = self._relation_in(rules.SUBJECTS) & ~is_outer
        self.slot = np.select([is_subject, self._relation_in(["obj"])], [SUBJECT, OBJECT], NO_SLOT)
        self.may_govern = np.array(
            [[rules.may_govern(head, dependent) for dependent in self._universal] for head in self._universal]
        )
        self.new_tag, self.new_relation, self.valid = self._pairs()

    def _tag_in(self, chosen: Collection[str]) -> Array:
        return np.array([tag in chosen for tag in self.tags])

    def _relation_in(self, chosen: Collection[str]) -> Array:
        return np.array([relation in chosen for relation in self._universal])

    def _pairs(self) -> tuple[Array, Array, Array]:
        shape = (len(Role), len(self.tags), len(self.relations))
        roles, tags, relations = np.indices(shape)
        tag_numbers = {tag: number for number, tag in enumerate(self.tags)}
        relation_numbers = {relation: number for number, relation in enumerate(self.relations)}
        ours = [standard_labels(*labels) for labels in product(Role, self.tags, self.relations)]
        our_tags = np.reshape([tag_numbers[tag] for tag, _ in ours], shape)
        our_relations = np.reshape([relation_numbers[relation] for _, relation in ours], shape)
        fits = np.reshape([rules.fits(*pair) for pair in product(self.tags, self._universal)], shape[1:])
        listed = np.reshape([rules.is_listed(*x) for x in product(Role, self.tags, self._universal)], shape)

        tables = []
        for kept in range(KEPT_TAG + KEPT_RELATION + 1):
            tag_kept, relation_kept = bool(kept & KEPT_TAG), bool(kept & KEPT_RELATION)
            overruled = (tag_kept & (our_tags != tags)) | (relation_kept & (our_relations != relations))
            new_tags = np.where(overruled, tags, our_tags)
            new_relations = np.where(overruled, relations, our_relations)
            # The user may call any word an auxiliary.
            vouched = (tag_kept & self.is_auxiliary[tags]) | (
                relation_kept & self.is_auxiliary_relation[relations]
            )
            valid = fits[new_tags, new_relations] & (listed[roles, new_tags, new_relations] | vouched)
            tables.append((new_tags, new_relations, valid | (tag_kept and relation_kept)))
        new_tag, new_relation, all_valid = map(np.stack, zip(*tables, strict=True))
        return new_tag, new_relation, all_valid


@lru_cache(maxsize=16)
def labels_for(
    tags: tuple[str, ...],
    relations: tuple[str, ...],
    kept_tags: frozenset[str],
    kept_relations: frozenset[str],
) -> Labels:
    """A model's labels, with the conventions' and with any others that the user kept."""
    return Labels(
        list(dict.fromkeys([*tags, *NEW_TAGS, *sorted(kept_tags)])),
        list(dict.fromkeys([*relations, *NEW_RELATIONS, rules.ROOT, *sorted(kept_relations)])),
    )
