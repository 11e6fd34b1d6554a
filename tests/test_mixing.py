import pickle
import statistics
from itertools import groupby, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from khichdi.doc import Doc, Sentence, Token
from khichdi.metrics.mixing import Mixing, PostMixing, minority_share, mixing_ratio, switch_points


def post(*sentences):
    """A Doc from sentences of `lang` or `lang/upos/deprel` items."""

    def token(item):
        lang, upos, deprel = [*item.split("/"), None, None][:3]
        return Token("w", 0, 1, lang=lang, upos=upos, deprel=deprel)

    return Doc("w", [Sentence([token(item) for item in sentence.split()]) for sentence in sentences])


# Without the name and the punctuation: hi hi hi | en | hi hi | en en. That is 5 Hindi and 3 English
# words, in spans of 3, 1, 2 and 2, with a switch in 3 of the 7 gaps.
WORKED = post("hi hi ne hi en hi hi univ", "en en")


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        ("mixing_ratio", 5 / 8),
        ("cmi", 100 * (1 - 5 / (10 - 2))),
        ("m_index", (1 - (25 + 9) / 64) / ((25 + 9) / 64)),
        ("i_index", 3 / 7),
        ("burstiness", (0.5**0.5 - 2) / (0.5**0.5 + 2)),
        ("mean_span", 2),
    ],
)
def test_each_measure_on_a_worked_example(measure, expected):
    assert PostMixing.of(WORKED).to_dict()[measure] == pytest.approx(expected)
    assert Mixing.of([WORKED]).to_dict()[measure] == pytest.approx(expected)


def test_spans_switches_and_matrix_language():
    measures = PostMixing.of(WORKED)
    assert measures.span_lengths == {"hi": {2: 1, 3: 1}, "en": {1: 1, 2: 1}}
    assert measures.matrix_language == "hi"
    assert switch_points([token.lang for token in WORKED.tokens]) == [4, 5, 8]
    assert mixing_ratio(WORKED) == 5 / 8


def test_strict_alternation_is_the_extreme_of_each_measure():
    m = PostMixing.of(post("hi en hi en"))
    assert (m.cmi, m.m_index, m.i_index, m.burstiness, m.matrix_language) == (50, 1, 1, -1, None)


def test_a_post_in_one_language():
    m = PostMixing.of(post("en en univ"))
    assert (m.mixing_ratio, m.cmi, m.m_index, m.i_index, m.burstiness) == (0, 0, 0, 0, None)
    assert m.matrix_language == "en"


@pytest.mark.parametrize("doc", [post(), post("univ ne acro")])
def test_a_post_with_no_words_has_no_measures(doc):
    m = PostMixing.of(doc)
    assert (m.mixing_ratio, m.m_index, m.i_index, m.burstiness, m.mean_span) == (None,) * 5
    assert (m.cmi, minority_share(doc), mixing_ratio(doc)) == (0, 0, None)


@pytest.mark.parametrize("tags", ["hi " * 3 + "en " * 7, "hi " * 21 + "en " * 9])
def test_thirty_to_seventy_is_exact_either_way_round(tags):
    assert minority_share(post(tags)) == 0.3


def test_a_corpus_averages_ratio_and_cmi_by_post_and_pools_the_rest():
    corpus = Mixing.of([post("hi hi hi en"), post("hi hi"), post("univ")])
    assert corpus.mixing_ratio == (3 / 4 + 1) / 2
    assert (corpus.cmi, corpus.cmi_mixed) == (25 / 3, 25)
    assert corpus.m_index == pytest.approx((1 - 26 / 36) / (26 / 36))
    assert corpus.i_index == 1 / 4  # the end of one post and the start of the next make no switch
    assert corpus.span_lengths == {"hi": {2: 1, 3: 1}, "en": {1: 1}}
    assert corpus.to_dict()["posts_by_matrix_language"] == {"hi": 2, "en": 0, "neither": 1}
    assert corpus.ratio_histogram == [0, 0, 0, 0, 0, 0, 0, 1, 0, 1]


def test_switches_fall_on_the_first_word_of_the_new_language():
    corpus = Mixing.of([post("hi/NOUN/nsubj en/NOUN/obj en/NOUN/nmod univ/PUNCT/punct hi/VERB/root")])
    assert corpus.switches_by_upos == {
        "NOUN": {"switches": 1, "words": 2, "rate": 0.5},
        "VERB": {"switches": 1, "words": 1, "rate": 1},
    }
    by_deprel = {label: row["switches"] for label, row in corpus.switches_by_deprel.items()}
    assert by_deprel == {"obj": 1, "root": 1, "nmod": 0}


def tree(*words):
    """A Doc of one sentence, from `form/lang/head/deprel` items."""
    items = [word.split("/") for word in words]
    tokens = [Token(form, lang=lang, head=int(head), deprel=deprel) for form, lang, head, deprel in items]
    return Doc("", [Sentence(tokens)])


TREES = [
    tree("Asha/ne/4/nsubj", "bill/en/4/obj", "pay/en/4/compound", "karo/hi/0/root", "now/en/4/advmod"),
    tree("kaam/hi/2/obj", "karo/hi/0/root"),
    tree("bring/en/0/root", "chai/hi/1/obj"),
]


def test_switches_by_direction_are_out_of_the_words_that_another_follows():
    from_hindi, from_english = Mixing.of(TREES).switches_by_direction
    assert from_hindi == {
        "from": "hi",
        "to": "en",
        "switches": 1,
        "words": 2,
        "rate": 0.5,
        "examples": [{"before": "karo", "after": "now", "post": 1}],
    }
    assert (from_english["switches"], from_english["words"]) == (2, 3)
    assert [example["post"] for example in from_english["examples"]] == [1, 3]


def test_arcs_across_languages_are_out_of_the_arcs_between_words():
    arcs = Mixing.of(TREES).arcs_across_languages
    assert {relation: (row["across"], row["arcs"]) for relation, row in arcs.items()} == {
        "obj": (2, 3),
        "advmod": (1, 1),
        "compound": (1, 1),
    }
    assert arcs["obj"]["by_head"] == {
        "hi": {"across": 1, "arcs": 2, "examples": [{"head": "karo", "dependent": "bill", "post": 1}]},
        "en": {"across": 1, "arcs": 1, "examples": [{"head": "bring", "dependent": "chai", "post": 3}]},
    }


def test_examples_are_few_and_different():
    docs = [tree(f"{word}/en/2/compound", "karo/hi/0/root") for word in "pay pay call try check".split()]
    examples = Mixing.of(docs).arcs_across_languages["compound"]["by_head"]["hi"]["examples"]
    assert [example["dependent"] for example in examples] == ["pay", "call", "try"]


@pytest.mark.parametrize("extra", ["RT/en", "teacheron/mixed", "aahe/other"])
def test_retweet_marks_mixed_words_and_other_languages_are_not_counted(extra):
    doc = tree("kal/hi/3/obl", f"{extra}/3/obj", "aana/hi/0/root")
    corpus = Mixing.of([doc])
    assert (corpus.words, corpus.switches, corpus.mixed_posts, minority_share(doc)) == ((2, 0), 0, 0, 0)
    assert list(corpus.arcs_across_languages) == ["obl"]


def test_loans_in_another_language_are_no_mix():
    assert minority_share(post("other other other other hi en")) == 0


def test_another_language_pair():
    m = PostMixing.of(post("tr tr de hi"), ("tr", "de"))
    assert (m.mixing_ratio, m.matrix_language, m.switches) == (2 / 3, "tr", 1)


def test_a_corpus_keeps_nothing_for_each_post():
    small, large = (len(pickle.dumps(Mixing.of([WORKED] * n))) for n in (300, 3000))
    assert large == small


@settings(max_examples=60)
@given(st.lists(st.lists(st.sampled_from(["hi", "en", "ne", "univ"]), max_size=12), max_size=6))
def test_a_corpus_agrees_with_the_definitions(posts):
    corpus = Mixing.of(post(" ".join(tags)) for tags in posts)
    words = [[tag for tag in tags if tag in ("hi", "en")] for tags in posts]
    lengths = [len(list(run)) for tags in words for _, run in groupby(tags)]
    changes = [a != b for tags in words for a, b in pairwise(tags)]
    assert corpus.i_index == (pytest.approx(statistics.mean(changes)) if changes else None)
    if len(lengths) > 1:
        mean, deviation = statistics.mean(lengths), statistics.pstdev(lengths)
        assert corpus.burstiness == pytest.approx((deviation - mean) / (deviation + mean))
    else:
        assert corpus.burstiness is None
