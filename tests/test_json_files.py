import json
from pathlib import Path

import pytest
from commands import assert_fails, json_lines, write
from hypothesis import given
from hypothesis import strategies as st

from khichdi.doc import Confidence, Doc, Sentence, Token
from khichdi.formats import json_files
from khichdi.formats.records import Source

NUMBERS = ["1e400", "1E5", "12345678901234567890123", "0.12345678901234567890123", "1.10", "-0", "NaN"]
RECORDS = [{"id": 1, "text": "kal"}, {"id": 2, "text": "ghar"}]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS),
        "\ufeff\r\n" + json.dumps(RECORDS, indent=2).replace("\n", "\r\n"),
        "\n".join(map(json.dumps, RECORDS)),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    ],
    ids=["array", "indented array", "lines", "indented objects"],
)
def test_a_json_file_in_and_out(run, content):
    run("parse", write("a.json", content), "-o", "out.json")
    docs = json.loads(Path("out.json").read_text("utf-8"))
    assert [(doc["normalized"], doc["meta"]) for doc in docs] == [("कल", {"id": 1}), ("घर", {"id": 2})]


def test_no_records_make_an_empty_array(run):
    assert json.loads(run("parse", write("a.json", "[ ]"), "--to", "json").out) == []


@given(
    st.lists(st.fixed_dictionaries({"text": st.text(), "n": st.integers() | st.none()}), max_size=3),
    st.integers(1, 9),
)
def test_an_array_reads_the_same_wherever_it_is_cut(tmp_path_factory, records, piece):
    path = tmp_path_factory.getbasetemp() / "any.json"
    path.write_text(json.dumps(records))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_files, "_PIECE_CHARACTERS", piece)
        assert [record.fields for record in Source(path)] == records


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('["kal",\n"ghar"', ":2: not JSON (expecting"),
        ('["kal",\n{text: "ghar"}]', ":2: not JSON (Expecting property name"),
        ('["kal"]\n["ghar"]', ":2: not JSON (there is more"),
        ('[{"text": "kal", "a": ' + "[" * 600 + "]" * 600 + "}]", "nested over the limit"),
        ("[" * 100_000, "nested over the limit"),
    ],
    ids=["cut short", "unquoted", "two arrays", "deep", "endless"],
)
def test_damaged_json_is_named_with_its_line(run, content, cause):
    assert_fails(run("parse", write("a.json", content)), cause)


def test_a_nested_column(run):
    write("a.jsonl", '{"msg": {"Body": "kal", "to": "dev"}}\n{"msg": null}\n{"msg.body": "ghar"}')
    docs = json_lines(run("parse", "a.jsonl", "--column", "msg.body", "--to", "jsonl").out)
    assert [doc["normalized"] for doc in docs] == ["कल", "", "घर"]
    assert docs[0]["meta"] == {"msg": {"to": "dev"}}
    assert_fails(run("parse", "a.jsonl", "--column", "msg"), "a.jsonl:1", "--column msg.")
    assert_fails(run("parse", "a.jsonl", "--column", "msg.text"), "a.jsonl:1", "'Body'")


@pytest.mark.parametrize("to", ["jsonl", "json", "csv", "conllu"])
@pytest.mark.parametrize("number", NUMBERS)
def test_numbers_come_back_as_they_were_written(run, number, to):
    run("parse", write("a.jsonl", f'{{"text": "kal", "n": [{number}]}}'), "-o", f"out.{to}")
    assert f"[{number}]" in Path(f"out.{to}").read_text("utf-8")
    assert f"[{number}]" in run("parse", f"out.{to}", "--to", "jsonl").out


def test_every_field_is_written_under_its_own_name():
    token = Token(*Token._fields[:-1], Confidence(*Confidence._fields))._replace(start=0, end=4)
    [written] = Doc("form", [Sentence([token])]).to_dict()["sentences"][0]["tokens"]
    assert written == token._asdict() | {"confidence": token.confidence._asdict()}


def test_no_reader_finds_a_line_break_inside_a_record(run):
    [doc] = json_lines(run("parse", "--text", "a\u2028b\x85c\u2029", "--to", "jsonl").out)
    assert doc["text"] == "a\u2028b\x85c\u2029"
