import pytest
import spacy
from fakes import FakeStage
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from shell_fakes import ScriptedPipeline
from spacy.matcher import DependencyMatcher
from spacy.tokens import Doc, DocBin, Span

import khichdi
from khichdi.spacy import Component
from khichdi.stages.kinds import STAGE_KINDS

TEXT = "yaar kal ka match dekha?it ws amazing"
PIECES = [
    "kal",
    "ws",
    "krdo",
    "asha",
    "rao ",
    "pune ",
    "phir ",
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
def nlp(fake_model, monkeypatch):
    monkeypatch.setitem(STAGE_KINDS, "fake", "shell_fakes:SplittingStage")
    nlp = spacy.blank("xx")
    nlp.add_pipe("khichdi", config={"model": str(fake_model)})
    return nlp


def as_token(token, words):
    entity = f"{token.ent_iob_}-{token.ent_type_}" if token.ent_type_ else token.ent_iob_
    return khichdi.Token(
        *(token.text, token.idx, token.idx + len(token)),
        lang=token._.lang,
        norm=token.norm_,
        upos=token.pos_,
        head=0 if token.dep_ == "ROOT" else words.index(token.head) + 1,
        deprel=token.dep_.lower(),
        lemma=token.lemma_ or None,
        feats=str(token.morph) if token.has_morph() else None,
        entity=entity or None,
        confidence=token._.confidence,
    )


def as_khichdi(doc):
    sentences = [[token for token in sentence if not token.is_space] for sentence in doc.sents]
    return [[as_token(token, words) for token in words] for words in sentences if words]


def entities(doc):
    return [(entity.text, entity.start_char, entity.end_char, entity.label_) for entity in doc.ents]


@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), max_size=3))
def test_answers_are_those_of_the_pipeline(nlp, texts):
    for text, doc in zip(texts, nlp.pipe(texts), strict=True):
        expected = nlp.get_pipe("khichdi").pipeline(text)
        assert (doc.text, doc._.normalized) == (text, expected.normalized)
        assert (doc._.language, entities(doc)) == (expected.language, expected.entities)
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
    assert doc[0]._.confidence.lang == 0.99


def test_the_model_finds_sentences_unless_the_user_gave_some(nlp):
    found = nlp("kal chalo phir ghar")
    assert [(s.text, s[0]._.start_confidence) for s in found.sents] == [
        ("kal chalo", 0.8),
        ("phir ghar", 0.8),
    ]

    marked = nlp.make_doc("kal chalo phir ghar")
    marked[1].is_sent_start = True
    assert [sentence.text for sentence in nlp(marked).sents] == ["kal", "chalo phir ghar"]

    whole = Doc(nlp.vocab, ["kal", "phir", "ghar"], sent_starts=[True, False, False])
    assert len(list(nlp(whole).sents)) == 1


def test_an_entity_may_hold_white_space(nlp):
    assert entities(nlp(" Asha  Rao pune")) == [("Asha  Rao", 1, 10, "PER"), ("pune", 11, 15, "LOC")]


def test_a_docs_own_entities_outrank_those_that_overlap_them(nlp):
    doc = nlp.make_doc("Asha Rao kal pune ghar")
    doc.set_ents([Span(doc, 1, 3, "SHOW"), Span(doc, 4, 5, "HOME")], default="missing")
    assert [(e.text, e.label_) for e in nlp(doc).ents] == [
        ("Rao kal", "SHOW"),
        ("pune", "LOC"),
        ("ghar", "HOME"),
    ]


def test_what_the_model_does_not_give_is_left_alone(nlp):
    doc = Doc(nlp.vocab, ["Asha", "kal"], lemmas=["a", "b"], ents=["B-X", "O"], pos=["X", "ADV"])
    Component(khichdi.Pipeline([FakeStage(provides=["lang", "norm"])]))(doc)
    assert [(t.lemma_, t.ent_type_, t.pos_) for t in doc] == [("a", "X", "X"), ("b", "", "ADV")]


def test_the_script_reaches_texts_and_a_users_own_docs(nlp):
    own = Doc(nlp.vocab, ["New Delhi"], [False])
    docs = Component(ScriptedPipeline(), "roman").pipe([nlp.make_doc("kal"), own])
    assert [(doc[0].norm_, doc._.normalized) for doc in docs] == [("roman", "roman")] * 2


def test_conventions_reach_the_model():
    for name in ("ud", "treebank"):
        assert (
            spacy.blank("xx").add_pipe("khichdi", config={"conventions": name}).pipeline.conventions == name
        )


@pytest.mark.parametrize("option", ["script", "conventions"])
def test_an_unknown_choice_is_refused_at_once(fake_model, option):
    with pytest.raises(khichdi.InputError, match=f"unknown {option}"):
        spacy.blank("xx").add_pipe("khichdi", config={"model": str(fake_model), option: "latin"})


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_confidences_keep_their_names_across_processes():
    nlp = spacy.blank("xx")
    nlp.add_pipe("khichdi")
    docs = list(nlp.pipe([TEXT, "kal"], n_process=2, batch_size=1))
    assert as_khichdi(docs[0]) == as_khichdi(nlp(TEXT))
    assert docs[1][0]._.confidence.lang == nlp("kal")[0]._.confidence.lang


def with_lexicon(model, path):
    nlp = spacy.blank("xx")
    nlp.add_pipe("khichdi", config={"model": str(model), "lexicon": str(path)})
    return nlp


@pytest.mark.parametrize("afterwards", [None, "zomato\thi\n"], ids=["deleted", "changed"])
def test_a_saved_pipeline_carries_its_lexicon(fake_model, tmp_path, afterwards):
    lexicon = tmp_path / "brands.tsv"
    lexicon.write_text("zomato\tne\n")
    nlp = with_lexicon(fake_model, lexicon)
    lexicon.write_text(afterwards) if afterwards else lexicon.unlink()
    nlp.to_disk(tmp_path / "first")
    spacy.load(tmp_path / "first").to_disk(tmp_path / "second")
    assert spacy.load(tmp_path / "second")("zomato")[0]._.lang == "ne"
    assert with_lexicon(fake_model, lexicon).from_bytes(nlp.to_bytes())("zomato")[0]._.lang == "ne"

    (tmp_path / "other.csv").write_text("zomato,acro\n")
    other = {"components.khichdi.lexicon": str(tmp_path / "other.csv")}
    assert spacy.load(tmp_path / "first", config=other)("zomato")[0]._.lang == "acro"


def test_a_pipeline_saved_without_a_copy_reads_the_file(fake_model, tmp_path):
    (tmp_path / "brands.csv").write_text("zomato,ne\n")
    with_lexicon(fake_model, tmp_path / "brands.csv").to_disk(tmp_path / "nlp")
    (tmp_path / "nlp" / "khichdi").unlink()
    assert spacy.load(tmp_path / "nlp")("zomato")[0]._.lang == "ne"


def test_a_missing_lexicon_is_never_passed_over(fake_model, tmp_path):
    with pytest.raises(khichdi.KhichdiError, match=r"absent\.csv"):
        with_lexicon(fake_model, tmp_path / "absent.csv")("kal")
