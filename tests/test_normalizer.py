"""The shipped model's spellings."""

import pytest

import khichdi
from khichdi.normalize.keys import recase
from khichdi.pipeline import DECODINGS


def norms(nlp, text):
    return {token.form: token.norm for token in nlp(text).tokens}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("mera kaam jaldi krdo", {"krdo": "कर दो"}),
        ("ye sab kya horha hai", {"horha": "हो रहा"}),
        ("khana bohottttt accha tha", {"bohottttt": "बहुत"}),
        ("wo dheere-dheere chalta hai", {"dheere-dheere": "धीरे-धीरे"}),
        ("barish ki waja se late ho gaya", {"waja": "वजह"}),
        ("ye boht accha hai", {"boht": "बहुत"}),
        ("main ghar me hu", {"main": "मैं", "me": "में"}),
        ("usne kaha ki wo nahi aayega", {"kaha": "कहा", "ki": "कि"}),
        ("tum kaha ja rahe ho", {"kaha": "कहाँ"}),
        ("bahut se log aa rahe h", {"h": "हैं"}),
        ("bahut se log aa rahe hai", {"hai": "है"}),
        ("it was gr8 bcz we won", {"gr8": "great", "bcz": "because"}),
        ("i dnt know why", {"i": "i", "dnt": "don't"}),
        ("Plz call me, the food was soooo goooood", {"Plz": "Please", "soooo": "so", "goooood": "good"}),
        ("I SAW UR MESSAGE AND I WASNT HAPPY", {"UR": "YOUR", "WASNT": "WASN'T"}),
        ("Ur phone is ringing", {"Ur": "Your"}),
    ],
)
def test_repairs(nlp, text, expected):
    assert expected.items() <= norms(nlp, text).items()


@pytest.mark.parametrize(
    "text",
    [
        "My favourite programme is on at the sports centre, I realise.",
        "The Shiite scholar read chapter XIII of the zeugma treatise.",
        "The CPI report is on the USB stick, said the Sunni leader.",
        "PLEASE BRING THE USB STICK",
        "Take vitamin B and an aspirin at gate N tomorrow.",
        "She covers the camps well and is never ill.",
        "Send 1,200 to @ravi_k at https://example.org/u?x=gr8 #plz",
        "मैं ठीक हूं, ਠੀਕ, ٹھیک",
    ],
)
def test_what_needs_no_repair_stays(nlp, text):
    assert nlp(text).normalized == text


@pytest.mark.parametrize(
    ("word", "form", "expected"),
    [("please", "PLZ", "PLEASE"), ("you", "U", "You"), ("i'm", "im", "I'm"), ("iphone", "iPhone", "iPhone")],
)
def test_a_repair_takes_the_case_of_its_token(word, form, expected):
    assert recase(word, form) == expected


@pytest.mark.parametrize("decoding", DECODINGS)
def test_no_decoding_changes_a_number_a_code_or_an_acronym(decoding):
    text = "kal 21st ko 15min me USB aur CPI ka otp save20 bhejo"
    kept = {"21st", "15min", "USB", "CPI", "otp", "save20"}
    assert kept <= set(khichdi.load(decoding=decoding)(text).normalized.split())


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("mi udya punyala janar ahe", "other"),
        ("aku tidak bisa datang besok", "other"),
        ("நான் நாளை வருகிறேன்", "other"),
        ("see you at the station", "en"),
        ("😂 !!", None),
    ],
)
def test_a_text_with_no_hindi_stays_and_has_its_language(nlp, text, language):
    assert (nlp(text).normalized, nlp(text).language) == (text, language)


def test_spellings_of_one_word_get_one_norm_and_a_merged_form_loses_nothing(nlp):
    for texts in (("wo log ghar gaye", "wo log ghar gye"), ("main theek hun", "main thik hoon")):
        assert len({nlp(text).normalized for text in texts}) == 1
    assert nlp("band krdo").normalized == "बंद कर दो"
    assert khichdi.load(conventions="treebank")("band krdo").normalized == "बंद करदो"


def test_a_whole_analysis(nlp):
    doc = nlp("RT Asha ne swiggy se khana mangaya teacheron ko otp nahi mila")
    tokens = {token.form: token for token in doc.tokens}
    assert [(entity.text, entity.label) for entity in doc.entities] == [("Asha", "PER"), ("swiggy", "ORG")]
    assert [token.form for token in doc.tokens if token.lang == "ne"] == ["Asha", "swiggy"]
    assert (tokens["RT"].lang, tokens["teacheron"].lang, doc.language) == ("univ", "mixed", "hi-en")
    assert [sentence.tokens[0].form for sentence in doc.sentences] == ["RT", "teacheron"]
    assert tokens["mila"].lemma == "मिलना" and "Aspect=Perf" in tokens["mila"].feats


def test_the_network_itself_sees_given_tags():
    nlp = khichdi.load(conventions="treebank")  # with no rules to force a change
    texts = ["police help calls", "students report lost books", "mummy ne khana bana diya", "time flies fast"]
    docs = list(nlp.annotate(khichdi.Doc.from_words([text.split()]) for text in texts))
    before = [token.head for doc in docs for token in doc.tokens]
    for doc in docs:
        doc.sentences[0].tokens = [token._replace(upos="NOUN") for token in doc.tokens]
    assert [token.head for doc in nlp.annotate(docs, keep=["upos"]) for token in doc.tokens] != before


def test_capitals_in_one_text_say_nothing_about_the_next(nlp):
    texts = [
        "WE ARE HERE",
        "N is the next letter after M",
        "UR stands for unreserved",
        "the gate is N",
        "GO NOW",
    ]
    assert list(nlp.pipe(texts)) == [nlp(text) for text in texts]


@pytest.mark.parametrize("decoding", DECODINGS)
def test_every_decoding_normalises(decoding):
    assert khichdi.load(decoding=decoding)("mujhe naya phone chahiye").normalized == "मुझे नया phone चाहिए"


@pytest.mark.parametrize(("word", "best"), [("namaste", "नमस्ते"), ("KHICHDI", "खिचड़ी"), ("nhiiii", "नहीं")])
def test_transliterations_are_ranked(nlp, word, best):
    candidates = nlp.transliterate(word)
    scores = [candidate.score for candidate in candidates]
    assert candidates[0].form == best
    assert len({candidate.form for candidate in candidates}) == 5
    assert scores == sorted(scores, reverse=True)
    assert 0 < sum(scores) <= 1 + 1e-6
    assert nlp.transliterate(word, 1)[0].form == best


@pytest.mark.parametrize("word", ["123", "😂", "ab" * 100, "ٹھیک"])
def test_what_cannot_be_transliterated_is_its_own_candidate(nlp, word):
    assert [candidate.form for candidate in nlp.transliterate(word)] == [word]
