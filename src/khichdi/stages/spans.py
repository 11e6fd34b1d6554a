"""Where sentences start, and which words are names."""

import re
from typing import NamedTuple

import numpy as np

from khichdi.fields import OUTSIDE, START
from khichdi.languages import ACRONYM, NAME, UNIVERSAL
from khichdi.stage import Batch
from khichdi.stages.decisions import UNKNOWN, Decisions, NetworkScores
from khichdi.storage.arrays import Array
from khichdi.text.shapes import Shape

# F1 is highest somewhat under one half.
_START_THRESHOLD, _NAME_THRESHOLD = 0.35, 0.5
_WORD_WEIGHT = 0.4
_ABBREVIATION = re.compile(r".*\w\.")
_LONGEST_MARKER = 3


def find_sentences(batch: Batch, scores: NetworkScores, decisions: Decisions, shapes: Array) -> None:
    """Divide the sentences that rules found. Each new one has a word, and leaves a word before it."""
    probabilities = np.exp(scores.tag(START)[:, 1])
    bounds = np.array(batch.bounds)
    words_before = np.concatenate(([0], np.cumsum(shapes != Shape.UNIVERSAL)))
    likely = np.flatnonzero(probabilities > _START_THRESHOLD).tolist()
    found = np.array([i for i in likely if not _follows_short_form(batch.forms, i)], np.intp)
    edges = np.union1d(bounds, found)
    places = np.searchsorted(edges, found)
    sentence_starts = bounds[np.searchsorted(bounds, found, "right") - 1]
    has_words = words_before[edges[places + 1]] > words_before[found]
    starts = np.union1d(bounds, found[has_words & (words_before[found] > words_before[sentence_starts])])
    confidence = decisions.confidence(START, probabilities[starts[:-1]])
    confidence[np.isin(starts[:-1], bounds)] = 1
    batch.bounds, batch.start_confidence = starts.tolist(), confidence.tolist()


def _follows_short_form(forms: list[str], index: int) -> bool:
    """The rules have decided whether the dot of an abbreviation or a list marker ends a sentence."""
    if forms[index - 1] == ".":
        return forms[index - 2].isalnum() and len(forms[index - 2]) <= _LONGEST_MARKER
    return _ABBREVIATION.fullmatch(forms[index - 1]) is not None


class Names(NamedTuple):
    """Each token's entity tag, as a number, and its probability."""

    tags: Array
    probabilities: Array
    inside: Array


def find_names(
    batch: Batch, scores: NetworkScores, decisions: Decisions, shapes: Array, as_words: Array
) -> Names:
    """Well-formed spans within sentences. Each takes the type that its words together make likeliest.

    `as_words` is the probability that each token is read as an ordinary word in another spelling.
    """
    labels = list(decisions.labels["entity"])
    outside = labels.index(OUTSIDE)
    probabilities = np.exp(scores.tag("entity"))
    given = decisions.given(batch, "entity")
    probabilities[given != UNKNOWN] = np.eye(len(labels))[given[given != UNKNOWN]]
    inside = 1 - probabilities[:, outside] > _NAME_THRESHOLD + _WORD_WEIGHT * as_words
    if "lang" in batch.columns:
        langs = np.array(batch.columns["lang"], object)
        says_nothing = np.array([lang in (None, ACRONYM, UNIVERSAL) for lang in langs]) | (given != UNKNOWN)
        inside = np.where(says_nothing, inside, langs == NAME)
    continuing = np.array([label.startswith("I-") for label in labels])
    beginning = ~continuing & (np.arange(len(labels)) != outside)
    continues = probabilities[:, continuing].sum(axis=1) > probabilities[:, beginning].sum(axis=1)
    continues[batch.bounds[:-1]] = False
    # A number may go on a name, but no mention, hashtag or mark starts one.
    inside &= (
        (shapes != Shape.UNIVERSAL)
        | (given != UNKNOWN)
        | (continues & np.roll(inside & (shapes != Shape.UNIVERSAL), 1))
    )

    tags = np.full(len(inside), outside)
    if inside.any():
        begins = ~(continues & np.roll(inside, 1))[inside]
        kinds = sorted({label[2:] for label in labels if label != OUTSIDE})
        first, later = ([labels.index(f"{position}-{kind}") for kind in kinds] for position in "BI")
        # A type that was given outweighs any that was guessed.
        votes = (probabilities[inside][:, first] + probabilities[inside][:, later]) * np.where(
            given != UNKNOWN, 1e3, 1
        )[inside, None]
        chosen = np.add.reduceat(votes, np.flatnonzero(begins)).argmax(axis=1)[np.cumsum(begins) - 1]
        tags[inside] = np.where(begins, np.take(first, chosen), np.take(later, chosen))
    return Names(tags, probabilities[np.arange(len(tags)), tags], inside)
