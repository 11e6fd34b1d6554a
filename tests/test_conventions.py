import random

import pytest

from khichdi.doc import Token
from khichdi.grammar.auxiliaries import auxiliary_lemma
from khichdi.grammar.conventions import standard
from khichdi.grammar.rules import UPOS


def sentence(text):
    """Words written as form/UPOS/head/relation."""
    rows = [word.split("/") for word in text.split()]
    return [
        Token(form, lang="en" if form.isascii() else "hi", upos=upos, head=int(head), deprel=deprel)
        for form, upos, head, deprel in rows
    ]


@pytest.mark.parametrize(
    ("treebank", "ours"),
    [
        ("कल/NOUN/2/nmod आना/VERB/0/root", "कल/NOUN/2/obl आना/VERB/0/root"),
        ("मुझसे/PRON/2/nmod बड़ा/ADJ/0/root", "मुझसे/PRON/2/obl बड़ा/ADJ/0/root"),
        ("मेरा/PRON/2/obl घर/NOUN/3/obj देखो/VERB/0/root", "मेरा/PRON/2/nmod घर/NOUN/3/obj देखो/VERB/0/root"),
        ("कर/VERB/0/root दिया/AUX/1/aux है/AUX/1/aux", "कर/VERB/0/root दिया/VERB/1/compound है/AUX/1/aux"),
        ("जाने/VERB/0/root वाला/AUX/1/aux", "जाने/VERB/0/root वाला/SCONJ/1/mark"),
        ("अच्छा/ADJ/0/root हुआ/AUX/1/cop", "अच्छा/ADJ/0/root हुआ/AUX/1/aux"),
        ("ठीक/ADJ/0/root न/PART/3/advmod है/AUX/1/cop", "ठीक/ADJ/0/root न/PART/1/advmod है/AUX/1/cop"),
        ("क्यों/PRON/2/advmod गए/VERB/0/root", "क्यों/ADV/2/advmod गए/VERB/0/root"),
        (
            "go/VERB/0/root home/NOUN/1/advmod :D/SYM/1/punct",
            "go/VERB/0/root home/NOUN/1/obl :D/SYM/1/discourse",
        ),
    ],
)
def test_treebank_conventions_become_ours(treebank, ours):
    assert standard(sentence(treebank)) == sentence(ours)


def test_a_hindi_word_with_no_devanagari_norm_stays_an_auxiliary():
    tokens = [
        Token("gaya", upos="VERB", head=0, deprel="root"),
        Token("hai", 0, 0, "hi", "hai", "AUX", 1, "aux"),
    ]
    assert standard(tokens) == tokens


def test_standard_is_idempotent_and_leaves_unknown_values_unknown():
    rng = random.Random(1)
    relations = "nmod obl aux cop advmod punct case det nsubj obj mark conj obl:tmod aux:pass".split()

    def maybe(value):
        return value if rng.random() < 0.85 else None

    for _ in range(1500):
        tokens = [
            Token(
                rng.choice(["है", "दिया", "वाला", "हुआ", "is", "go"]),
                lang=maybe(rng.choice(["hi", "en", "ne"])),
                upos=maybe(rng.choice([*sorted(UPOS), "AUX", "NOUN"])),
                head=maybe(rng.randint(1, i) if i else 0),
                deprel=maybe(rng.choice(relations) if i else "root"),
            )
            for i in range(rng.randint(1, 7))
        ]
        once = standard(tokens)
        assert standard(once) == once
        assert [[v is None for v in t] for t in once] == [[v is None for v in t] for t in tokens]


@pytest.mark.parametrize(
    ("lang", "pairs"),
    [
        ("hi", "हूं=है होगा=है थीं=था गयी=जाना जायेंगे=जाना पडेगा=पड़ना सकूँगी=सकना चाहिये=चाहिए हुए=होना के=करना"),
        ("en", "Is=be don't=do isnt=be won’t=will ca=can I'm=be should've=should you'll=will 'd=would"),
    ],
)
def test_auxiliaries_have_the_validators_lemmas(lang, pairs):
    expected = dict(pair.split("=") for pair in pairs.split())
    assert {form: auxiliary_lemma(form, lang) for form in expected} == expected
    assert [auxiliary_lemma(form, lang) for form in ("दिया", "gonna", "want", "")] == [None] * 4
