import pytest

import khichdi
from khichdi.languages import TAGS
from khichdi.lexicon import Lexicon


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


def applied(source, text, **kept):
    forms = text.split()
    Lexicon(source, TAGS).apply(forms, [0, len(forms)], kept)
    return kept


BLUE_TOKAI = {
    "lang": ["ne", "ne", None],
    "norm": ["blue", "TOKAI", None],
    "entity": ["B-ORG", "I-ORG", None],
}


@pytest.mark.parametrize(
    "entry", ["ORG", (None, None, "ORG"), ["ne", "", "org"], {"entity": "ORG"}, {"lang": "ne", "type": "ORG"}]
)
def test_an_entity_type_makes_a_name_over_the_whole_phrase(entry):
    assert applied({"Blue Tokai": entry}, "blue TOKAI chalo") == BLUE_TOKAI


@pytest.mark.parametrize(
    "content", ["Blue Tokai,,,ORG", "Type;Word\r\norg;Blue Tokai\r\n", "form\tentity\nBlue Tokai\tORG\n"]
)
def test_a_file_gives_entity_types(tmp_path, content):
    (tmp_path / "words.csv").write_bytes(content.encode())
    assert applied(tmp_path / "words.csv", "blue TOKAI chalo") == BLUE_TOKAI


def test_only_hindi_is_spelled_by_the_model_when_an_entry_has_no_norm(fake_model):
    found = analysis(fake_model, {"plz": "en", "ws": "acro", "ghar": "other", "kal": "hi"}, "Plz ws ghar kal")
    assert found == [("en", "Plz"), ("acro", "ws"), ("other", "ghar"), ("hi", "कल")]


def test_an_entrys_type_reaches_the_docs_entities():
    doc = khichdi.load(lexicon={"ghar": "ORG", "chai point": "MISC"})("ghar se chai point aana")
    assert [(entity.text, entity.label) for entity in doc.entities] == [
        ("ghar", "ORG"),
        ("chai point", "MISC"),
    ]


def test_kept_values_outrank_an_entry():
    lexicon = {"Blue Tokai": "ORG", "pune": ("ne", "Pune", "LOC")}
    assert applied(lexicon, "blue tokai", lang=["en", None]) == {
        "lang": ["en", "ne"],
        "norm": [None, "tokai"],
    }
    assert applied(lexicon, "pune", entity=["O"]) == {"entity": ["O"]}
    assert applied(lexicon, "pune", norm=["पुणे"]) == {"lang": ["ne"], "norm": ["पुणे"], "entity": ["B-LOC"]}


def test_the_earliest_and_longest_phrase_wins():
    lexicon = {"a b": "PER", "a b c": "LOC", "c d": "ORG", "d": "MISC"}
    assert applied(lexicon, "a b c d")["entity"] == ["B-LOC", "I-LOC", "I-LOC", "B-MISC"]


@pytest.mark.parametrize("entry", [5, ("hi", 5), {"tag": "hi"}, ("ne", "a", "ORG", "b"), None])
def test_a_bad_entry_in_a_mapping_is_named(entry):
    with pytest.raises(khichdi.InputError, match="lexicon entry 'kal'"):
        Lexicon({"kal": entry}, TAGS)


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
        ("b\tne\tब\tORG\tx", "too many"),
        ("b\t\t\tbrand", "unknown entity type 'BRAND'"),
        ("b\thi\t\tLOC", "an entity is a name"),
    ],
)
def test_a_bad_entry_is_named_with_its_line(fake_model, tmp_path, line, message):
    (tmp_path / "words.tsv").write_text(f"a\thi\n{line}\n", "utf-8")
    with pytest.raises(khichdi.InputError, match=f"words.tsv:2: .*{message}"):
        khichdi.load(fake_model, lexicon=tmp_path / "words.tsv")
