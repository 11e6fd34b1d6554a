import bz2
import csv
import gzip
import io
import lzma
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from khichdi import InputError
from khichdi.formats.conllu import read_conllu, to_conllu
from khichdi.formats.entries import MAX_RECORD_LINES
from khichdi.formats.files import open_output
from khichdi.formats.formulas import inert, unguarded
from khichdi.formats.records import Source
from khichdi.formats.terminal import to_table

CONLLU = """# sent_id = a
# note = keep me
# text = kal didn't
1\tkal\tकल\tNOUN\tNN\tCase=Nom\t2\tobl\t2:obl\tCSID=hi|Lang=hi|Norm=कल|Gloss=tomorrow
2-3\tdidn't\t_\t_\t_\t_\t_\t_\t_\t_
2\tdid\tdo\tVERB\t_\t_\t0\troot\t0:root\tCSID=en|Lang=en
3\tn't\tnot\tPART\t_\t_\t2\tadvmod\t2:advmod\tCSID=en|Lang=en|Norm=not
3.1\tgo\t_\t_\t_\t_\t_\t_\t2:xcomp\t_

"""


@pytest.fixture
def file(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize("content", [CONLLU, "\ufeff\r\n" + CONLLU.replace("\n", "\r\n"), CONLLU.rstrip()])
def test_conllu_round_trip(file, content):
    [doc] = read_conllu(file("a.conllu", content))
    assert doc.tokens[1][:8] == ("did", 4, 7, "en", "did", "VERB", 0, "root")
    assert to_conllu(doc) == CONLLU


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files(tmp_path, file, suffix, module):
    path = tmp_path / f"a.conllu.{suffix}"
    with open_output(path) as out:
        out.write(CONLLU)
    assert module.decompress(path.read_bytes()).decode() == CONLLU
    assert [doc.text for doc in read_conllu(path)] == ["kal didn't"]
    for damaged in (path.read_bytes()[:-20], CONLLU):
        with pytest.raises(InputError, match="cannot read"):
            list(read_conllu(file(path.name, damaged)))


def test_the_crawlers_format(file):
    [doc] = read_conllu(
        file("a", "1\tkl\tकल\tNOUN\t_\t_\t0\troot\thi\t_\n2\t!\t!\tPUNCT\t_\t_\t1\tpunct\tuniv\t_\n")
    )
    assert [(token.lang, token.norm) for token in doc.tokens] == [("hi", "कल"), ("univ", "!")]
    assert "1\tkl\t_\tNOUN\t_\t_\t0\troot\t_\tCSID=hi|Lang=hi|Norm=कल\n" in to_conllu(doc)


def test_what_is_written_reads_back(fake, file):
    doc = fake("krdo,  a |")
    doc.sentences[0].tokens[2] = doc.tokens[2]._replace(lang="ne", norm="x|y\\p=z")
    doc.meta = {"user": "a\u2028b\ne\u0301", "likes": [1]}
    written = to_conllu(doc, 7)
    [back] = read_conllu(file("a.conllu", written))
    assert [token[3:8] for token in back.tokens] == [token[3:8] for token in doc.tokens]
    assert (back.text, back.meta) == ("krdo, a |", {"sent_id": "7-1", **doc.meta})
    assert "Lang=ne" not in written


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\tNN", "", ":4: .*9 tab"),
        ("\tNN", "\t", ":4: .*empty"),
        ("\t2\tobl", "\t9\tobl", ":4: the HEAD"),
        ("\n3\t", "\n5\t", ":7: the ID"),
    ],
)
def test_malformed_conllu(file, old, new, message):
    with pytest.raises(InputError, match=message):
        list(read_conllu(file("a.conllu", CONLLU.replace(old, new))))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'id,text\n1,"kal, ""ghar"""\n2,\n'),
        ("a.CSV", '\ufeff\r\nid;Text ;;\r\n;;;\r\n1;"kal, ""ghar""";;\r\n\r\n2;;;'),
        ("a.csv", 'sep=;\rid;TEXT\r1;kal, "ghar"\r2;\r'),
        ("a.tsv", 'id\ttext\n1\tkal, "ghar"\n2\t\n'),
        ("a.tsv", 'id\ttext\n1\t"kal, ""ghar"""\n2\t\n'),
        ("a.jsonl", '\ufeff{"id": "1", "Text": "kal, \\"ghar\\""}\r\n\r\n{"id": "2", "text": null}'),
    ],
)
def test_files_as_people_save_them(file, name, content):
    records = [
        (record.fields["id"], record.fields[record.column] or "") for record in Source(file(name, content))
    ]
    assert records == [("1", 'kal, "ghar"'), ("2", "")]


def test_stray_quotes_in_tsv_swallow_nothing(file):
    posts = ['"kal aana', "ghar", '"kyun" bola', '"akela']
    source = Source(file("a.tsv", "id\ttext\n" + "".join(f"1\t{post}\n" for post in posts)))
    assert [record.fields["text"] for record in source] == posts


def test_two_stray_quotes_in_tsv_merge_no_rows(file):
    posts = ['"yaar kya baat hai', "kal milte hain", 'naya tv 55"', "ok"]
    source = Source(file("a.tsv", "id\ttext\n" + "".join(f"1\t{post}\n" for post in posts)))
    assert [record.text for record in source] == posts


def test_an_empty_post_in_a_table_of_one_column_keeps_its_row(file):
    assert [record.text for record in Source(file("a.csv", 'text\nkal\n""\nok\n'))] == ["kal", "", "ok"]


def test_many_rows_of_stray_quotes_are_all_read(file):
    source = Source(file("a.tsv", "item\ttext\n" + 'tv 55"\t"acha hai\n' * 20_000))
    assert [record.text for record in source] == ['"acha hai'] * 20_000


def test_a_very_wide_header(file):
    [record] = Source(file("a.csv", "note," * 16_000 + "text\n" + "," * 16_000 + "kal"))
    assert record.text == "kal" and list(record.fields)[-2] == "note_16000"


def test_an_unclosed_quote_is_refused_without_holding_the_file(file):
    source = Source(file("a.csv", 'id,text\n1,"open\n' + "2,kal\n" * 20 * MAX_RECORD_LINES))
    tracemalloc.start()
    with pytest.raises(InputError, match=r":2: .*closing quote"):
        list(source)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20_000_000


@given(st.lists(st.text('a ,;"\n\r\t\u2028'), max_size=4), st.sampled_from(",;\t"))
def test_any_table_that_a_spreadsheet_writes(tmp_path_factory, posts, delimiter):
    content = io.StringIO()
    csv.writer(content, delimiter=delimiter).writerows([("id", "text"), *enumerate(posts)])
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(content.getvalue().encode())
    source = Source(path)
    records = list(source)
    assert [record.fields["text"] for record in records] == posts
    assert source.header + "".join(record.raw for record in records) == content.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,post\n", ":1: .*header, has no column 'text' .*'post'"),
        ("a.csv", "text,text\n", ":1: .*2 columns named"),
        ("a.csv", 'id,text\n1,"a\nb"\n2,a,b\n', ":4: the row has 3 fields"),
        ("a.csv", 'id,text\n1,"a\n2,b\n', ":2: a quoted field"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', ":2: not JSON"),
        ("a.jsonl", '[{"text": "a"}]', ":1: not JSON Lines"),
        ("a.jsonl", '{"text": 5}', ":1: 'text' holds 5"),
        ("a.txt", b"ok\ncaf\xe9\n", ":2: not UTF-8"),
        ("a.txt", "ok".encode("utf-16-le"), ":1: not UTF-8"),
    ],
)
def test_a_bad_record_is_named_with_its_line(file, name, content, message):
    with pytest.raises(InputError, match=name + message):
        list(Source(file(name, content)))


@pytest.mark.parametrize(
    "cell", ["=1+1", "+A1", "-1+2", "- plz call", "@SUM(A1)", "+cmd|' /C x'!A0", "\t=1", "+91-00000-00000"]
)
def test_what_a_spreadsheet_would_compute_is_guarded(cell):
    assert inert(cell) == "'" + cell


@pytest.mark.parametrize(
    "cell",
    ["@asha kal aana", "@asha kal (9 baje)", "+91 00000 00000", "-", "-5", "-.5", "-_-", "a=b", "'kal'"],
)
def test_every_other_cell_is_left_alone(cell):
    assert inert(cell) == unguarded(cell) == cell


@given(st.text("'=+-@ a1(|!"))
def test_the_guard_can_always_be_undone(cell):
    assert unguarded(inert(cell)) == cell


@pytest.mark.parametrize("command", [["parse"], ["filter", "--min-ratio", "0"]])
def test_reading_our_own_csv_undoes_the_guard(run, file, command):
    run(*command, file("a.jsonl", '{"=n": "-1+2", "text": "- plz call"}'), "-o", "out.csv")
    [record] = Source("out.csv")
    assert "'- plz call" in record.raw
    assert (record.text, record.fields["=n"]) == ("- plz call", "-1+2")


def test_a_post_cannot_command_the_terminal(fake):
    assert "\x1b" not in to_table(fake("kal \x1b[2J"))
