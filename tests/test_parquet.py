from datetime import date
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from commands import assert_fails, json_lines, write

TABLE = pa.table(
    {
        "id": pa.array([2**63 + 1, None], pa.uint64()),
        "stars": pa.array([5, 1], pa.int8()),
        "price": pa.array([Decimal("1.10"), None], pa.decimal128(6, 2)),
        "at": pa.array([1_000_000_001, 0], pa.timestamp("ns", "Asia/Kolkata")),
        "day": [date(2024, 1, 2), None],
        "city": pa.array(["Pune", "Pune"]).dictionary_encode(),
        "tags": [["a"], []],
        "msg": [{"body": "ghar", "seen": True}, None],
        "blob": [b"\xff", b""],
        "text": ["kal", None],
    }
)


def saved(table):
    pq.write_table(table, "a.parquet")
    return "a.parquet"


def test_each_column_keeps_its_type_and_values(run):
    run("parse", saved(TABLE), "-o", "out.parquet")
    out = pq.read_table("out.parquet")
    assert out.drop_columns("normalized").equals(pq.read_table("a.parquet"))
    assert out["normalized"].to_pylist() == ["कल", ""]


def test_pandas_gets_its_index_and_types_back(run):
    frame = pd.DataFrame({"text": ["kal", None], "n": pd.array([1, None], "Int64")}, index=[7, 9])
    frame.to_parquet("a.parquet")
    run("parse", "a.parquet", "-o", "out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet").drop(columns="normalized"), frame)


def test_typed_values_go_into_json(run):
    out = run("parse", saved(TABLE), "--column", "msg.body", "--to", "jsonl").out
    first, second = json_lines(out)
    assert (first["normalized"], second["normalized"]) == ("घर", "")
    assert '"price":1.10' in out and first["meta"]["at"].startswith("1970-01-01 05:30:01.000000001")
    assert [first["meta"][name] for name in ("id", "day", "blob")] == [2**63 + 1, "2024-01-02", "/w=="]


def test_a_column_of_json_gets_the_type_that_holds_all_its_values(run):
    write("a.jsonl", '{"text": "a", "n": 1, "x": 1, "y": 1}\n{"text": "b", "x": 0.5, "y": "b", "ok": true}')
    run("parse", "a.jsonl", "-o", "out.parquet")
    out = pq.read_table("out.parquet", columns=["n", "x", "y", "ok"])
    assert out.schema.types == [pa.int64(), pa.float64(), pa.string(), pa.bool_()]
    assert out.to_pydict() == {"n": [1, None], "x": [1, 0.5], "y": ["1", "b"], "ok": [None, True]}


def test_no_rows_still_make_a_table(run):
    run("parse", saved(TABLE.slice(0, 0)), "-o", "out.parquet")
    assert pq.read_table("out.parquet").shape == (0, TABLE.num_columns + 1)


def test_standard_input(run):
    content = Path(saved(TABLE)).read_bytes()
    assert run("parse", "--from", "parquet", "--to", "text", stdin=content).out == "कल\n\n"


def test_what_cannot_be_read_is_refused(run):
    assert_fails(run("parse", saved(TABLE), "--column", "stars"), "row 1", "not a string")
    assert_fails(run("parse", "a.parquet", "--column", "post"), "no column 'post'")
    Path("cut.parquet").write_bytes(Path("a.parquet").read_bytes()[:-9])
    assert_fails(run("parse", "cut.parquet"), "cut.parquet", "as Parquet")
