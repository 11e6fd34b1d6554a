from itertools import combinations
from xml.etree import ElementTree

from fakes import FakeStage
from hypothesis import given, settings
from hypothesis import strategies as st

from khichdi import Doc, Pipeline, Sentence, Token
from khichdi.formats import html
from khichdi.formats.html.tree import _levels

NLP = Pipeline([FakeStage()])


def drawn(sentence, name):
    """The picture's elements of one class."""
    picture = ElementTree.fromstring(html.picture(sentence))
    return [element for element in picture.iter() if name in element.get("class", "").split()]


def test_a_tree_shows_each_word_with_its_language_norm_and_arc():
    [sentence] = NLP("kal ws <b> &").sentences
    assert [e.text for e in drawn(sentence, "k-form")] == [token.form for token in sentence.tokens]
    assert [e.text for e in drawn(sentence, "k-norm")][:2] == ["कल", "was"]
    assert [e.text for e in drawn(sentence, "k-rel")] == [token.deprel for token in sentence.tokens]
    assert len(drawn(sentence, "k-arc")) == len(sentence.tokens)
    assert len(drawn(sentence, "k-hi")) == 1


def test_only_doubtful_decisions_are_marked():
    assert drawn(NLP("kal match").sentences[0], "k-doubt") == []
    marked = [e.get("class").split()[0] for e in drawn(NLP("kal relax").sentences[0], "k-doubt")]
    assert marked == ["k-arc", "k-tip", "k-rel", "k-chip", "k-norm", "k-upos"]


def test_unanalysed_tokens_are_drawn_without_arcs():
    [sentence] = Doc.from_words([["kal", "chalo"]]).sentences
    assert (len(drawn(sentence, "k-form")), drawn(sentence, "k-arc")) == (2, [])


def test_a_giant_token_is_cut_short_in_the_tree_alone():
    doc = NLP("a" * 100_000)
    assert [e.text for e in drawn(doc.sentences[0], "k-form")] == ["a" * 31 + "…"]
    assert doc.text in html.fragment(doc)


def test_labels_from_a_users_file_stay_text():
    sentence = Sentence([Token("a", 0, 1, '"><i>', "<i>", "<i>", 0, "<i>")])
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
    levels = _levels([Token("w", 0, 1, head=head) for head in heads])
    arcs = [
        (set(range(*sorted((head, n)))), levels[n - 1])
        for n, head in enumerate(heads, 1)
        if head not in (0, n)
    ]
    for (gaps, level), (other_gaps, other_level) in combinations(arcs, 2):
        assert not gaps & other_gaps or level != other_level
        assert not gaps < other_gaps or level < other_level
