"""The one rule for what may be changed, whichever way a norm is chosen."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from khichdi.normalize.options import Kind, Options
from khichdi.storage.arrays import Array
from khichdi.text.shapes import Shape

_DIGITS = re.compile(r"\d+")
# A number and then a unit or an ordinal's ending, or a code with a longer number: 4m, 5min, 50th, b12.
_MEASURE_OR_CODE = re.compile(r"\d+(?:[a-z]{1,2}|mins?|hrs|secs?|yrs|ltr|mtr)|.*\d\d.*|.*\d.*\d.*")
# Leaving a typo costs a user little, and a wrong repair a lot.
_LIKELY, _VERY_LIKELY, _SURE = 0.55, 0.85, 0.95
_LONER, _SHORT_LONER = 0.9, 0.99
_PLAIN_WORDS, _SHORT = 3, 2


def protect_digits(keys: Sequence[str], options: Options) -> None:
    """Rule out readings that change digits, but for a chat spelling such as gr8, which the table lists."""
    has_rivals = options.priors[:, 1:].max(axis=1) > -np.inf
    for index in np.flatnonzero(has_rivals).tolist():
        key = keys[index]
        if not key.isalpha() and _DIGITS.search(key):
            for place, word in enumerate(options.words[index, 1:], 1):
                if _MEASURE_OR_CODE.fullmatch(key) or _DIGITS.search(word):
                    options.priors[index, place] = -np.inf


def list_markers(forms: Sequence[str], bounds: Sequence[int]) -> list[int]:
    """The letters that number a list's items, as in "b." and "(c)"."""
    markers = []
    for start, end in pairwise(bounds):
        first = start + (forms[start] == "(")
        if first + 2 < end and len(forms[first]) == 1 and forms[first + 1] in (".", ")"):
            markers.append(first)
    return markers


def drop_weak_repairs(
    log_probabilities: Array, kinds: Array, shapes: Array, bounds: Sequence[int], tokens: Array
) -> Array:
    """The scores [tokens, places] of some of a batch's tokens, with no repair but on strong evidence."""
    needed = _evidence_needed(shapes, bounds)[tokens]
    # A lone word in capitals is no likelier to be Hindi than to be a typo.
    guarded = (kinds == Kind.REPAIR) | ((kinds != Kind.KEEP) & (needed == _SURE)[:, None])
    weak = (np.exp(log_probabilities) * guarded).sum(axis=1) < needed
    return np.where(guarded & weak[:, None], -np.inf, log_probabilities)


def doubtful_loners(
    keys: Array, kinds: Array, probabilities: Array, shapes: Array, bounds: Sequence[int]
) -> Array:
    """Which tokens' chosen readings to withdraw, as the only change in a passage of plain English.

    A writer who spells all else correctly is likelier to have used a rare word, a label or an abbreviation.
    """
    starts, lengths = np.array(bounds[:-1]), np.diff(bounds)
    changed = kinds != Kind.KEEP
    changes = np.add.reduceat(changed, starts, dtype=np.intp)
    words = np.add.reduceat(shapes <= Shape.MIXED, starts, dtype=np.intp)
    loners = np.flatnonzero(changed & np.repeat((changes == 1) & (words >= _PLAIN_WORDS), lengths))
    is_short = np.array([len(key) <= _SHORT for key in keys[loners]], bool)
    needed = np.where(is_short, _SHORT_LONER, _LONER)
    doubtful: Array = loners[probabilities[loners] < needed]
    return doubtful


def _evidence_needed(shapes: Array, bounds: Sequence[int]) -> Array:
    """Names and acronyms look like typos (USB, Sunni), so a capital that nothing explains asks for more."""
    is_bound = np.zeros(len(shapes) + 1, bool)
    is_bound[list(bounds)] = True
    first = is_bound[:-1]
    upper = shapes == Shape.UPPER
    after_upper = upper & np.roll(upper, 1) & ~first
    shouted = after_upper | np.roll(after_upper, -1)
    explained = (shapes == Shape.LOWER) | shouted | (first & (shapes == Shape.TITLE))
    return np.select([explained, upper], [_LIKELY, _SURE], _VERY_LIKELY)
