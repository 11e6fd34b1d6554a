from functools import partial

import pandas as pd
import pytest
from commands import assert_fails, write

from khichdi.fields import FIELDS, WITH_CONFIDENCE

READERS = {
    "csv": pd.read_csv,
    "tsv": partial(pd.read_csv, sep="\t"),
    "xlsx": partial(pd.read_excel, engine="openpyxl"),
    "parquet": pd.read_parquet,
    "jsonl": partial(pd.read_json, lines=True),
    "json": pd.read_json,
}


@pytest.mark.parametrize("to", READERS)
def test_a_row_for_each_token(run, to):
    write("a.csv", "user,lang,text\nasha,und,\ndev,und,Pune. chalo ws\n")
    run("parse", "a.csv", "--rows", "tokens", "-o", f"out.{to}")
    table = READERS[to](f"out.{to}")
    assert table[["post", "sentence", "token", "form"]].values.tolist() == [
        [2, 1, 1, "Pune"],
        [2, 1, 2, "."],
        [2, 2, 1, "chalo"],
        [2, 2, 2, "ws"],
    ]
    assert table.iloc[-1].to_dict() == {
        "user": "dev",
        "post_lang": "und",
        "post": 2,
        "sentence": 2,
        "token": 2,
        "form": "ws",
        "start": 12,
        "end": 14,
        "lang": "en",
        "norm": "was",
        "upos": "NOUN",
        "head": 1,
        "deprel": "dep",
        "lemma": "be",
        "feats": "Mood=Ind|Tense=Past|VerbForm=Fin",
        "entity": "O",
        "head_form": "chalo",
        "head_lemma": "चलना",
        "head_lang": "hi",
        "post_language": "hi-en",
    }
    assert set(table) >= FIELDS and table["entity"][0] == "B-LOC" and pd.isna(table["head_form"][0])


@pytest.mark.parametrize("to", READERS)
def test_confidences_on_request(run, to):
    run("parse", "--text", "kal box", "--rows", "tokens", "--confidence", "-o", f"out.{to}")
    table = READERS[to](f"out.{to}")
    assert all(table[f"{field}_confidence"].tolist() == [0.99, 0.5] for field in WITH_CONFIDENCE)
    assert "sentence_confidence" in table


def test_a_corrected_treebank_becomes_a_table(run):
    conllu = run("parse", write("a.csv", "user,text\ndev,kal. ghar")).out
    run(
        "parse",
        write("a.conllu", conllu.replace("NOUN", "ADV", 1)),
        "--keep",
        "--rows",
        "tokens",
        "-o",
        "b.csv",
    )
    assert pd.read_csv("b.csv")[["sent_id", "user", "upos"]].values.tolist() == [
        ["1-1", "dev", "ADV"],
        ["1-1", "dev", "SYM"],
        ["1-2", "dev", "NOUN"],
    ]


def test_a_format_with_no_rows_is_refused(run):
    assert_fails(run("parse", "--text", "kal", "--rows", "tokens", "-o", "a.conllu"), "--rows tokens")
