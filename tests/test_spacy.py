import pytest
import spacy
from fakes import FakeStage
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from spacy.matcher import DependencyMatcher
from spacy.tokens import Doc, DocBin

import khichdi
from khichdi.spacy import Component

TEXT = "yaar kal ka match dekha?it ws amazing"
PIECES = [
    "kal",
    "ws",
    "krdo",
    "घर",
    "ज़रा",
    "e\u0301",
    "😂",
    "can't",
    "@a",
    "?",
    ".",
    '"',
    " ",
    " ",
    "  ",
    "\n",
    "\xa0",
]


@pytest.fixture
def nlp(fake_model):
    nlp = spacy.blank("xx")
    nlp.add_pipe("khichdi", config={"model": str(fake_model)})
    return nlp


def as_khichdi(doc):
    sentences = [[token for token in sentence if not token.is_space] for sentence in doc.sents]
    return [
        [
            khichdi.Token(
                *(t.text, t.idx, t.idx + len(t), t._.lang, t.norm_, t.pos_),
                0 if t.dep_ == "ROOT" else words.index(t.head) + 1,
                t.dep_.lower(),
                khichdi.Confidence(*t._.confidence),
            )
            for t in words
        ]
        for words in sentences
        if words
    ]


@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), max_size=3))
def test_answers_are_those_of_the_pipeline(nlp, texts):
    for text, doc in zip(texts, nlp.pipe(texts), strict=True):
        expected = nlp.get_pipe("khichdi").pipeline(text)
        assert (doc.text, doc._.normalized) == (text, expected.normalized)
        assert as_khichdi(doc) == [sentence.tokens for sentence in expected.sentences]
        assert as_khichdi(nlp(nlp.make_doc(text).copy())) == as_khichdi(doc)


def test_the_shipped_model_is_the_default():
    nlp = spacy.blank("xx")
    nlp.add_pipe("khichdi")
    assert as_khichdi(nlp(TEXT)) == [sentence.tokens for sentence in khichdi.load()(TEXT).sentences]


def test_displacy_and_the_dependency_matcher(nlp):
    doc = nlp(TEXT)
    assert [sentence.text for sentence in doc.sents] == ["yaar kal ka match dekha?", "it ws amazing"]
    assert spacy.displacy.render(doc, jupyter=False).count('class="displacy-arc"') == 6
    matcher = DependencyMatcher(nlp.vocab)
    root = {"RIGHT_ID": "root", "RIGHT_ATTRS": {"DEP": "ROOT", "_": {"lang": "en"}}}
    child = {"LEFT_ID": "root", "REL_OP": ">", "RIGHT_ID": "child", "RIGHT_ATTRS": {"NORM": "was"}}
    matcher.add("pair", [[root, child]])
    assert [[doc[i].text for i in match] for _, match in matcher(doc)] == [["it", "ws"]]


def test_a_users_own_tokens_and_sentences_are_kept(nlp):
    words = ["kal", "New Delhi", "chalo", "?", "plz"]
    doc = nlp(Doc(nlp.vocab, words, sent_starts=[True, False, True, False, False]))
    assert [[token.text for token in sentence] for sentence in doc.sents] == [words[:2], words[2:]]
    assert [token.norm_ for token in doc] == ["कल", "New Delhi", "चलो", "?", "please"]


def test_docs_that_were_changed_after_tokenising_mix_with_plain_texts(nlp):
    merged = nlp.make_doc("kal New Delhi")
    with merged.retokenize() as retokenizer:
        retokenizer.merge(merged[1:])
    docs = nlp.pipe(["ghar", merged, "chalo", "plz"])
    assert [[t.norm_ for t in doc] for doc in docs] == [["घर"], ["कल", "New Delhi"], ["चलो"], ["please"]]


def test_the_pipelines_own_tokenizer_can_stay(fake_model):
    nlp = spacy.blank("en")
    nlp.add_pipe("khichdi", config={"model": str(fake_model), "tokenize": False})
    assert [(token.text, token._.lang) for token in nlp("#kal")] == [("#", "univ"), ("kal", "hi")]


def test_a_model_without_a_parser_still_marks_sentences(nlp):
    doc = Component(khichdi.Pipeline([FakeStage(provides=["lang"])]))(nlp.make_doc(" kal?\nchalo"))
    assert [sentence.text for sentence in doc.sents] == [" kal?\n", "chalo"]
    assert not doc.has_annotation("DEP")


def test_pipelines_and_docs_survive_saving(nlp, tmp_path):
    nlp.to_disk(tmp_path / "nlp")
    loaded = spacy.load(tmp_path / "nlp")
    saved = DocBin(docs=[loaded(TEXT)], store_user_data=True).to_bytes()
    [doc] = DocBin().from_bytes(saved).get_docs(loaded.vocab)
    assert as_khichdi(doc) == as_khichdi(nlp(TEXT))
