"""Writing in one script. Tags and norms are given wherever the model is not the point."""

import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

import khichdi
from khichdi import Doc, Sentence, Token
from khichdi.scripts.tables import table_file
from khichdi.storage.folder import SHIPPED, ModelFolder
from khichdi.text.scripts import has_devanagari

SCRIPTS = ("roman", "devanagari")


def written(nlp, script, *words):
    """Each word is a form and a tag, and its norm if that differs."""
    tokens = [Token(form, lang=lang, norm=norm[0] if norm else form) for form, lang, *norm in words]
    docs = nlp.annotate([Doc("", [Sentence(tokens)])], fields=["norm"], keep=["lang", "norm"], script=script)
    return [token.norm for token in next(docs).tokens]


@pytest.mark.parametrize("text", ["मैं नहीं जाऊँगा", "मैं नहीं जाऊंगा", "mai nhi jaunga"])
def test_any_spelling_gives_one_roman_spelling(nlp, text):
    assert nlp(text, script="roman").normalized == "main nahi jaunga"


def test_a_post_comes_out_all_in_devanagari(nlp):
    assert nlp("wait karo refund nahi aaya", script="devanagari").normalized == "वेट करो रिफंड नहीं आया"


@pytest.mark.parametrize(
    ("word", "lang", "roman"),
    [
        ("रिफंड", "hi", "refund"),
        ("रिफ़ंड", "hi", "refund"),
        ("स्टूडेंट", "hi", "student"),
        ("दिल्ली", "ne", "Delhi"),
        ("दिल्ली", "hi", "Delhi"),
        ("राहुल", "ne", "Rahul"),
        ("बीएसएनएल", "ne", "BSNL"),
        ("टीचरों", "mixed", "teacheron"),
        ("नाम", "hi", "naam"),
        ("काम", "hi", "kaam"),
        ("कम", "hi", "kam"),
        ("ला", "hi", "la"),
        ("छोड़कर", "hi", "chhodkar"),
        ("धीरे-धीरे", "hi", "dheere-dheere"),
        ("कर दो", "hi", "kar do"),
        ("नहींंं", "hi", "nahi"),
        ("।", "univ", "."),
        ("२०२४", "univ", "2024"),
    ],
)
def test_devanagari_in_roman(fake, word, lang, roman):
    assert written(fake, "roman", (word, lang)) == [roman]


def test_a_word_typed_in_roman_keeps_its_capitals(fake):
    words = [("Nhi", "hi", "नहीं"), ("NHI", "hi", "नहीं"), ("plz", "en", "please")]
    assert written(fake, "roman", *words) == ["Nahi", "NAHI", "please"]


@pytest.mark.parametrize(
    ("word", "lang", "devanagari"),
    [
        ("wait", "en", "वेट"),
        ("waittt", "en", "वेट"),
        ("ok", "en", "ओके"),
        ("student", "en", "स्टूडेंट"),
        ("otp", "en", "ओटीपी"),
        ("XQZ", "acro", "एक्सक्यूज़ेड"),
        ("Zomato", "ne", "ज़ोमैटो"),
        ("Delhi", "ne", "दिल्ली"),
        ("Ram", "ne", "राम"),
        ("us", "en", "अस"),
        ("US", "ne", "यूएस"),
        ("e-mail", "en", "ई-मेल"),
        ("café", "en", "कैफे"),
    ],
)
def test_roman_in_devanagari(fake, word, lang, devanagari):
    assert written(fake, "devanagari", (word, lang)) == [devanagari]


def test_a_contraction_is_one_word_across_its_tokens(fake):
    assert "".join(written(fake, "devanagari", ("do", "en"), ("n't", "en"))) == "डोंट"


def test_unlisted_words_are_written_by_the_networks(fake):
    assert written(fake, "roman", ("ढमकोलिया", "hi")) == ["dhamkoliya"]
    assert written(fake, "devanagari", ("blinterest", "en")) == ["ब्लिंटरेस्ट"]
    (name,) = written(fake, "devanagari", ("Ramkheriya", "ne"))
    assert "खे" in name and name.endswith("या")


@pytest.mark.parametrize("script", SCRIPTS)
@pytest.mark.parametrize(
    ("word", "lang"),
    [
        *((word, "univ") for word in ("https://example.com/घर", "@asha", "#wait", "#घर", "250", "😀", ":D")),
        *((word, "en") for word in ("AB12C", "report.pdf", "user_id")),
        *((word, "other") for word in ("enna", "आहे", "நன்றி")),
        ("aघ" * 200, "en"),
    ],
)
def test_what_is_not_a_word_of_the_pair_stays(fake, script, word, lang):
    assert written(fake, script, (word, lang)) == [word]


def test_a_word_too_long_to_convert_stays(fake):
    assert written(fake, "roman", ("कमल" * 10, "hi")) == ["कमल" * 10]
    assert written(fake, "devanagari", ("kamal" * 6, "ne")) == ["kamal" * 6]


@pytest.mark.parametrize("script", SCRIPTS)
def test_only_norms_change(fake, script):
    text = "Asha ka ghar Pune ws नया। krdo plz"
    plain, rewritten = fake(text).tokens, fake(text, script=script).tokens
    assert [t._replace(norm=None) for t in rewritten] == [t._replace(norm=None) for t in plain]
    assert {has_devanagari(t.norm) for t in rewritten if t.lang != "univ"} == {script == "devanagari"}


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_text_is_written_alike_alone_in_a_batch_and_in_threads(fake, script):
    texts = ["kal florbing ढमकोलिया", "", "do", "n't wait", "SEE", "IT", "US"]
    alone = [fake(text, script=script).normalized for text in texts]
    assert [doc.normalized for doc in fake.pipe(texts, script=script)] == alone
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda text: fake(text, script=script).normalized, texts)) == alone


@given(st.text("aAeé'’-. sn1_कािं़्।ॐऽ॰\u200d\ud800", max_size=12), st.sampled_from(SCRIPTS))
def test_no_token_is_lost(nlp, text, script):
    assert all(token.norm for token in nlp(text, script=script).tokens)


def test_a_lexicon_gives_a_spelling_in_either_script(fake_model):
    nlp = khichdi.load(fake_model, lexicon={"nykaa": ("ne", "नायका"), "नायका": ("ne", "Nykaa")})
    assert nlp("nykaa", script="devanagari").normalized == "नायका"
    assert nlp("नायका", script="roman").normalized == "Nykaa"


def test_a_model_with_no_tables_uses_the_fast_models(fake_model):
    nlp = khichdi.load(fake_model)
    assert nlp("घर chalo", script="roman").normalized == "ghar chalo"
    assert pickle.loads(pickle.dumps(nlp))("wait", script="devanagari").normalized == "वेट"


@pytest.mark.parametrize("model", sorted(set(SHIPPED) - {"accurate"}))
def test_a_shipped_model_has_tables_of_its_own_licence_within_5_mb(model):
    folder = ModelFolder.open(model)
    files = [name for name in folder.manifest["files"] if name.startswith(SCRIPTS)]
    assert set(map(table_file, SCRIPTS)) <= set(files)
    assert sum((folder.path / name).stat().st_size for name in files) <= 5_000_000


def test_the_default_script_loads_none_of_this():
    program = "import sys, khichdi; khichdi.load()('kal milte hain'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert "khichdi.pipeline" in modules.stdout and "khichdi.scripts" not in modules.stdout


def test_transliterate_takes_its_direction_from_each_word(nlp):
    words = ["नहीं", "nahi", "रिफंड", "wait", "ok", "bas", "to", "धीरे-धीरे", None]
    firsts = [found and found[0].form for found in nlp.transliterate_many(words)]
    assert firsts == ["nahi", "नहीं", "refund", "वेट", "ओके", "बस", "तो", "dheere-dheere", []]


@pytest.mark.parametrize("word", ["नहीं", "ढमकोलिया", "wait"])
def test_candidates_are_distinct_and_ranked(nlp, word):
    forms, scores = zip(*nlp.transliterate(word, 3), strict=True)
    assert 1 < len(set(forms)) == len(forms) <= 3
    assert list(scores) == sorted(scores, reverse=True) and 0 < sum(scores) <= 1.001


def test_the_command_transliterates_both_ways(cli):
    lines = cli("transliterate", "नहीं", "ghar", "-n", 1, "--to", "jsonl").out.splitlines()
    assert [json.loads(line)["candidates"][0]["form"] for line in lines] == ["nahi", "घर"]
