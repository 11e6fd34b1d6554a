"""Which Hindi words a Roman form stands for, learned from its contexts in unlabelled Hinglish.

Letters alone make `waja` वजा. Its contexts, such as "ki waja se", are those of वजह.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from random import Random

import numpy as np

from khichdi.normalize.ngram import UNKNOWN, TrigramModel
from khichdi.normalize.ranking import normalised
from khichdi.storage.arrays import Array
from khichdi.training.data.noise import romanise
from khichdi.training.data.vocabulary import Vocabulary, spelling_class

_COMMON_WORDS = 5000
_SOUNDS = str.maketrans("qzw", "kjv", "aeiouyh")
_LEAST_LIKENESS = 0.55
_MAX_USES = 300
_EM_ROUNDS = 15
# What the letters' opinion is worth, in uses.
_PRIOR_USES = 8
# The trigrams are mostly from fiction, so their opinion of chat is softened.
_SHARPNESS = 0.7
_MAX_LOG_RATIO = 6.0


class SoundAlikes:
    """Common Hindi words by their consonants: readings that a speller may not think of."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        random = Random(0)
        self._spellings: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)
        for word in [word for word in vocabulary.hindi if " " not in word][:_COMMON_WORDS]:
            for typed in (romanise(word, random) for _ in range(8)):
                self._spellings[_consonants(typed)].add((word, typed))

    def __call__(self, form: str) -> dict[str, float]:
        """Words with a score to add to a speller's: 0.01 at most, and falling fast with each change."""
        found: dict[str, float] = {}
        for word, typed in sorted(self._spellings.get(_consonants(form), ())):
            found[word] = max(found.get(word, 0), SequenceMatcher(None, form, typed).ratio())
        return {word: 0.01 * likeness**6 for word, likeness in found.items() if likeness >= _LEAST_LIKENESS}


def _consonants(form: str) -> str:
    """People drop or add an h anywhere but at the start."""
    return "h" * form.startswith("h") + "".join(letter for letter, _ in groupby(form.translate(_SOUNDS)))


class Contexts:
    """The words around each form's uses, each read as its `likeliest` Hindi or else as unknown."""

    def __init__(
        self,
        lines: Iterable[Sequence[str]],
        likeliest: Mapping[str, str],
        vocabulary: Vocabulary,
        model: TrigramModel,
    ) -> None:
        self._model = model
        # The model's statistics are best for a word's commonest variant.
        commonest = {spelling_class(word): word for word in reversed(vocabulary.hindi)}
        self._ids = {name: model.index.get(word, UNKNOWN) for name, word in commonest.items()}
        hindi = {form: self._id(word) for form, word in likeliest.items()}
        forms = [form for line in dict.fromkeys(map(tuple, lines)) for form in ("", *line, "")]
        self._stream = np.array([hindi.get(form, UNKNOWN) for form in forms], np.int64)
        known = self._stream != UNKNOWN
        beside_hindi = np.flatnonzero(np.roll(known, 1) | np.roll(known, -1))
        self._places = defaultdict(list)
        for place in np.random.default_rng(0).permutation(beside_hindi).tolist():
            self._places[forms[place]].append(place)

    def reweigh(self, form: str, prior: Mapping[str, float]) -> dict[str, float]:
        """The readings' probabilities, moved halfway to the mixture that best explains the form's uses."""
        places = np.array(self._places.get(form, [])[:_MAX_USES], np.intp)
        if not (len(places) and prior):
            return dict(prior)
        fits = self._fits(places, list(prior))
        shares = by_letters = np.array(list(prior.values()))
        for _ in range(_EM_ROUNDS):
            joint = fits * shares
            uses = (joint / joint.sum(axis=1, keepdims=True)).sum(axis=0)
            shares = (uses + _PRIOR_USES * by_letters) / (len(places) + _PRIOR_USES)
        return normalised(dict(zip(prior, np.sqrt(shares * by_letters).tolist(), strict=True)))

    def _fits(self, places: Array, words: Sequence[str]) -> Array:
        """[uses, words]: how much likelier each use's context is around each word than anywhere."""
        first, last = ([self._id(word.split()[end]) for word in words] for end in (0, -1))
        far_left, left, right, first_ids, last_ids, nothing = np.broadcast_arrays(
            *(self._stream[places + offset, None] for offset in (-2, -1, 1)), first, last, UNKNOWN
        )
        score = self._model.score
        before = (score(far_left, left, first_ids) - score(nothing, nothing, first_ids)) * (left != UNKNOWN)
        after = (score(left, last_ids, right) - score(nothing, nothing, right)) * (right != UNKNOWN)
        fits: Array = np.exp(_SHARPNESS * (before + after).clip(-_MAX_LOG_RATIO, _MAX_LOG_RATIO))
        return fits

    def _id(self, word: str) -> int:
        return self._ids.get(spelling_class(word), UNKNOWN)
