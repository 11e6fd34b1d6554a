import json
import sys
import unicodedata
from pathlib import Path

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
    "𝐞",
    "ａ",
    "जी",
    "no",
    "haha",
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
        (
            "&#x1F602;ok&hellip; R&amp;D &amp;amp; don&#39;t",
            "&#x1F602; ok &hellip; R&amp;D &amp;amp; don&#39;t",
        ),
        ("&#39;haan&#39;bola tu&main;", "&#39; haan &#39; bola tu & main ;"),
        ("\ufeffka\u200bl \u200dmil\u2060te,है\u200e", "\ufeffka\u200bl \u200dmil\u2060te , है\u200e"),
        ("dekho\u200bhttps://example.org :D\u200e", "dekho\u200b https://example.org :D\u200e"),
        ("𝐃𝐫. 𝐑𝐚𝐨 𝘤𝘢𝘯'𝘵 ａａｎａ!", "𝐃𝐫. 𝐑𝐚𝐨 𝘤𝘢 𝘯'𝘵 ａａｎａ !"),
        ("tg://join?id=5, git+ssh://a.example/b.", "tg://join?id=5 , git+ssh://a.example/b ."),
        (
            "file:///tmp/a mailto:a@example.org link-https://a.example",
            "file:///tmp/a mailto:a@example.org link - https://a.example",
        ),
        (
            "'ye https://a.example/x'pe https://a.example/Moore's_law",
            "' ye https://a.example/x ' pe https://a.example/Moore's_law",
        ),
        ("asha.k@okaxis pe", "asha.k@okaxis pe"),
        (
            "Vue.js, a.tar.gz index.html. v2.0.1 C++ console.log(x)",
            "Vue.js , a.tar.gz index.html . v2.0.1 C++ console.log ( x )",
        ),
        ("gaye.log bole.app hai.bat", "gaye . log bole . app hai . bat"),
        ("दु:खी प्रात:काल अत: क्रमश: नाम:राम मन: बात:", "दु:खी प्रात:काल अत: क्रमश: नाम : राम मन : बात :"),
        ("उ.प्र. भा.ज.पा. ई.पू. एम. ए.के. है.न", "उ.प्र. भा.ज.पा. ई.पू. एम. ए.के. है . न"),
        (
            "uff>:-( x_x $_$ (^_^) O:) B-) x-D @_dost (-_- ok)",
            "uff >:-( x_x $_$ (^_^) O:) B-) x-D @_dost ( -_- ok )",
        ),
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
        ["Kaam:\n", "A. Doodh lao\n", "iv. Fees do\n", "Q2. Kab?\n", "ख. पानी भरो"],
        ["teen kaam 1. Doodh lao 2. Fees do"],
        ["Score tha 45. ", "Phir out"],
        ["के. एल. राहुल और ए. पी. जे. कलाम आए थे. ", "हाँ जी. ", "ठीक"],
        ["आर. जी. वर्मा और जी. डी. शर्मा"],
        ["flat no. aur ref. bhejo, Order No. AB12 opp. Metro"],
        ["mr . verma ko 7 . 30 baje f. scott ki kitab do"],
        ["Aao 9 a.m. ", "Phir chai, nashta etc. ", "We leave at 5 p.m. Monday for the U.S. Embassy"],
        ["Hahaha! kya baat hai. lol 😂"],
        ["haha\n", "kya baat hai. ", "haha sahi bola"],
        ["tum.ek baar dekho"],
        ["kal ghar aa jana.", "Phir kabhi.baat karenge . ", "Theek hai"],
        ["mil gaya! ", "*khushi ke aansoo*"],
        ["aa gaye?\u200b ", "haan"],
        ["pehli line\n", "doosri,\nteesri\n\n#tag"],
        ["Hello,\r\n\r\n", "😂 kaise ho"],
    ],
)
def test_sentences(sentences):
    assert split("".join(sentences)) == [segment(sentence).forms for sentence in sentences]


FAULTS = [json.loads(line) for line in Path(__file__).with_name("segments.jsonl").read_bytes().splitlines()]


@pytest.mark.parametrize("case", FAULTS, ids=lambda case: case["kind"])
def test_past_faults(case):
    found = segment(case["text"])
    assert found.forms == case["forms"] if "forms" in case else len(found.sentence_ends) == case["sentences"]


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
    [
        *["a", "a.", "a-", "1,", "#1", "a@", ":(", "aक", "\u0301\u0323", "\u200b", "! ", " ", "www.", "😂\n"],
        *["a://'", "&amp;", "दु:", "म.", "haha. ", "1. 2. a ", "@_", "a\u200d", "!", "a.b("],
    ],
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


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("𝐘𝑎𝒶𝕣 ℎ𝗮𝚒 Ｋａｌ ʏᴀᴀʀ", "Yaar hai Kal yaar"),
        ("\u200dya\u200car\ufe0f", "yaar"),
        ("हे\u200dलो", "हेलो"),
        ("𝐞\u0301", "é"),
    ],
)
def test_styled_letters_and_stray_marks_are_read_as_plain_letters(typed, read):
    assert canonical(typed) == read


@pytest.mark.parametrize(
    "form", ["क्\u200dष", "क्\u200cष", "👨‍👩‍👧", "❤️‍🔥", "👩🏽‍💻", "1️⃣", "ℹ️", "𝟓０²½™℃Ⓜ！", "\u200d"]
)
def test_digits_symbols_and_working_joiners_stay(form):
    assert canonical(form) == form


def test_canonical_forms():
    assert list(map(canonical, ["\u200eka\u00adl", "\u095b", "\u200b", "\ud83d"])) == [
        "kal",
        "ज\u093c",
        "\u200b",
        "\ufffd",
    ]
