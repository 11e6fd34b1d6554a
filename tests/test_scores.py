import io
import random
from itertools import product

import numpy as np
import pytest
from udtools.udeval import evaluate, load_conllu

from khichdi import Confidence, Doc, InputError, Sentence
from khichdi.formats.conllu import to_conllu
from khichdi.metrics.scores import score
from khichdi.metrics.significance import intervals, paired_test


def doc(*rows):
    """Each row is: form lang norm upos head deprel."""
    cells = [row.split() for row in rows]
    plain = Doc.from_words([[row[0] for row in cells]])
    tokens = [
        token._replace(lang=lang, norm=norm, upos=upos, head=int(head), deprel=deprel)
        for token, (_, lang, norm, upos, head, deprel) in zip(plain.tokens, cells, strict=True)
    ]
    return Doc(plain.text, [Sentence(tokens)])


GOLD = doc(
    "zara hi \u095bरा ADV 4 advmod",
    "ur en your PRON 3 nmod:poss",
    "pen en pen NOUN 4 obj",
    "do hi दो VERB 0 root",
)
SYSTEM = doc(
    "zara hi ज\u093cरा ADV 3 advmod", "ur en ur PRON 3 nmod", "pen en pen NOUN 4 obj", "do en do AUX 0 root"
)


def test_a_worked_example():
    scores = score([GOLD], [SYSTEM])
    expected = {
        "lang": 75,
        "lang:hi": 200 / 3,
        "lang:en": 80,
        "norm:hi": 50,
        "norm:en": 50,
        "norm:en-noisy": 0,
    }
    expected |= {"upos": 75, "uas": 75, "las": 50, "las-ud": 75, "deprel:obj": 100, "deprel:nmod": 0}
    expected |= {"switch:lang": 50, "switch:uas": 100, "switch:las": 50, "mixed-arc:las": 100}
    assert {name: scores[name] for name in expected} == pytest.approx(expected)
    # They agree on 3 in 4; by chance they would on (2 * 1 + 2 * 3) in 16.
    assert scores.kappa()["lang"] == pytest.approx(0.5)


def test_calibration():
    tokens = [
        token._replace(confidence=Confidence(lang=sure))
        for token, sure in zip(SYSTEM.tokens, [1, 0.9, 0.6, 0.6], strict=True)
    ]
    errors = score([GOLD], [Doc(SYSTEM.text, [Sentence(tokens)])]).calibration_error()
    assert errors == pytest.approx({"lang": (0.1 + 0.2) / 4})


def test_missing_values_are_not_scored():
    assert set(score([GOLD], [Doc.from_words([["zara", "ur", "pen", "do"]])])) == {"tokens", "sentences"}
    partial = Doc(GOLD.text, [Sentence([*GOLD.tokens[:3], GOLD.tokens[3]._replace(upos=None)])])
    assert score([partial], [SYSTEM])["upos"] == 100


def test_different_texts_are_refused():
    with pytest.raises(InputError, match="gold sentence 2"):
        score([GOLD, GOLD], [SYSTEM])


def random_analysis(rng, text):
    sentences, forms = [], [""]
    for i, character in enumerate(text, 1):
        forms[-1] += character
        if i == len(text) or (i % 12 == 0 and rng.random() < 0.8):
            sentences.append(forms)
            forms = [""]
        elif (i % 2 == 0) == (rng.random() < 0.95):
            forms.append("")
    return [
        doc(
            *(
                f"{form} en {form} {rng.choice(['X', 'VERB'])} {i and rng.randint(max(i - 1, 1), i)} "
                + (rng.choice(["obj", "nmod", "nmod:poss"]) if i else "root")
                for i, form in enumerate(forms)
            )
        )
        for forms in sentences
    ]


@pytest.mark.parametrize("seed", range(5))
def test_scores_equal_the_official_scorers(seed):
    rng = random.Random(seed)
    text = "".join(rng.choices("abcकख", k=600))
    sides = [random_analysis(rng, text) for _ in range(2)]
    official = evaluate(
        *(load_conllu(io.StringIO("".join(map(to_conllu, side))), "file", {}) for side in sides)
    )
    scores = score(*sides)
    for ours, theirs in {
        "tokens": "Words",
        "sentences": "Sentences",
        "upos": "UPOS",
        "uas": "UAS",
        "las-ud": "LAS",
    }.items():
        assert 0 < scores[ours] < 100
        assert scores[ours] == pytest.approx(100 * official[theirs].f1)


def counts(correct, size=1):
    return np.array([[right, size, size] for right in correct])


def test_the_interval_is_the_binomials():
    [interval] = intervals([counts([1] * 800 + [0] * 200)])
    margin = 196 * (0.8 * 0.2 / 1000) ** 0.5
    assert interval == pytest.approx((80 - margin, 80 + margin), abs=0.25)


def test_the_p_value_is_that_of_enumeration():
    first, second = [5, 4, 5, 3, 5, 2, 4, 4], [3, 4, 2, 4, 4, 1, 3, 5]
    gaps = np.subtract(first, second)
    exact = np.mean([abs(gaps @ signs) >= gaps.sum() for signs in product([1, -1], repeat=len(gaps))])
    result = paired_test(counts(first, 5), counts(second, 5))
    assert result.gain == pytest.approx(15) and result.p == pytest.approx(exact, abs=0.015)
    assert paired_test(counts(first, 5), counts(first, 5)) == (0, 0, 0, 1)
