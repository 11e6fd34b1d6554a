"""Which language tags each token may have, and how likely each is."""

from collections.abc import Sequence

import numpy as np

from khichdi.languages import ENGLISH, HINDI, MIXED, NAME, OTHER, UNIVERSAL
from khichdi.networks.features import Types
from khichdi.normalize.evidence import log_softmax
from khichdi.normalize.options import Kind
from khichdi.stage import Batch
from khichdi.storage.arrays import Array
from khichdi.text.scripts import has_devanagari
from khichdi.text.shapes import Shape

_RETWEET = "rt"
_FLOOR = np.float32(-30)
# How many more words must look foreign than Hindi, on average, for the whole passage to be foreign.
_FOREIGN_LEAD = 0.9
# In any other passage, a word that looks foreign is more often a name or a slip.
_STRAY_PENALTY = 2.0


def tags_by_kind(tags: Sequence[str]) -> Array:
    """[kinds, tags]: the tags that a Roman word may have when it is read each way."""
    allowed = {Kind.HINDI: {HINDI.tag}, Kind.REPAIR: {ENGLISH.tag}, Kind.MIXED: {MIXED}}
    allowed[Kind.KEEP] = set(tags) - {HINDI.tag, MIXED}
    return np.array([[tag in allowed[kind] for tag in tags] for kind in Kind])


def possible_tags(tags: Sequence[str], types: Types) -> Array:
    """[forms, tags]. Script overrules the network."""
    knows_others = OTHER in tags
    allowed = {
        Shape.UNIVERSAL: {UNIVERSAL},
        Shape.OTHER_SCRIPT: {OTHER if knows_others else UNIVERSAL},
        Shape.DEVANAGARI: {HINDI.tag, NAME},
    }
    by_shape = np.ones((len(Shape) + 1, len(tags)), bool)
    for shape, chosen in allowed.items():
        by_shape[shape] = [tag in chosen for tag in tags]
    possible = by_shape[types.shapes]
    if knows_others:
        possible[[key == _RETWEET for key in types.keys]] = by_shape[Shape.UNIVERSAL]
    return possible


def narrow(scores: Array, allowed: Array) -> Array:
    """Log-probabilities [tokens, labels] over the allowed labels; over all of a token's, if it has none."""
    allowed = allowed & (scores > -np.inf)
    return np.where(allowed | ~allowed.any(axis=1, keepdims=True), scores, -np.inf)


def tag_scores(batch: Batch, raw: Array, possible: Array, tags: Sequence[str]) -> Array:
    """Log-probabilities of the possible tags. A passage in another language has no Hindi."""
    scores = log_softmax(np.where(possible, raw.clip(_FLOOR), -np.inf))
    is_hindi = np.isin(tags, (HINDI.tag, MIXED))
    if OTHER in tags:
        passages = np.array(batch.passages or batch.bounds)
        could_be_either = possible.all(axis=1)
        lead = (
            np.exp(scores[:, tags.index(OTHER)]) - np.exp(scores[:, is_hindi]).sum(axis=1)
        ) * could_be_either
        foreign = (
            np.repeat(np.add.reduceat(lead, passages[:-1]) > _FOREIGN_LEAD, np.diff(passages))
            & could_be_either
        )
        moved = scores[foreign]
        moved[:, tags.index(OTHER)] = np.log(np.exp(moved[:, is_hindi | np.equal(tags, OTHER)]).sum(axis=1))
        moved[:, is_hindi] = -np.inf
        scores[:, tags.index(OTHER)] -= _STRAY_PENALTY
        scores = log_softmax(scores)
        scores[foreign] = moved
    if "norm" in batch.columns:
        given = [
            (i, norm) for i, norm in enumerate(batch.columns["norm"]) if norm and batch.forms[i].isascii()
        ]
        tokens = [i for i, _ in given]
        in_devanagari = np.array([has_devanagari(norm) for _, norm in given], bool)
        scores[tokens] = narrow(scores[tokens], is_hindi == in_devanagari[:, None])
    return scores
