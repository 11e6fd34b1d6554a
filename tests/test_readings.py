"""The parts that propose and guard readings, against brute force and known answers."""

from itertools import product
from random import Random

import numpy as np
import pytest

from khichdi.normalize.channel import EMISSIONS, LETTERS, PADDING, letters_of, log_likelihoods
from khichdi.normalize.guard import doubtful_loners, drop_weak_repairs
from khichdi.normalize.options import Kind
from khichdi.normalize.table import ReadingTable
from khichdi.storage.folder import ModelFolder
from khichdi.text.shapes import shape_of


def by_enumeration(emissions, form, units):
    """The sum over every way to give each unit no, one or two of the letters."""
    total = 0.0
    for sizes in product(range(3), repeat=len(units)):
        if sum(sizes) == len(form):
            letters, probability = iter(form), 1.0
            for unit, size in zip(units, sizes, strict=True):
                number = 0
                for _ in range(size):
                    number = number * LETTERS + ord(next(letters)) - 96
                probability *= emissions[unit, number]
            total += probability
    return total


def test_the_typing_model_sums_over_every_alignment():
    random = Random(0)
    emissions = np.random.default_rng(0).uniform(0.1, 1, (5, EMISSIONS)).astype(np.float32)
    emissions[PADDING] = np.arange(EMISSIONS) == 0
    words = [random.choices(range(1, 5), k=random.randint(1, 6)) for _ in range(60)]
    forms = ["".join(random.choices("abz", k=random.randint(1, 2 * len(word)))) for word in words]
    padded = np.array([word + [PADDING] * (6 - len(word)) for word in words])
    expected = [by_enumeration(emissions, form, word) for form, word in zip(forms, words, strict=True)]
    assert np.exp(log_likelihoods(emissions, letters_of(forms), padded)) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("text", "repaired"),
    [
        ("wat is ur naem", [True] * 4),
        ("Wat is USB Sunni", [True, True, False, False]),
        ("WAT IS UR NAEM", [True] * 4),
    ],
)
def test_an_unexplained_capital_needs_stronger_evidence_for_a_repair(text, repaired):
    shapes = np.array(list(map(shape_of, text.split())))
    scores, kinds = np.log([[0.35, 0.65]] * 4), np.array([[Kind.KEEP, Kind.REPAIR]] * 4)
    assert drop_weak_repairs(scores, kinds, shapes, [0, 4], np.arange(4)).argmax(axis=1).tolist() == repaired


def test_the_only_change_in_plain_english_needs_stronger_evidence():
    keys = np.array("we need a covert plan  plz come by d road  kal".split(), object)
    changed = np.isin(keys, ["covert", "plz", "d", "kal"])
    kinds, shapes = np.where(changed, Kind.REPAIR, Kind.KEEP), np.array(list(map(shape_of, keys)))
    assert keys[doubtful_loners(keys, kinds, np.full(11, 0.7), shapes, [0, 5, 10, 11])].tolist() == ["covert"]
    assert not doubtful_loners(keys, kinds, np.full(11, 0.95), shapes, [0, 5, 10, 11]).size


@pytest.fixture(scope="module")
def table():
    return ReadingTable(ModelFolder.open("fast"))


def test_every_form_can_be_kept_and_its_readings_do_not_depend_on_the_others(table):
    random = Random(0)
    keys = ["".join(random.choices("aaeiouhkmnrstl-2", k=random.randint(1, 12))) for _ in range(300)]
    together = table.options(keys)
    assert (together.kinds[:, 0] == Kind.KEEP).all() and np.isfinite(together.priors[:, 0]).all()
    for index in range(0, len(keys), 5):
        alone = table.options([keys[index]])
        assert alone.words[0].tolist() == together.words[index].tolist()
        assert alone.priors[0].tolist() == together.priors[index].tolist()
