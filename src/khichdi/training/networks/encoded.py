"""Training data as arrays: sentences hold numbers, and one table describes the strings behind them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np

from khichdi.languages import PAIR
from khichdi.networks.features import Shape, Types
from khichdi.networks.layers import Labels
from khichdi.normalize.candidates import OPTIONS, Candidates, key_of
from khichdi.storage.arrays import Array, pack_strings, unpack_strings
from khichdi.training.data.treebanks import Tree
from khichdi.training.data.vocabulary import spelling_class

# The tasks, in the order of a corpus's second axis.
LANG, UPOS, HEAD, DEPREL = range(4)
# A teacher's label is its three likeliest answers, whose weights add up to about CERTAIN.
ANSWERS = 3
CERTAIN = 255
MAX_TRAINING_LENGTH = 128


class _Arrays:
    def save(self, path: Path) -> None:
        partial = path.with_suffix(".partial.npz")
        np.savez_compressed(partial, **vars(self))
        partial.replace(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            return cls(**arrays)


class Numbering(defaultdict[str, int]):
    """Gives each new string the next number."""

    def __init__(self) -> None:
        super().__init__(lambda: len(self))


@dataclass
class Corpus(_Arrays):
    """A label with weight 0 is not trained on. Such a language is still a guess at how to read the word."""

    bounds: Array  # [sentences + 1]
    forms: Array  # [tokens]
    norms: Array  # [tokens], in lower case; -1 if unknown
    labels: Array  # [tokens, tasks, ANSWERS]; a head is an index within its sentence, and the root's own
    weights: Array  # [tokens, tasks, ANSWERS]

    @classmethod
    def of(cls, trees: Iterable[Tree], numbering: Numbering, labels: Labels, guess: str = "univ") -> "Corpus":
        """`guess` is the language of untagged words whose norm is not Devanagari."""
        lang, upos, deprel = (
            {label: number for number, label in enumerate(labels[field])}
            for field in ("lang", "upos", "deprel")
        )
        bounds, rows = [0], []
        for tree in trees:
            if 0 < len(tree) <= MAX_TRAINING_LENGTH:
                bounds.append(bounds[-1] + len(tree))
                for index, word in enumerate(tree):
                    guessed = "hi" if word.norm and "अ" <= word.norm[0] <= "ह" else guess
                    rows.append(
                        (
                            numbering[word.form],
                            numbering[key_of(word.norm)] if word.norm else -1,
                            lang.get(guessed, 0),
                            lang.get(word.lang or "", -1),
                            upos.get(word.upos or "", -1),
                            -1 if word.head is None else word.head - 1 if word.head else index,
                            deprel.get(word.deprel or "", -1),
                        )
                    )
        columns = np.array(rows, np.int32).reshape(-1, 7)
        known = columns[:, 3:]
        answers, weights = np.zeros((2, len(rows), 4, ANSWERS), np.uint8)
        answers[:, :, 0] = known.clip(0)
        answers[:, LANG, 0] = np.where(known[:, LANG] < 0, columns[:, 2], known[:, LANG])
        weights[:, :, 0] = (known >= 0) * CERTAIN
        return cls(np.array(bounds, np.int32), columns[:, 0].copy(), columns[:, 1].copy(), answers, weights)

    def shards(self, tokens: int) -> list["Corpus"]:
        """Runs of whole sentences, of about `tokens` each."""
        firsts = np.unique(
            np.searchsorted(self.bounds, [*range(0, len(self.forms), tokens), len(self.forms)])
        )
        return [
            Corpus(bounds - bounds[0], *(array[bounds[0] : bounds[-1]] for array in self._by_token))
            for bounds in (self.bounds[first : last + 1] for first, last in pairwise(firsts))
        ]

    @classmethod
    def join(cls, parts: Sequence["Corpus"]) -> "Corpus":
        bounds = np.concatenate([[0], *(np.diff(part.bounds) for part in parts)]).cumsum()
        return cls(bounds, *map(np.concatenate, zip(*(part._by_token for part in parts), strict=True)))

    @property
    def _by_token(self) -> tuple[Array, ...]:
        return self.forms, self.norms, self.labels, self.weights


@dataclass
class Strings(_Arrays):
    """Every form, norm and candidate spelling. Arrays with a first axis of two are for Hindi and English."""

    text: Array
    keys: Array  # [strings]: the lower-case string
    variants: Array  # [strings]: equal for variant spellings of one word
    options: Array  # [2, strings, OPTIONS]: candidate spellings
    classes: Array  # [2, strings, OPTIONS]
    priors: Array  # [2, strings, OPTIONS]

    @classmethod
    def of(cls, numbering: Numbering, candidates: Candidates | None) -> "Strings":
        """Describe the numbered strings. Their keys and candidates get numbers too, but no candidates."""
        types = Types(list(numbering), candidates)
        keys = [numbering[key] for key in types.keys]
        roman = np.flatnonzero(types.shapes <= Shape.MIXED)
        found = []
        for language, table in candidates.spellings.items() if candidates else ():
            words, classes, priors = table.options(
                [types.keys[i] for i in roman], types.rows[language][roman]
            )
            # A rare alternative that is no word's norm would only swell the table.
            rare = (classes == 0) & (priors > -np.inf)
            rare[:, 0] = False
            priors[rare] = np.where([word in numbering for word in words[rare]], priors[rare], -np.inf)
            numbers = np.zeros(words.shape, np.int32)
            numbers[priors > -np.inf] = [numbering[word] for word in words[priors > -np.inf]]
            found.append((numbers, classes * (priors > -np.inf), priors))
        shape = (len(PAIR), len(numbering), OPTIONS)
        variants = Numbering()
        strings = cls(
            text=pack_strings(numbering),
            keys=np.array([*keys, *range(len(keys), len(numbering))], np.int32),
            variants=np.array([variants[spelling_class(string)] for string in numbering], np.int32),
            options=np.zeros(shape, np.int32),
            classes=np.zeros(shape, np.int16),
            priors=np.full(shape, -np.inf, np.float16),
        )
        strings.options[:, :, 0], strings.priors[:, :, 0] = strings.keys, 0
        for index, arrays in enumerate(found):
            strings.options[index, roman], strings.classes[index, roman], strings.priors[index, roman] = (
                arrays
            )
        return strings

    def texts(self) -> list[str]:
        return unpack_strings(self.text)


@dataclass
class Respellings(_Arrays):
    """Sampled ways to type each common word, drawn afresh in every batch."""

    words: Array  # [words]
    forms: Array  # [words, samples]
