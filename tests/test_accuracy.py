"""A floor under the shipped model's tags and trees, since a valid tree may still be senseless."""

from itertools import chain
from pathlib import Path

import pytest
from fakes import is_tree

import khichdi
from khichdi import Doc, Token
from khichdi.grammar.conventions import standard

# Far enough under a good model's scores to allow for retraining, and far above a broken one's.
UPOS_FLOOR, LAS_FLOOR = 90, 85


def read_token(word):
    form, upos, head, deprel = word.split("/")
    return Token(form, upos=upos, head=int(head), deprel=deprel)


LINES = Path(__file__).with_name("trees.txt").read_text("utf-8").splitlines()[1:]
TREES = [list(map(read_token, line.split())) for line in LINES]


def test_the_gold_sentences_are_trees():
    assert len(TREES) == 30 and all(map(is_tree, TREES))


@pytest.mark.parametrize(("conventions", "to_standard"), [("ud", list), ("treebank", standard)])
def test_the_shipped_model_tags_and_parses_everyday_sentences(conventions, to_standard):
    words = Doc.from_words([[token.form for token in tree] for tree in TREES])
    [doc] = khichdi.load(conventions=conventions).annotate([words])
    parsed = [to_standard(list(sentence.tokens)) for sentence in doc.sentences]
    pairs = list(zip(chain(*TREES), chain(*parsed), strict=True))
    upos = 100 * sum(gold.upos == found.upos for gold, found in pairs) / len(pairs)
    las = (
        100
        * sum((gold.head, gold.deprel) == (found.head, found.deprel) for gold, found in pairs)
        / len(pairs)
    )
    assert upos >= UPOS_FLOOR and las >= LAS_FLOOR, f"UPOS {upos:.1f}, LAS {las:.1f}"
