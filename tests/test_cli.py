import csv
import gzip
import json
import sys
from functools import partial
from pathlib import Path

import pytest
from commands import assert_fails, json_lines, write
from fakes import FakeStage

from khichdi import Pipeline
from khichdi.fields import WITH_CONFIDENCE
from khichdi.storage.folder import ModelFolder


def test_a_pipe_gets_conllu(run):
    assert run("parse", "--text", "kal!").out == (
        "# newdoc id = 1\n# sent_id = 1-1\n# text = kal!\n"
        "1\tkal\tकल\tNOUN\t_\t_\t0\troot\t_\tCSID=hi|Lang=hi|Norm=कल|SpaceAfter=No\n"
        "2\t!\t!\tSYM\t_\t_\t1\tdep\t_\tCSID=univ\n\n"
    )


def test_the_table(run):
    assert run("parse", "--text", "Asha ws", "--to", "table").out.splitlines() == [
        "Asha was",
        "",
        "#  form  lang  upos  head  deprel  feats         entity  norm  lemma",
        "1  Asha  ne    NOUN     0  root                  B-PER   Asha  Asha",
        "2  ws    en    NOUN     1  dep     Ind Past Fin          was   be",
        "",
        "language: en; PER: Asha",
        "",
    ]


def test_json_has_every_output(run):
    [doc] = json_lines(run("parse", "--text", "Asha Rao ghar ws", "--to", "jsonl").out)
    assert doc["language"] == "hi-en"
    assert doc["entities"] == [{"text": "Asha Rao", "start": 0, "end": 8, "label": "PER"}]
    assert doc["sentences"][0]["tokens"][2] == {
        "form": "ghar",
        "start": 9,
        "end": 13,
        "lang": "hi",
        "norm": "घर",
        "upos": "NOUN",
        "head": 1,
        "deprel": "dep",
        "lemma": "घर",
        "feats": "Gender=Masc|Number=Sing",
        "entity": "O",
        "confidence": dict.fromkeys(WITH_CONFIDENCE, 0.99),
    }


def test_confidences_go_to_misc_on_request(run):
    assert "0.5" not in run("parse", "--text", "box").out
    assert run("parse", "--text", "box", "--confidence").out.count("=0.5") == len(WITH_CONFIDENCE)
    assert_fails(run("parse", "--text", "box", "--confidence", "--to", "csv"), "--rows tokens")


def test_script_and_conventions_reach_the_model(run, monkeypatch):
    asked = []

    class Recording(Pipeline):
        def pipe(self, texts, *, fields, script):
            asked.append(script)
            return super().pipe(texts, fields=fields)

    def load(model, *, conventions, **_):
        asked.append(conventions)
        return Recording([FakeStage()])

    monkeypatch.setattr("khichdi.cli.parse.load", load)
    run("parse", "--script", "roman", "--conventions", "treebank", stdin=b"kal")
    run("parse", stdin=b"kal")
    assert asked == ["treebank", "roman", None, "mixed"]


def test_the_version_names_the_model(cli):
    assert cli("--version").out.splitlines()[1] == f"model fast {ModelFolder.open('fast').checksum}"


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


def test_csv_gains_a_column(run):
    write("a.csv", 'Post;normalized;n\n"=kal\nka";x;-1\n')
    assert run("parse", "a.csv", "--column", "post", "-o", "out.csv").code == 0
    with Path("out.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file)) == [
            ["\ufeffPost", "normalized", "n", "normalized_2"],
            ["'=kal\nka", "x", "-1", "'=कल\nका"],
        ]


def test_a_posts_row_can_gain_the_other_outputs(run):
    out = run("parse", "--text", "Pune chalo", "--to", "csv", "--add", "language,lemmas,entities").out
    [row] = csv.DictReader(out.splitlines())
    assert json.loads(row.pop("entities")) == [{"text": "Pune", "start": 0, "end": 4, "label": "LOC"}]
    assert row == {"text": "Pune chalo", "normalized": "Pune चलो", "language": "hi", "lemmas": "Pune चलना"}
    assert_fails(run("parse", "--text", "a", "--to", "csv", "--add", "trees"), "'trees'", "entities")


def test_csv_has_every_field_of_uneven_json(run):
    write("a.jsonl", '{"text": "kal"}\n{"tags": ["a"], "text": "ka"}')
    assert (
        run("parse", "a.jsonl", "--to", "csv").out == 'text,tags,normalized\r\nkal,,कल\r\nka,"[""a""]",का\r\n'
    )


def test_html_is_a_whole_page(run):
    page = run("parse", "--text", "kal <script>", "--to", "html").out
    assert "कल" in page and "<script>" not in page and page.rstrip().endswith("</html>")


CORRECTED = """# mine
1\tkal\tL\tADV\tX\tF=1\t_\t_\t_\tCSID=en|NER=B-ORG|My=1
2\tka\t_\t_\t_\t_\t0\t_\t_\tCSID=hi
"""


def test_conllu_keeps_what_is_not_predicted(run):
    lines = run("parse", write("a.conllu", CORRECTED)).out.splitlines()
    assert lines[:3] == ["# mine", "# sent_id = 1-1", "# text = kal ka"]
    assert lines[3] == "1\tkal\tकल\tNOUN\tX\t_\t0\troot\t_\tCSID=hi|Lang=hi|Norm=कल|My=1"


def test_corrections_stay_and_constrain(run):
    assert run("parse", write("a.conllu", CORRECTED), "--keep").out.splitlines()[3:5] == [
        "1\tkal\tL\tADV\tX\tF=1\t2\tdep\t_\tCSID=en|Lang=en|NER=B-ORG|My=1",
        "2\tka\tका\tNOUN\t_\t_\t0\troot\t_\tCSID=hi|Lang=hi|Norm=का",
    ]
    write("b.conllu", CORRECTED + "\n" + CORRECTED.replace("\t0\t", "\t2\t"))
    assert_fails(run("parse", "b.conllu", "--keep"), "b.conllu:5", "cycle")


def test_slips_in_corrections_are_caught(run):
    assert_fails(run("parse", write("a.conllu", CORRECTED.replace("ADV", "Nuon")), "--keep"), ":2", "NOUN?")
    result = run("parse", write("b.conllu", f"{CORRECTED}\n{CORRECTED}".replace("=hi", "=Hindi")), "--keep")
    assert result.code == 0 and result.err.count("'Hindi'") == 1
    assert_fails(run("parse", "--keep", stdin=CORRECTED.encode()), "--from conllu")


def test_a_norm_that_a_lexicon_pinned_survives_without_it(run):
    run("parse", "--text", "plz kal", "--lexicon", write("words.csv", "plz,en,plz"), "-o", "a.conllu")
    assert run("parse", "a.conllu", "--keep", "--to", "text").out == "plz कल\n"


def test_our_own_files_parsed_together_get_unique_ids(run):
    run("parse", "--text", "kal. ghar", "-o", "a.conllu")
    lines = run("parse", "a.conllu", "a.conllu").out.splitlines()
    assert [line.split()[-1] for line in lines if "sent_id" in line] == ["1-1", "1-2", "2-1", "2-2"]


@pytest.mark.parametrize("command", ["parse", "filter"])
@pytest.mark.parametrize("name", ["x.docx", "x.csv.zip", "x.svg", "x.xls", "x.xlsx.gz"])
def test_a_name_that_cannot_be_written_is_refused(run, command, name):
    assert_fails(run(command, "-o", name, stdin=b"kal match"), name)
    assert_fails(run(command, "-o", name, "--to", "text", stdin=b"kal match"), name)
    assert not Path(name).exists()


def test_a_write_protected_file_is_not_replaced(run):
    Path(write("out.txt", "old")).chmod(0o444)
    assert_fails(run("parse", "--text", "kal", "-o", "out.txt"), "write-protected")
    assert Path("out.txt").read_text() == "old"


@pytest.mark.parametrize(
    ("name", "content", "bad_lines"),
    [
        ("a.csv", b'id,text\n1,kal\n2,a,b\n3,\xff\n4,"open\n5,ghar\n', [3, 4, 5]),
        ("a.jsonl", b'"kal"\n{"text": \n{"text": 5}\n{"post": "a"}\n"ghar"', [2, 3, 4]),
        ("a.json", b'["kal",\n7,\n{"text": []},\n"ghar"]', [2, 3]),
        ("a.txt", b"kal\n\xff\n" + b"a" * 1_000_001 + b"\nghar", [2, 3]),
        ("a.conllu", b"1\tkal" + b"\t_" * 8 + b"\n\n1\tshort\n\n1\tghar" + b"\t_" * 8, [3]),
    ],
    ids=["csv", "jsonl", "json", "text", "conllu"],
)
def test_skip_bad_names_each_bad_record_and_counts_them(run, name, content, bad_lines):
    Path(name).write_bytes(content)
    assert_fails(run("parse", name), f"{name}:{bad_lines[0]}")
    result = run("parse", name, "--skip-bad", "--to", "text")
    assert (result.code, result.out) == (0, "कल\nघर\n")
    *named, count = result.err.splitlines()
    assert [line.split(":")[1:3] for line in named] == [[f" skipped {name}", str(n)] for n in bad_lines]
    assert count.endswith(f"skipped {len(bad_lines)} of {len(bad_lines) + 2} records")


def test_stats_can_skip_bad_records_too(run):
    result = run("stats", write("a.jsonl", '"kal"\n7'), "--skip-bad", "--to", "json")
    assert json.loads(result.out)["corpus"]["posts"] == 1 and "skipped 1 of 2" in result.err


def test_skipping_every_record_is_an_error(run):
    result = run("parse", write("a.jsonl", '{"post": "kal"}'), "--skip-bad", "-o", "out.csv")
    assert result.code == 1 and "no record" in result.err and not Path("out.csv").exists()


@pytest.mark.parametrize(("module", "name"), [("xlsxwriter", "a.xlsx"), ("pyarrow", "a.parquet")])
def test_a_missing_library_names_its_extra(run, monkeypatch, module, name):
    monkeypatch.setitem(sys.modules, module, None)
    assert_fails(run("parse", "--text", "kal", "-o", name), "khichdi[tables]")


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


def test_transliterate(run):
    assert run("transliterate", "kal", "-n", "1").out == "kal\tकल 0.750\n"
    lines = run("transliterate", "-", "--to", "jsonl", "-n", "1", stdin=b"hai\r\n\n").out.splitlines()
    assert list(map(json.loads, lines)) == [
        {"word": "hai", "candidates": [{"form": "है", "score": 0.75}]},
        {"word": "", "candidates": []},
    ]
    assert_fails(run("transliterate", "-", stdin=b"a\nb c"), "standard input:2", "several words")
    run("transliterate", "kal", "hai", "-o", "out.json")
    assert [record["word"] for record in json.loads(Path("out.json").read_text("utf-8"))] == ["kal", "hai"]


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
