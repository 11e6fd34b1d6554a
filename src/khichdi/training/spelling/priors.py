"""Gathering each form's readings with their evidence, and fitting the network that weighs it."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from khichdi.normalize.channel import is_typeable, letters_of, log_likelihoods
from khichdi.normalize.dictionary import KEEP, NOTHING, UNLISTED, Dictionary
from khichdi.normalize.evidence import GRAIN, letter_evidence, search
from khichdi.normalize.keys import collapsed
from khichdi.normalize.options import UNSPELLED
from khichdi.storage.arrays import Array
from khichdi.text.scripts import has_devanagari
from khichdi.training.data.word_lists import ENTITY_MARKS, NOT_UNDERSTOOD, Listed
from khichdi.training.loop import Schedule, train
from khichdi.training.spelling.knowledge import KEPT, Knowledge
from khichdi.training.spelling.words import RARE_FORM, WordBook

_PLACES = 14
_FORM_FACTS, _READING_FACTS = 12, 12
_WIDTHS = (64, 32)
_BATCH = 256
_UNLISTED_WEIGHT = 0.5


class Case(NamedTuple):
    """A form, and what may be known of it: `labelled` counts its readings in the labelled posts."""

    form: str
    labelled: Counter[str]
    is_known: bool = True  # if not, it stands for a form that the table lacks


class Gatherer:
    def __init__(self, knowledge: Knowledge, book: WordBook, headwords: bytes) -> None:
        self._knowledge, self._book, self._headwords = knowledge, book, headwords
        self._dictionary = Dictionary(book.arrays)
        self._standard_english = set(knowledge.vocabulary.dictionary)

    def __call__(self, cases: Sequence[Case]) -> tuple[Array, Array]:
        """Words [cases, places], and a row of evidence for each that is not NOTHING."""
        typed = [collapsed(case.form) for case in cases]
        typeable = np.array(list(map(is_typeable, typed)), bool)
        keys = [key if is_typeable(key) else "x" for key in typed]
        found, _ = search(self._dictionary, self._headwords, keys)
        found[~typeable, 1:] = NOTHING
        words = np.full((len(cases), _PLACES), NOTHING, np.int32)
        facts: list[list[float]] = []
        for row, case, searched in zip(words, cases, found, strict=True):
            readings = self._readings(case, searched[searched != NOTHING])
            row[: len(readings)] = [self._book.numbers[reading] for reading in readings]
            facts += (
                self._facts(case, readings)
                if case.is_known
                else [[0] * (_FORM_FACTS + _READING_FACTS)] * len(readings)
            )
        owners, places = np.nonzero((words > UNLISTED) & typeable[:, None])
        channel = np.zeros(words.shape, np.float32)
        channel[owners, places] = log_likelihoods(
            self._dictionary.emissions,
            letters_of(keys)[owners],
            self._dictionary.units(words[owners, places]),
        )
        by_letters = letter_evidence(self._dictionary, self._headwords, typed, words, channel)
        return words, np.hstack((by_letters, np.array(facts)))

    def _readings(self, case: Case, searched: Array) -> list[str]:
        knowledge, book = self._knowledge, self._book
        if not case.is_known:
            return [book.words[n] for n in searched.tolist() if n <= UNLISTED or book.from_corpora[n]]
        known = [*knowledge.readings(knowledge.listed(case.form)), *case.labelled]
        doubtful = [*knowledge.attested.get(case.form, ()), *sorted(knowledge.pairs.get(case.form, ()))]
        readings = [KEPT, *known, *(book.words[number] for number in searched.tolist())]
        if case.form.isalpha():
            readings += doubtful
        return [r for r in dict.fromkeys(readings) if r in book.numbers and r != case.form][:_PLACES]

    def _facts(self, case: Case, readings: list[str]) -> list[list[float]]:
        knowledge, vocabulary, form = self._knowledge, self._knowledge.vocabulary, case.form
        listed = knowledge.listed(form)
        ranks = {reading: rank for rank, reading in enumerate(knowledge.readings(listed))}
        own = knowledge.readings(knowledge.own_lists.get(form, ()))
        names = [knowledge.standard(text) for text, mark in listed if mark in ENTITY_MARKS]
        attested = knowledge.attested.get(form, Counter())
        of_form = [
            bool(listed),
            math.log1p(len(ranks)),
            Listed(NOT_UNDERSTOOD, "") in listed,
            bool(names),
            bool(own),
            _scaled(case.labelled.total()),
            _scaled(attested.total()),
            _scaled(vocabulary.english.get(form, 0)),
            _scaled(vocabulary.hinglish.get(form, 0)),
            _scaled(vocabulary.other.get(form, 0)),
            form in self._standard_english,
            vocabulary.english_share(form),
        ]
        return [
            [
                *of_form,
                reading in ranks,
                ranks.get(reading) == 0,
                ranks.get(reading) == 1,
                reading in own,
                [reading] == own[:1],
                reading in names,
                reading in knowledge.pairs.get(form, ()),
                _scaled(case.labelled[reading]),
                _log_share(case.labelled, reading),
                _scaled(attested[reading]),
                _log_share(attested, reading),
                reading == UNSPELLED and not any(map(has_devanagari, ranks)),
            ]
            for reading in readings
        ]


def _scaled(count: float) -> float:
    return math.log1p(count) / 3


def _log_share(counts: Counter[str], reading: str) -> float:
    return math.log((counts[reading] + 0.2) / (counts.total() + 0.2)) / 3


def examples(knowledge: Knowledge, in_table: set[str]) -> list[tuple[Case, str, float]]:
    """Cases with their right readings and weights. A labelled token is left out of its own evidence."""
    found = []
    for form, counts in knowledge.labelled.items():
        if form.isascii() and form.isalpha():
            for reading, count in counts.items():
                others = counts - Counter([reading])
                case = Case(form, others, bool(others) or form in in_table)
                found.append((case, reading, count / counts.total() ** 0.6))
    # Rare listed forms are the nearest thing to the forms that the table lacks.
    for form, count in knowledge.form_counts.items():
        if count <= RARE_FORM and is_typeable(form) and form not in knowledge.vocabulary.english:
            reading = knowledge.readings(knowledge.listed(form))[0]
            found.append((Case(form, Counter(), is_known=False), reading, _UNLISTED_WEIGHT))
    return found


def fit_scorer(
    gather: Gatherer, book: WordBook, cases: list[tuple[Case, str, float]], steps: int
) -> dict[str, Array]:
    words, rows = gather([case for case, _, _ in cases])
    evidence = torch.zeros(*words.shape, rows.shape[1])
    evidence[torch.from_numpy(words != NOTHING)] = torch.from_numpy(rows).float()
    right = words == np.array([book.numbers.get(reading, -1) for _, reading, _ in cases])[:, None]
    # A Hindi word that was not found is left to the speller, and such an English word as it was typed.
    fallbacks = np.array([UNLISTED if has_devanagari(reading) else KEEP for _, reading, _ in cases])
    right |= (words == fallbacks[:, None]) & ~right.any(axis=1, keepdims=True)
    weights = torch.from_numpy(np.array([weight for _, _, weight in cases]) * right.any(axis=1))
    answers, unused = torch.from_numpy(right.argmax(axis=1)), torch.from_numpy(words == NOTHING)
    torch.manual_seed(0)
    first, second, last = (nn.Linear(*shape) for shape in pairwise((rows.shape[1], *_WIDTHS, 1)))
    network = nn.Sequential(first, nn.ReLU(), second, nn.ReLU(), last)

    def loss_at(step: int) -> Tensor:
        drawn = torch.multinomial(weights, _BATCH, replacement=True)
        scores = network(evidence[drawn])[:, :, 0].masked_fill(unused[drawn], -1e4)
        return nn.functional.cross_entropy(scores, answers[drawn])

    train(network, loss_at, Schedule(steps, rate=1e-2, weight_decay=0.1, reports=2), mixed_precision=False)
    named = {"first": first.weight.T, "second": second.weight.T, "last": last.weight.T}
    named |= {"first_bias": first.bias, "second_bias": second.bias}
    return {
        name: np.ascontiguousarray((w.detach() / GRAIN).round().numpy() * GRAIN) for name, w in named.items()
    }
