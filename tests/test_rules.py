"""Decoding under UD's rules, with made-up scores. UD's own validator is the oracle."""

import random
from itertools import accumulate, pairwise

import numpy as np
import pytest
from fakes import is_tree
from udtools import Validator
from udtools.incident import Error

import khichdi
from khichdi.doc import Doc, Token
from khichdi.formats.conllu import to_conllu
from khichdi.grammar.auxiliaries import auxiliary_lemma
from khichdi.grammar.conventions import standard
from khichdi.grammar.rules import UPOS
from khichdi.stage import Batch
from khichdi.stages.decisions import Decisions
from khichdi.stages.syntax import analyse_syntax

TAGS = sorted(UPOS)
RELATIONS = (
    "acl acl:relcl advcl advmod amod appos aux case cc ccomp clf compound conj cop csubj dep det discourse "
    "expl fixed flat goeswith iobj mark nmod nsubj nummod obj obl parataxis punct vocative xcomp"
).split()
SYNTAX = ("upos", "head", "deprel")
WORDS = "है गया हुआ दिया वाला घर is will gonna Asha .".split()


def log_softmax(logits):
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return (shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))).astype(np.float32)


class Opinion:
    """Logits for one sentence: tags [n, tags], arcs [n, n] and relations [n, n, relations]."""

    def __init__(self, words, tags, arcs, relations):
        self.words, self.tags, self.arcs, self.relations = words, tags, arcs, relations

    @classmethod
    def at_random(cls, seed):
        rng = np.random.default_rng(seed)
        n = int(rng.integers(1, 13))
        tags, relations = 3 * rng.normal(size=(n, len(TAGS))), 3 * rng.normal(size=(n, n, len(RELATIONS)))
        marks = rng.random(n) < 0.3
        tags[marks, TAGS.index("PUNCT")] += 15
        relations[marks, :, RELATIONS.index("punct")] += 15
        relations[:, :, [RELATIONS.index(r) for r in ("nsubj", "obj", "obl", "aux", "cop", "fixed")]] += 2
        return cls([str(word) for word in rng.choice(WORDS, n)], tags, 3 * rng.normal(size=(n, n)), relations)

    @classmethod
    def of(cls, text):
        """Words written as form/tags/heads/relations. Each lists its first choice, and then close ones."""
        rows = [word.split("/") for word in text.split()]
        n = len(rows)
        tags, arcs, relations = np.zeros((n, len(TAGS))), np.zeros((n, n)), np.zeros((n, n, len(RELATIONS)))
        for i, (_, own_tags, heads, own_relations) in enumerate(rows):
            for rank, tag in enumerate(own_tags.split(",")):
                tags[i, TAGS.index(tag)] = 10 - rank
            for rank, head in enumerate(map(int, heads.split(","))):
                arcs[i, head - 1 if head else i] = 10 - rank
            for rank, relation in enumerate(own_relations.split(",")):
                if relation != "root":
                    relations[i, :, RELATIONS.index(relation)] = 10 - rank
        return cls([row[0] for row in rows], tags, arcs, relations)


class Scores:
    def __init__(self, opinions, bounds):
        self._opinions, self._bounds = opinions, bounds
        self.upos = log_softmax(np.concatenate([opinion.tags for opinion in opinions]))

    def tag(self, field):
        return getattr(self, field)

    def arcs(self):
        for opinion, span in reversed(list(zip(self._opinions, pairwise(self._bounds), strict=True))):
            yield np.arange(*span)[None], log_softmax(opinion.arcs)[None]

    def relations(self, words, heads):
        sentences = np.searchsorted(self._bounds, words, side="right") - 1
        return np.float32(
            [
                self._opinions[s].relations[word - self._bounds[s], head - self._bounds[s]]
                for s, word, head in zip(sentences, words, heads, strict=True)
            ]
        )


def language(word):
    return {"Asha": "ne", ".": "univ"}.get(word, "en" if word.isascii() else "hi")


def decode(opinions, conventions="ud", wanted=SYNTAX, tags=TAGS, **kept):
    forms = [word for opinion in opinions for word in opinion.words]
    bounds = [0, *accumulate(len(opinion.words) for opinion in opinions)]
    batch = Batch(forms, bounds, {"norm": forms, "lang": list(map(language, forms)), **kept})
    decisions = Decisions({"upos": tags, "deprel": RELATIONS}, {})
    analyse_syntax(batch, frozenset(wanted), Scores(opinions, bounds), decisions, conventions)
    return batch


def sentences(batch):
    rows = zip(*batch.columns.values(), strict=True)
    tokens = [
        Token(form, **dict(zip(batch.columns, row, strict=True)))
        for form, row in zip(batch.forms, rows, strict=True)
    ]
    return [tokens[start:end] for start, end in pairwise(batch.bounds)]


def written(batch):
    return " ".join(f"{t.form}/{t.upos}/{t.head}/{t.deprel}" for t in sentences(batch)[0])


@pytest.fixture(scope="module")
def faults():
    validator = Validator(lang="qhe", level=5, output=None)

    def faults_of(tokens):
        doc = Doc.from_words([[token.form for token in tokens]])
        doc.sentences[0].tokens[:] = [
            token._replace(start=placed.start, end=placed.end, feats=None, entity=None)._replace(
                lemma=auxiliary_lemma(token.norm, token.lang) or token.norm.split()[0]
            )
            for token, placed in zip(tokens, doc.tokens, strict=True)
        ]
        state = validator.validate_sentence(to_conllu(doc, 1).splitlines())
        return [incident.testid for incident in state.error_tracker if isinstance(incident, Error)]

    return faults_of


@pytest.fixture(scope="module")
def opinions():
    return [Opinion.at_random(seed) for seed in range(300)]


def test_any_scores_give_valid_standard_trees(opinions, faults):
    assert sum(bool(faults(tokens)) for tokens in sentences(decode(opinions[:50], "treebank"))) > 35
    for tokens in sentences(decode(opinions)):
        assert is_tree(tokens)
        assert faults(tokens) == []
        assert standard(tokens) == tokens


def test_an_answer_depends_on_neither_its_batch_nor_the_wanted_fields(opinions):
    together = decode(opinions[:60])
    alone = [decode([opinion]) for opinion in opinions[:60]]
    for field in SYNTAX:
        assert together.columns[field] == [value for batch in alone for value in batch.columns[field]]
        assert together.confidence[field] == [value for batch in alone for value in batch.confidence[field]]
        assert decode(opinions[:60], wanted=[field]).columns[field] == together.columns[field]
    assert "head" not in decode(opinions[:3], wanted=["upos"]).columns


@pytest.mark.parametrize(
    ("opinion", "expected"),
    [
        (  # the less certain subject gives way
            "घर/NOUN/3/nsubj,obj Asha/PROPN/3/nsubj गया/VERB/0/root",
            "घर/NOUN/3/obj Asha/PROPN/3/nsubj गया/VERB/0/root",
        ),
        ("the/NOUN,DET/2/det घर/NOUN/0/root", "the/DET/2/det घर/NOUN/0/root"),
        ("the/NOUN/2/det,compound घर/NOUN/0/root", "the/NOUN/2/compound घर/NOUN/0/root"),
        (  # a function word loses its dependent...
            "घर/NOUN/2,3/obj will/AUX/3/aux go/VERB/0/root",
            "घर/NOUN/3/obj will/AUX/3/aux go/VERB/0/root",
        ),
        (  # ...or is no function word
            "Asha/PROPN/2/nsubj is/AUX/3/aux,ccomp go/VERB/0/root",
            "Asha/PROPN/2/nsubj is/AUX/3/ccomp go/VERB/0/root",
        ),
        ("घर/NOUN/2/nmod गया/VERB/0/root", "घर/NOUN/2/obl गया/VERB/0/root"),
        ("कर/VERB/0/root दिया/AUX/1/aux", "कर/VERB/0/root दिया/VERB/1/compound"),
        ("gonna/AUX,VERB/2/aux,advcl go/VERB/0/root", "gonna/VERB/2/advcl go/VERB/0/root"),
        ("घर/NOUN/2/conj,obj गया/VERB/0/root", "घर/NOUN/2/obj गया/VERB/0/root"),
        (
            "घर/NOUN/2/obj गया/VERB/0/root ./PUNCT/1,2/punct",
            "घर/NOUN/2/obj गया/VERB/0/root ./PUNCT/2/punct",
        ),
    ],
)
def test_the_cheapest_repair_is_chosen(opinion, expected):
    assert written(decode([Opinion.of(opinion)])) == expected


def test_treebank_conventions_are_the_networks_own_choices():
    text = "घर/NOUN/3/nsubj घर/NOUN/3/nsubj गया/VERB/0/root दिया/AUX/3/aux घर/NOUN/3/nmod"
    assert written(decode([Opinion.of(text)], "treebank")) == text


@pytest.mark.parametrize("conventions", ["ud", "treebank"])
def test_a_relations_confidence_is_its_probability(conventions):
    batch = decode([Opinion.of("घर/NOUN/2/obj,nsubj गया/VERB/0/root")], conventions)
    assert batch.confidence["deprel"] == pytest.approx([1 / (1 + np.exp(-1)), 1], abs=0.002)


@pytest.mark.parametrize("fields", [["upos"], ["head"], ["deprel"], ["head", "deprel"], SYNTAX])
def test_kept_values_stay_and_the_rest_fits_them(faults, fields):
    rng = random.Random(0)
    others = [Opinion.at_random(seed) for seed in range(1000, 1120)]
    rivals = [Opinion(o.words, o.tags[::-1], o.arcs.T, o.relations[::-1]) for o in others]
    valid = decode(others).columns
    kept = {field: [value if rng.random() < 0.5 else None for value in valid[field]] for field in fields}
    batch = decode(rivals, **kept)
    for field in fields:
        assert all(
            given in (None, value) for given, value in zip(kept[field], batch.columns[field], strict=True)
        )
    assert all(map(is_tree, sentences(batch)))
    invalid = [found for tokens in sentences(batch) if (found := faults(tokens))]
    # No word moves for the sake of a mark whose head is kept.
    crossings = {"punct-is-nonproj", "punct-causes-nonproj"}
    if "head" in fields:
        assert sum(not crossings.issuperset(found) for found in invalid) <= 0.03 * len(rivals)
    else:
        assert invalid == []


def test_the_tree_fits_kept_tags():
    opinion = Opinion.of("घर/NOUN/2,0/obj गया/VERB/0,1/root दिया/VERB/2,1/aux")
    batch = decode([opinion], upos=[None, "PUNCT", "AUX"])
    assert written(batch) == "घर/NOUN/0/root गया/PUNCT/1/punct दिया/AUX/1/aux"


def test_kept_values_may_break_the_rules_and_need_not_be_the_models_labels():
    opinion = Opinion.of("घर/NOUN/4/nsubj घर/NOUN/4/nsubj,obj घर/NOUN/4/obl गया/VERB/0/root")
    batch = decode([opinion], upos=["NN", None, "PUNCT", None], deprel=["nsubj:pass", None, "nmod", None])
    assert written(batch) == "घर/NN/4/nsubj:pass घर/NOUN/4/obj घर/PUNCT/4/nmod गया/VERB/0/root"


def test_a_model_with_no_tags_still_has_one_subject():
    opinion = Opinion.of("घर/NOUN/3/nsubj,obj Asha/PROPN/3/nsubj गया/VERB/0/root")
    batch = decode([opinion], wanted=["head", "deprel"], tags=[])
    assert batch.columns["deprel"] == ["obj", "nsubj", "root"]


def test_the_shipped_model_gives_valid_trees(faults):
    posts = [
        "maine usko usko bola tha ki, yaar... tu kal mat aa!! :) (par wo aa gaya)",
        '"bhai ye ye kya hai ?" - pls reply kar do , i i am waiting @asha #late',
        "!!! ... ???",
    ]
    docs = khichdi.load(conventions="ud").pipe(posts)
    assert [fault for doc in docs for sentence in doc.sentences for fault in faults(sentence.tokens)] == []
