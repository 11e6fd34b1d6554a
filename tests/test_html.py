import re
from itertools import combinations
from xml.etree import ElementTree

import pytest
from fakes import FakeStage
from hypothesis import given, settings
from hypothesis import strategies as st

from khichdi import Confidence, Doc, Pipeline, Sentence, Token
from khichdi.fields import ENTITY_TYPES, FIELDS
from khichdi.formats import html
from khichdi.formats.html import drawing, glossary
from khichdi.formats.html.layout import levels as arc_levels
from khichdi.languages import TAGS

NLP = Pipeline([FakeStage()])


def drawn(sentence, name):
    """The picture's elements of one class."""
    picture = ElementTree.fromstring(html.picture(sentence))
    return [element for element in picture.iter() if name in element.get("class", "").split()]


def test_a_tree_shows_each_word_with_its_language_norm_and_arc():
    [sentence] = NLP("kal ws <b> &").sentences
    assert [e.text for e in drawn(sentence, "k-form")] == [token.form for token in sentence.tokens]
    assert [e.text for e in drawn(sentence, "k-norm")][:2] == ["कल", "was"]
    assert [e.text for e in drawn(sentence, "k-deprel")] == [token.deprel for token in sentence.tokens]
    assert len(drawn(sentence, "k-arc")) == len(sentence.tokens)
    assert [e.text for e in drawn(sentence, "k-lang")][:2] == ["Hindi", "English"]
    assert [e.text for e in drawn(sentence, "k-lemma")] == ["lemma: be"]


@pytest.mark.parametrize("field", sorted(FIELDS - {"feats"}))
def test_only_doubtful_decisions_are_marked(field):
    def marks(confidence):
        token = Token(
            "a", 0, 1, "ne", "b", "X", 0, "root", "c", "", "B-PER", Confidence(**{field: confidence})
        )
        doc = Doc("a", [Sentence([token])])
        assert html.picture(*doc.sentences).count("stroke-dasharray") == (confidence < 0.7)
        return re.findall(r'class="k-(\w+)[^"]* k-doubt"', html.fragment(doc))

    assert marks(0.7) == []
    assert marks(0.699) == [{"lang": "form", "head": "arc"}.get(field, field)]


def test_every_output_and_tag_has_plain_words():
    assert set(glossary.TITLES) == FIELDS
    assert set(glossary.LANGUAGE_NOTES) == set(TAGS) <= set(glossary.LANGUAGES)
    assert set(glossary.ENTITIES) == set(ENTITY_TYPES)
    assert glossary.in_words("deprel", "nsubj:pass") == "subject (nsubj:pass)"
    assert glossary.in_words("upos", "MINE") == "MINE"


def test_a_long_picture_wraps_and_loses_no_word():
    [sentence] = NLP("yaar kal ka match " * 30).sentences
    assert int(ElementTree.fromstring(html.picture(sentence)).get("width")) <= drawing.LINE_WIDTH + 24
    assert [e.text for e in drawn(sentence, "k-form")] == [token.form for token in sentence.tokens]
    assert html.picture(sentence).count("l-3.5 -7h7z") == len(sentence.tokens)  # arrow tips


def test_a_picture_is_valid_xml_whatever_the_text():
    forms = [e.text for e in drawn(Doc.from_words([["a\x00", "\x1b", "\ud83d"]]).sentences[0], "k-form")]
    assert forms == ["a\ufffd", "\ufffd", "\ufffd"]
    assert ElementTree.fromstring(html.picture()).tag.endswith("svg")


def test_unanalysed_tokens_are_drawn_without_arcs():
    [sentence] = Doc.from_words([["kal", "chalo"]]).sentences
    assert (len(drawn(sentence, "k-form")), drawn(sentence, "k-arc")) == (2, [])


def test_a_giant_token_is_cut_short_in_the_tree_alone():
    doc = NLP("a" * 100_000)
    assert [e.text for e in drawn(doc.sentences[0], "k-form")] == ["a" * 31 + "…"]
    assert doc.text in html.fragment(doc)


def test_labels_from_a_users_file_stay_text():
    sentence = Sentence([Token("a", 0, 1, '"><i>', "<i>", "<i>", 0, "<i>", "<i>x", "<i>", "B-<i>")])
    assert "<i>" not in html.picture(sentence)
    assert "<i>" not in html.fragment(Doc("a", [sentence], {"<i>": "<i>"}))


def test_the_page_streams():
    docs = iter([NLP("kal"), NLP("ghar")])
    parts = html.page(docs)
    next(parts)
    assert "कल" in next(parts)
    assert next(docs).text == "ghar"


@settings(max_examples=100)
@given(st.lists(st.integers(0, 9), min_size=9, max_size=9))
def test_arcs_that_overlap_are_at_different_heights(heads):
    levels = arc_levels([Token("w", 0, 1, head=head) for head in heads])
    arcs = [
        (set(range(*sorted((head, n)))), levels[n - 1])
        for n, head in enumerate(heads, 1)
        if head not in (0, n)
    ]
    for (gaps, level), (other_gaps, other_level) in combinations(arcs, 2):
        assert not gaps & other_gaps or level != other_level
        assert not gaps < other_gaps or level < other_level
