import json

import pytest

from khichdi.metrics.mixing import Mixing

POSTS = ["yaar kal ka match? it ws ghar", "", "plz chalo \x1b[2J", "😂"]
TURKISH_GERMAN = b"1\tev\t_\tNOUN\t_\t_\t0\troot\t_\tLang=tr\n2\tHaus\t_\tNOUN\t_\t_\t1\tnmod\t_\tLang=de\n\n"


@pytest.fixture
def run(cli, fake_model, tmp_path):
    (tmp_path / "posts.txt").write_text("\n".join(POSTS) + "\n", "utf-8")
    return lambda *arguments, **options: cli(*arguments, "--model", fake_model, **options)


def test_json_has_each_post_and_the_corpus_as_python_gives_them(run, fake):
    corpus = Mixing()
    posts = [{"text": doc.text, **corpus.add(doc).to_dict()} for doc in fake.pipe(POSTS)]
    expected = json.loads(json.dumps({"posts": posts, "corpus": corpus.to_dict()}))
    assert json.loads(run("stats", "posts.txt", "--to", "json").out) == expected
    assert json.loads(run("stats", "posts.txt", "--to", "json", "--summary").out) == expected | {"posts": []}


def test_the_table_has_a_line_for_each_post_and_no_escape_codes(run):
    lines = run("stats", "posts.txt").out.splitlines()
    assert lines[1].split()[:9] == ["1", "0.57", "42.9", "0.96", "0.33", "-0.42", "2.3", "2", "hi"]
    assert lines[2].split() == ["2", "-", "0.0", "-", "-", "-", "-", "0", "-"]
    assert lines[6].startswith("Posts: 4 (2 mixed")
    assert "\x1b" not in "".join(lines)


@pytest.mark.parametrize(("repeats", "rate"), [(19, "-"), (20, "100%")])
def test_a_rate_has_its_denominator_and_needs_twenty_cases(run, repeats, rate):
    out = run("stats", "--summary", stdin=b"kal match Asha\n" * repeats).out
    rows = [" ".join(line.split()) for line in out.splitlines()]
    assert f"hi → en {repeats} {repeats} {rate} kal match" in rows
    assert f"dep: hi → en {repeats} {repeats} {rate} kal → match" in rows
    assert f"NOUN {repeats} {repeats} {rate} {3 * repeats}" in rows


def test_other_columns_come_back_and_the_file_name_chooses_the_format(run, tmp_path):
    (tmp_path / "posts.csv").write_text("id,post\n7,kal match\n", "utf-8")
    for name in ("out.json", "out.html"):
        assert run("stats", "posts.csv", "--column", "post", "-o", name).code == 0
    assert json.loads((tmp_path / "out.json").read_text("utf-8"))["posts"][0]["meta"] == {"id": "7"}
    assert (tmp_path / "out.html").read_text("utf-8").startswith("<!doctype html>")
    assert ".json or .html" in run("stats", "posts.txt", "-o", "out.csv").err


def test_parsed_conllu_gives_the_measures_of_its_posts(run):
    stdin = b"yaar kal match? it ws ghar. chalo!\nplz chalo\n"
    run("parse", "-o", "parsed.conllu", stdin=stdin)
    raw, parsed = (
        json.loads(run("stats", name, "--to", "json", stdin=stdin).out) for name in ("-", "parsed.conllu")
    )
    for post in parsed["posts"]:
        del post["meta"]
    assert parsed == raw


def test_a_treebanks_own_tags_are_used_and_another_pair_has_to_be_named(run):
    arguments = ("stats", "--from", "conllu", "--to", "json")
    refused = run(*arguments, stdin=TURKISH_GERMAN)
    assert (refused.code, "--languages" in refused.err) == (1, True)
    corpus = json.loads(run(*arguments, "--languages", "tr,de", stdin=TURKISH_GERMAN).out)["corpus"]
    assert (corpus["cmi"], list(corpus["switches_by_deprel"])) == (50, ["nmod"])
    assert "two different tags" in run(*arguments, "--languages", "tr").err


@pytest.mark.parametrize(
    ("to", "expected"), [("table", "Posts: 0"), ("html", "Posts: 0"), ("json", '"posts":0')]
)
def test_an_empty_input(run, to, expected):
    result = run("stats", "--to", to)
    assert (result.code, expected in result.out) == (0, True)
