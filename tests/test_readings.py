"""Learning a Roman form's Hindi readings from its contexts."""

from itertools import product

import pytest

from khichdi.normalize.ngram import estimate
from khichdi.training.data.vocabulary import Vocabulary
from khichdi.training.spelling.contexts import Contexts, SoundAlikes

OWNERS = {"ghar": "घर", "dost": "दोस्त", "barish": "बारिश", "garmi": "गर्मी", "chai": "चाय"}
ENDS = {"gaya": "गया", "ruka": "रुका", "bola": "बोला", "hua": "हुआ"}
READ_AS = OWNERS | ENDS | {"ki": "की", "se": "से", "ghanta": "घंटा", "raha": "रहा"}
VOCABULARY = Vocabulary(dict.fromkeys([*READ_AS.values(), "वजह", "बजा"], 10), {}, {}, [])
PAIRS = list(product(OWNERS, ENDS))


def contexts(lines):
    hindi = [[OWNERS[owner], "की", "वजह", "से", ENDS[end]] for owner, end in PAIRS]
    hindi += [[OWNERS[owner], "घंटा", "बजा", "रहा", ENDS[end]] for owner, end in PAIRS]
    return Contexts(lines, READ_AS, VOCABULARY, estimate(hindi, min_lines=1))


@pytest.mark.parametrize(
    ("around", "word", "other"), [("ki waja se", "वजह", "बजा"), ("ghanta waja raha", "बजा", "वजह")]
)
def test_contexts_overturn_the_letters(around, word, other):
    lines = [[owner, *around.split(), end] for owner, end in PAIRS]
    readings = contexts(lines).reweigh("waja", {other: 0.7, word: 0.3})
    assert next(iter(readings)) == word
    assert sum(readings.values()) == pytest.approx(1)


def test_a_form_with_no_hindi_beside_it_keeps_its_readings():
    prior = {"बजा": 0.7, "वजह": 0.3}
    assert contexts([["the", "waja", "is"], ["ki"], ["waja"], ["se"]]).reweigh("waja", prior) == prior


def test_sound_alikes_share_a_forms_consonants():
    sound_alikes = SoundAlikes(VOCABULARY)
    assert list(sound_alikes("waja")) == ["वजह"]
    assert sound_alikes("wajah")["वजह"] > sound_alikes("waja")["वजह"]
    assert not sound_alikes("kitab")
