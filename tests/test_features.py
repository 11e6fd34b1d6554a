import pytest
from udtools import Validator
from udtools.incident import Error

from khichdi.doc import Doc, Token
from khichdi.formats.conllu import to_conllu
from khichdi.grammar.auxiliaries import auxiliary_lemma
from khichdi.grammar.features import PERMITTED, permitted
from khichdi.grammar.paradigms import spelling_key
from khichdi.grammar.rules import UPOS
from khichdi.languages import TAGS
from khichdi.training.data.morphology import convert_morphology

EVERY_FEATURE = "|".join(
    sorted({"=".join(pair) for table in PERMITTED.values() for pairs in table.values() for pair in pairs})
)


@pytest.fixture(scope="module")
def faults():
    validator = Validator(lang="qhe", level=5, output=None)

    def faults_of(form, **values):
        doc = Doc.from_words([[form]])
        tokens = doc.sentences[0].tokens
        tokens[0] = tokens[0]._replace(head=0, deprel="root", **values)
        state = validator.validate_sentence(to_conllu(doc).splitlines())
        return [incident.message for incident in state.error_tracker if isinstance(incident, Error)]

    return faults_of


@pytest.mark.parametrize("lang", TAGS)
def test_the_validator_accepts_every_permitted_feature(faults, lang):
    for upos in sorted(UPOS - {"AUX"} if lang not in PERMITTED else UPOS):
        lemma = "है" if lang == "hi" else "be"
        for feats in (EVERY_FEATURE, "Gender=Fem|Number=Plur", "Number=Ptan", "NumForm=Digit|NumType=Card"):
            assert faults("x", lang=lang, upos=upos, lemma=lemma, feats=permitted(feats, upos, lang)) == []


def test_the_validator_refuses_what_is_filtered_out(faults):
    feats = "Gender=Fem|Number=Sing"
    assert faults("chair", lang="en", upos="NOUN", lemma="chair", feats=feats)
    assert permitted(feats, "NOUN", "en") == "Number=Sing"
    assert permitted(feats, "NOUN", "hi") == permitted(feats, "NOUN", "ne") == feats
    assert permitted(feats, "NOUN", "other") == ""


@pytest.mark.parametrize(
    ("lang", "norms"),
    [
        ("hi", "है थे गया पड़ा पाया रही सकता कर हुआ चाहिए"),
        ("en", "is has did got will would can shall need could dare may might must ought should"),
    ],
)
def test_the_validator_lists_every_auxiliarys_lemma(faults, lang, norms):
    for norm in norms.split():
        assert faults(norm, lang=lang, upos="AUX", lemma=auxiliary_lemma(norm, lang) or norm) == []


@pytest.mark.parametrize(
    ("form", "upos", "theirs", "ours"),
    [
        ("किया", "VERB", "कर", "करना"),
        ("बनाया", "VERB", "बना", "बनाना"),
        ("जाने", "VERB", "जाना", "जाना"),
        ("पढा", "VERB", "पढ", "पढ़ना"),
        ("होगा", "AUX", "हो", "है"),
        ("होगा", "VERB", "हो", "होना"),
        ("थीं", "AUX", "था", "था"),
        (",", "PUNCT", "COMMA", ","),
    ],
)
def test_hdtbs_lemmas_become_ours(form, upos, theirs, ours):
    (token,) = convert_morphology([Token(form, upos=upos, lemma=theirs)], "hdtb")
    assert (token.lemma, token.feats) == (ours, "")


@pytest.mark.parametrize("spellings", ["पड़ा पडा", "हूँ हूं", "गए गये", "गई गयी", "हिंदी हिन्दी", "Don’t don't"])
def test_spellings_of_a_word_share_a_key(spellings):
    assert len(set(map(spelling_key, spellings.split()))) == 1
