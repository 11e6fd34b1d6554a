"""The shipped model's spellings."""

import pytest

import khichdi
from khichdi.normalize.candidates import recase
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
        ("bahut se log aa rahe hai", {"hai": "हैं"}),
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
