import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from khichdi.text.scripts import canonical, is_universal, nfc
from khichdi.text.segment import segment, split

PIECES = [
    *"aIe1 .,?!'\"@#:;)(-_/\n|=<",
    "n't",
    "http://",
    "Rs",
    "क",
    "ज़",
    "\u095b",
    "ि",
    "्",
    "।",
    "é",
    "\u0301",
]
PIECES += [
    "\u0323",
    "\u0338",
    "≠",
    "\u037e",
    "\u212a",
    "😂",
    "🏽",
    "\u200d",
    "\u200b",
    "\ufe0f",
    "한",
    "\u2000",
]
texts = st.text() | st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("wah!!!😂😂🔥kya", "wah !!! 😂😂🔥 kya"),
        ("jai🇮🇳hind 1️⃣ ❤️ 👨‍👩‍👧", "jai 🇮🇳 hind 1️⃣ ❤️ 👨‍👩‍👧"),
        ("haha:D ok;-)bye :'( <3 -_- ^_^ :P:P", "haha :D ok ;-) bye :'( <3 -_- ^_^ :P:P"),
        ("Note:Please aao:(kal tak) ratio 2:3", "Note : Please aao : ( kal tak ) ratio 2:3"),
        (
            "(https://a.example/x_(y)), ya www.example.com/p?q=1.",
            "( https://a.example/x_(y) ) , ya www.example.com/p?q=1 .",
        ),
        ("dekhohttps://example.org/x😂", "dekho https://example.org/x 😂"),
        ("example.co.in pe hai.in logo", "example.co.in pe hai . in logo"),
        ("mail:a.b+c@example.org,ya@dost_1", "mail : a.b+c@example.org , ya @dost_1"),
        ("#जय_हिंद#Two #1 @500", "#जय_हिंद #Two # 1 @ 500"),
        (
            "Rs.500 ₹1,200.50 50% 99/- 2.5km 10:30pm 12/05/2020",
            "Rs. 500 ₹ 1,200.50 50 % 99 /- 2.5km 10:30pm 12/05/2020",
        ),
        ("Dr.Sharma B.Tech U.S.A. i.e. T&C w/o", "Dr. Sharma B.Tech U.S.A. i.e. T&C w/o"),
        (
            "can't I’m DON'T Ravi's hon'ble 'quoted' it 's",
            "ca n't I ’m DO N'T Ravi 's hon'ble ' quoted ' it 's",
        ),
        ("dheere-dheere f**k gr8 2day ye/wo a--b", "dheere-dheere f**k gr8 2day ye / wo a -- b"),
        ("officeमें 10वीं धीरे-धीरे है।अब १२३", "office में 10वीं धीरे-धीरे है । अब १२३"),
        ("cv_2.pdf bhejo.Pic.JPG bhi", "cv_2.pdf bhejo . Pic.JPG bhi"),
        ("tu &amp; main", "tu &amp; main"),
        ("\ufeffkal\u200bmilte", "\ufeffkal\u200b milte"),
    ],
)
def test_tokens(text, expected):
    assert segment(text).forms == expected.split()


@pytest.mark.parametrize(
    "sentences",
    [
        ["aa gaye?! ", "haan. ", "ठीक है। ", "ok"],
        ["socha tha... Par nahi . . . chhodo… bas"],
        ["mast tha! 😂 :) #fun https://example.org @dost"],
        ["mast tha! 😂 ", "#Diwali pe aana"],
        ["dekho. #new https://example.org ", "Phir batao"],
        ['usne kaha "chalo." ', '"Kahan?" ', "(Pata nahi.) ", "Ok"],
        ['"kyun?" usne poocha'],
        ["Mr. A. K. Verma ne No. 5 liya, etc. sab"],
        ["डॉ. वर्मा बी.ए. पास हैं| ", "अच्छा"],
        ["I said no. ", "Room no. 5 khali hai. ", "2 log the"],
        ["so raha h. ", "Kal aana"],
        ["1. pehla kaam"],
        ["pehli line\n", "doosri,\nteesri\n\n#tag"],
        ["Hello,\r\n\r\n", "😂 kaise ho"],
    ],
)
def test_sentences(sentences):
    assert split("".join(sentences)) == [segment(sentence).forms for sentence in sentences]


@given(texts)
def test_nothing_is_lost(text):
    forms, starts, ends, sentence_ends = segment(text)
    assert [text[start:end] for start, end in zip(starts, ends, strict=True)] == forms
    assert all(forms) and "".join(forms) == "".join(text.split())
    assert sentence_ends == sorted(set(sentence_ends) - {0})
    assert sentence_ends[-1:] == ([len(forms)] if forms else [])


def test_white_space_is_pythons():
    spaces = [chr(code) for code in range(sys.maxunicode) if chr(code).isspace()]
    assert segment("ab".join(spaces)).forms == ["ab"] * (len(spaces) - 1)


@given(texts)
def test_equivalent_unicode_is_cut_alike(text):
    cuts = [
        [list(map(nfc, sentence)) for sentence in split(variant)]
        for variant in (text, unicodedata.normalize("NFD", text), unicodedata.normalize("NFC", text))
    ]
    assert cuts[0] == cuts[1] == cuts[2]


@given(st.text("a\u0301\u0323\u093c\u094d\u093f\u0f73\u0344", min_size=60))
def test_nfc_is_the_standard_librarys(text):
    assert nfc(text) == unicodedata.normalize("NFC", text)


@pytest.mark.parametrize(
    "unit",
    ["a", "a.", "a-", "1,", "#1", "a@", ":(", "aक", "\u0301\u0323", "\u200b", "! ", " ", "www.", "😂\n"],
)
def test_long_repetitive_input_finishes(unit):
    text = unit * 20_000
    assert "".join(segment(text).forms) == "".join(text.split())


def test_universal_tokens():
    universal = "... 😂😂 :D xD :-p <3 1,25,000 १२ ₹ @dost #Diwali https://example.org"
    universal += " a@example.org example.com &amp;"
    assert [form for form in universal.split() if not is_universal(form)] == []
    assert [
        form
        for form in ["h", "D", "2day", "gr8", "Rs.", "n't", "है", "f**k", "B.A.", "ID", "x"]
        if is_universal(form)
    ] == []


def test_canonical_forms():
    assert list(map(canonical, ["\u200eka\u00adl", "\u095b", "\u200b", "\ud83d"])) == [
        "kal",
        "ज\u093c",
        "\u200b",
        "\ufffd",
    ]
