import json
from pathlib import Path

import fakes
import pandas as pd
import pytest
from commands import assert_fails, json_lines, write

from khichdi.formats.conllu import read_conllu

POSTS = "id,text\n1,kal match\n2,all english\n"


@pytest.fixture
def tags(monkeypatch):
    """Words that the fake model gives another language tag."""
    changed, language = {}, fakes.language
    monkeypatch.setattr(fakes, "language", lambda form: changed.get(form) or language(form))
    return changed


def test_records_are_kept_unchanged(run):
    header, mixed = "\ufeffid;Text\r\n", '"2";"kal ka\nmatch"\r\n'
    write("a.csv", header + "1;kal ka hai ghar match\r\n" + mixed + "3;all english\r\n4;\r\n")
    run("filter", "a.csv", "a.csv", "-o", "out.csv")
    assert Path("out.csv").read_bytes().decode() == header + mixed * 2
    assert run("filter", "a.csv", "--min-ratio", "0.2").out.count("match") == 2
    assert_fails(run("filter", "a.csv", write("b.csv", "text,id\n")), "b.csv", "header")


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("out.jsonl", lambda name: pd.read_json(name, lines=True, dtype=str)),
        ("out.json", lambda name: pd.read_json(name, dtype=str)),
        ("out.tsv", lambda name: pd.read_csv(name, sep="\t", dtype=str)),
        ("out.xlsx", lambda name: pd.read_excel(name, dtype=str, engine="openpyxl")),
        ("out.parquet", pd.read_parquet),
    ],
)
def test_the_outputs_name_decides_its_format(run, name, read):
    run("filter", write("a.csv", POSTS), "-o", name)
    assert read(name).to_dict("records") == [{"id": "1", "text": "kal match"}]
    assert json_lines(run("filter", name, "--to", "jsonl").out) == [{"id": "1", "text": "kal match"}]


def test_an_array_stays_an_array(run):
    write("a.json", '[{"n": 1.10,\n "text": "kal match"}, "all english", "ghar pen"]')
    out = run("filter", "a.json").out
    assert "1.10" in out and json.loads(out) == [{"n": 1.1, "text": "kal match"}, "ghar pen"]


def test_filter_makes_no_analysis(run):
    assert_fails(run("filter", write("a.csv", POSTS), "-o", "out.conllu"), "parse what it keeps")


def test_retweet_marks_other_languages_and_mixed_words_count_for_neither(run, tags):
    tags.update(hola="other", teacheron="mixed")
    posts = b"RT kal\nkal hola\nkal teacheron\nkal match teacheron\nhola hola hola kal match\n"
    assert run("filter", stdin=posts).out == "kal match teacheron\n"


def test_another_language_pair_must_be_named(run, tags):
    tags.update(naalai="ta")
    assert_fails(run("filter", stdin=b"naalai match"), "'hi'", "--languages")
    assert run("filter", "--languages", "ta,en", stdin=b"naalai match\nok").out == "naalai match\n"
    assert_fails(run("filter", "--languages", "tamil,en", stdin=b"naalai match"), "'tamil'")
    assert run("filter", stdin=b"all english") == (0, "", "")


@pytest.mark.parametrize("order", [["--least-confident-first"], ["--by", "lemma"], ["--by", "entity"]])
def test_the_least_confident_come_first(run, order):
    posts = b"kal match\nkal box\nkal ka fox pen\nghar pen"
    assert run("filter", *order, stdin=posts).out == "kal box\nkal ka fox pen\nkal match\nghar pen\n"


def test_spam_and_other_languages_come_last(run, tags):
    tags.update(hola="other", amigox="other")
    last = ["kal box 😂😂😂😂😂😂", "box box box box box kal", "hola amigox box", "😂"]
    first = ["kal ka fox 😂", "kal match"]
    posts = "\n".join(last + first).encode()
    ordered = run("filter", "--least-confident-first", "--min-ratio", "0", stdin=posts).out.splitlines()
    assert ordered[:2] == first and sorted(ordered[2:]) == sorted(last)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_reordered_sentences_keep_their_meta_and_have_unique_ids(run, ending):
    for user, text in [("asha", "kal match. ghar pen"), ("dev", "all english. kal box. ghar fox")]:
        conllu = run("parse", write("a.csv", f"user,text\n{user},{text}")).out
        write(f"{user}.conllu", conllu.replace("\n", ending))
    run("filter", "asha.conllu", "dev.conllu", "--least-confident-first", "-o", "out.conllu")
    assert [(doc.meta["sent_id"], doc.meta["user"]) for doc in read_conllu("out.conllu")] == [
        ("2-2", "dev"),
        ("2-3", "dev"),
        ("1-1", "asha"),
        ("1-2", "asha"),
    ]
