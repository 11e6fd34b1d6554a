import csv
import gzip
import json
import os
import signal
from functools import partial
from pathlib import Path

import pytest

from khichdi import InputError, KhichdiError
from khichdi.cli.workers import in_workers


@pytest.fixture
def run(cli, fake_model):
    return lambda command, *arguments, **options: cli(command, "--model", fake_model, *arguments, **options)


def write(name, content):
    Path(name).write_bytes(content.encode())
    return name


def assert_fails(result, *words):
    assert result.code == 1 and result.err.count("\n") == 1, result
    assert all(word in result.err for word in words), result


def test_a_pipe_gets_conllu(run):
    assert run("parse", "--text", "kal!").out == (
        "# newdoc id = 1\n# sent_id = 1-1\n# text = kal!\n"
        "1\tkal\t_\tNOUN\t_\t_\t0\troot\t_\tCSID=hi|Lang=hi|Norm=कल|SpaceAfter=No\n"
        "2\t!\t_\tSYM\t_\t_\t1\tdep\t_\tCSID=univ\n\n"
    )


def test_the_table(run):
    assert run("parse", "--text", "it ws", "--to", "table").out.splitlines()[:5] == [
        "it was",
        "",
        "#  form  lang  upos  head  deprel  norm",
        "1  it    en    NOUN     0  root    it",
        "2  ws    en    NOUN     1  dep     was",
    ]


def test_blank_lines_keep_their_places(run):
    parse = partial(run, "parse", stdin="kal\r\n\r\nghar\u2028ka\n\n".encode())
    assert parse("--to", "text").out == "कल\n\nघर का\n\n"
    assert [len(json.loads(line)["sentences"]) for line in parse("--to", "jsonl").out.splitlines()] == [
        1,
        0,
        2,
        0,
    ]
    assert [line[12:] for line in parse().out.splitlines() if "sent_id" in line] == ["1-1", "3-1", "3-2"]


def test_several_files_of_several_kinds(run):
    Path("c.jsonl.gz").write_bytes(gzip.compress(b'{"id": 3, "text": "hai \\ud83d"}'))
    files = [write("a.tok", "kal!  ka"), write("b.csv", "id,text\n2,ghar"), "c.jsonl.gz"]
    assert run("parse", *files, "-o", "out.jsonl").code == 0
    docs = list(map(json.loads, Path("out.jsonl").read_text("utf-8").splitlines()))
    assert [(doc["normalized"], doc.get("meta")) for doc in docs] == [
        ("kal!  का", None),
        ("घर", {"id": "2"}),
        ("है \ud83d", {"id": 3}),
    ]
    assert docs[1]["sentences"][0]["tokens"] == [
        {
            "form": "ghar",
            "start": 0,
            "end": 4,
            "lang": "hi",
            "norm": "घर",
            "upos": "NOUN",
            "head": 0,
            "deprel": "root",
        }
        | {"confidence": dict.fromkeys(["lang", "norm", "upos", "head"], 0.99)}
    ]


def test_csv_gains_a_column(run):
    write("a.csv", 'Post;normalized;n\n"=kal\nka";x;-1\n')
    assert run("parse", "a.csv", "--column", "post", "-o", "out.csv").code == 0
    with Path("out.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file)) == [
            ["\ufeffPost", "normalized", "n", "normalized_2"],
            ["'=kal\nka", "x", "-1", "'=कल\nका"],
        ]


def test_csv_has_every_field_of_uneven_json(run):
    write("a.jsonl", '{"text": "kal"}\n{"tags": ["a"], "text": "ka"}')
    assert (
        run("parse", "a.jsonl", "--to", "csv").out == 'text,tags,normalized\r\nkal,,कल\r\nka,"[""a""]",का\r\n'
    )


def test_html_is_a_whole_page(run):
    page = run("parse", "--text", "kal <script>", "--to", "html").out
    assert "कल" in page and "<script>" not in page and page.rstrip().endswith("</html>")


CORRECTED = "# mine\n1\tkal\tL\tADV\tX\tF=1\t_\t_\t_\tCSID=ne|My=1\n2\tka\t_\t_\t_\t_\t0\t_\t_\tCSID=hi\n"


def test_conllu_keeps_what_is_not_predicted(run):
    lines = run("parse", write("a.conllu", CORRECTED)).out.splitlines()
    assert lines[:3] == ["# mine", "# sent_id = 1-1", "# text = kal ka"]
    assert lines[3] == "1\tkal\tL\tNOUN\tX\tF=1\t0\troot\t_\tCSID=hi|Lang=hi|Norm=कल|My=1"


def test_corrections_stay_and_constrain(run):
    assert run("parse", write("a.conllu", CORRECTED), "--keep").out.splitlines()[3:5] == [
        "1\tkal\tL\tADV\tX\tF=1\t2\tdep\t_\tCSID=ne|My=1",
        "2\tka\t_\tNOUN\t_\t_\t0\troot\t_\tCSID=hi|Lang=hi|Norm=का",
    ]
    write("b.conllu", CORRECTED + "\n" + CORRECTED.replace("\t0\t", "\t2\t"))
    assert_fails(run("parse", "b.conllu", "--keep"), "b.conllu:5", "cycle")


def test_errors_are_one_line(run, cli, fake_model):
    assert_fails(run("parse", "missing.txt"), "missing.txt", "no such file")
    assert_fails(run("parse", "."), "directory")
    assert_fails(run("parse", "--text", "caf\udce9"), "--text", "UTF-8")
    assert_fails(run("parse", "--text", "a", "-o", "no/out.txt"), "no/out.txt", "cannot write")
    assert_fails(run("parse", "--column", "post"), "--from")
    assert_fails(cli("parse", "--text", "a", "--model", "nothing"), "nothing", "not a model")
    for manifest, cause in [('{"format": 99}', "newer"), ("{", "damaged")]:
        (fake_model / "manifest.json").write_text(manifest)
        assert_fails(run("parse", "--text", "a"), str(fake_model), cause)


@pytest.mark.parametrize(
    ("line", "cause"), [(b"\xff", "UTF-8"), (b"a" * 1_000_001, "limit")], ids=["bytes", "size"]
)
def test_what_precedes_a_bad_line_is_written(run, line, cause):
    result = run("parse", "--to", "text", stdin=b"kal\n" + line)
    assert_fails(result, "standard input:2", cause)
    assert result.out == "कल\n"


def test_output_is_whole_or_untouched(run):
    Path(write("out.txt", "old")).chmod(0o600)
    assert_fails(run("parse", "-o", "out.txt", stdin=b"kal\n\xff"))
    assert Path("out.txt").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["model", "out.txt"]
    run("parse", "-o", "out.txt", stdin=b"kal")
    assert Path("out.txt").read_text("utf-8") == "कल\n" and Path("out.txt").stat().st_mode & 0o777 == 0o600


def test_output_never_replaces_an_input(run):
    Path("link.txt").symlink_to(write("a.txt", "kal"))
    assert_fails(run("parse", "a.txt", "-o", "link.txt"), "also an input")
    assert_fails(run("filter", "a.txt", "--lexicon", write("b.tsv", "a\thi"), "-o", "b.tsv"), "also an input")
    assert Path("a.txt").read_text() == "kal"


def test_filter_keeps_records_unchanged(run):
    header, mixed = "\ufeffid;Text\r\n", '"2";"kal ka\nmatch"\r\n'
    write("a.csv", header + "1;kal ka hai ghar match\r\n" + mixed + "3;all english\r\n4;\r\n")
    run("filter", "a.csv", "a.csv", "-o", "out.csv")
    assert Path("out.csv").read_bytes().decode() == header + mixed * 2
    assert run("filter", "a.csv", "--min-ratio", "0.2").out.count("match") == 2
    assert_fails(run("filter", "a.csv", write("b.csv", "text,id\n")), "b.csv", "header")


def test_filter_orders_by_confidence(run):
    posts = b"kal match\nkal box\nkal ka fox pen\nghar pen"
    assert (
        run("filter", "--least-confident-first", stdin=posts).out
        == "kal box\nkal ka fox pen\nkal match\nghar pen\n"
    )


def test_transliterate(run):
    assert run("transliterate", "kal", "-n", "1").out == "kal\tकल 0.750\n"
    lines = run("transliterate", "-", "--to", "jsonl", "-n", "1", stdin=b"hai\r\n\n").out.splitlines()
    assert list(map(json.loads, lines)) == [
        {"word": "hai", "candidates": [{"form": "है", "score": 0.75}]},
        {"word": "", "candidates": []},
    ]
    assert_fails(run("transliterate", "-", stdin=b"a\nb c"), "standard input:2", "several words")


def test_evaluate(run, cli, fake_model):
    gold = run("parse", "--text", "kal ka match. ghar chalo").out
    write("gold.conllu", gold.replace("NOUN", "ADV", 1))
    write("other.conllu", gold.replace("NOUN", "X", 2))
    scores = json.loads(run("evaluate", "gold.conllu", "--raw", "--to", "json").out)["scores"]
    assert [scores[name]["score"] for name in ("sentences", "upos", "las")] == [100, 83.33, 100]
    assert (
        json.loads(run("evaluate", "gold.conllu", "--given", "upos", "--to", "json").out)["scores"]["upos"][
            "score"
        ]
        == 100
    )
    compare = ("evaluate", "gold.conllu", "--system", "other.conllu", "--baseline", fake_model)
    result = json.loads(cli(*compare, "--to", "json").out)
    assert result["comparison"]["upos"]["gain"] == -16.67 and result["kappa"]["lang"] == 1
    assert all(
        title in cli(*compare).out for title in ("66.67", "kappa", "switch points", "by relation", "baseline")
    )
    write("short.conllu", gold.split("\n\n")[0])
    assert_fails(cli("evaluate", "gold.conllu", "--system", "short.conllu"), "short.conllu", "sentence 2")


def test_workers_keep_the_order_up_to_a_bad_item(monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))

    def items():
        yield from range(30)
        raise InputError("bad")

    done = []
    with pytest.raises(InputError):
        done.extend(in_workers(str, items(), 2))
    assert done == [(number, str(number)) for number in range(30)]


def test_a_dead_worker_is_an_error(monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    harmless, fatal = signal.SIGINT, signal.SIGKILL
    with pytest.raises(KhichdiError, match="worker process died"):
        list(in_workers(signal.raise_signal, iter([harmless, fatal, *[harmless] * 20]), 2))
