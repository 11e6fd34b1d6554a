import pytest

import khichdi


def analysis(model, lexicon, text):
    return [(token.lang, token.norm) for token in khichdi.load(model, lexicon=lexicon)(text).tokens]


@pytest.mark.parametrize(
    "content",
    [
        "kal\tne\nbindaas\thi\tबिंदास\n",
        "kal,ne\nbindaas,hi,बिंदास",
        "\ufeffNorm;Word;Lang;Note\r\n;;;\r\n;kal;NE;a brand\r\nबिंदास; bindaas ;hi;\r\n",
    ],
)
def test_files(fake_model, tmp_path, content):
    (tmp_path / "words.txt").write_bytes(content.encode())
    assert analysis(fake_model, tmp_path / "words.txt", "KAL Bindaas hai") == [
        ("ne", "KAL"),
        ("hi", "बिंदास"),
        ("hi", "है"),
    ]


def test_the_exact_case_wins(fake_model):
    lexicon = {"aap": ("hi", "आप"), "AAP": "acro"}
    assert analysis(fake_model, lexicon, "AAP aap Aap") == [("acro", "AAP"), ("hi", "आप"), ("hi", "आप")]


def test_a_phrase_matches_whole_and_within_a_sentence(fake_model):
    found = analysis(fake_model, {"Ghar Chalo": "ne", "Ravi's": "ne"}, "ghar chalo Ravi’s ghar\nchalo")
    assert [lang for lang, _ in found] == ["ne", "ne", "ne", "ne", "hi", "hi"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("b\thindi", "unknown language 'hindi'"),
        ("b", "needs a word"),
        ("a\ten", "listed twice"),
        ("b\thi\tब\tx", "too many"),
    ],
)
def test_a_bad_entry_is_named_with_its_line(fake_model, tmp_path, line, message):
    (tmp_path / "words.tsv").write_text(f"a\thi\n{line}\n", "utf-8")
    with pytest.raises(khichdi.InputError, match=f"words.tsv:2: .*{message}"):
        khichdi.load(fake_model, lexicon=tmp_path / "words.tsv")
