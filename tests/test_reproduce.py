import json
import re
import shutil
from pathlib import Path

import pytest
from paper_data import write_data

import khichdi
from khichdi.cli import main
from khichdi.papers import workshop
from khichdi.papers.bhat2017.stages import STRATEGIES
from khichdi.papers.bhat2017.systems import Systems
from khichdi.papers.report import MARKER, NOT_MEASURED, render
from khichdi.papers.reproduce import reproduce
from khichdi.storage.folder import ModelFolder
from khichdi.training.data.treebanks import doc_of

DOCS = Path(__file__).parents[1] / "docs"
PAPERS = ["bhat2017", "bhat2018"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_data(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="module")
def runs(data, tmp_path_factory):
    outs = {paper: tmp_path_factory.mktemp(paper) for paper in PAPERS}
    for paper, out in outs.items():
        reproduce(paper, data, out, quick=True)
    return outs


@pytest.mark.parametrize("paper", PAPERS)
def test_a_quick_run_fills_every_row(runs, paper):
    report = (runs[paper] / "results.dev.md").read_text("utf-8")
    assert NOT_MEASURED not in report and "quick run" in report
    assert report.count("### Table") == {"bhat2017": 4, "bhat2018": 8}[paper]


@pytest.mark.parametrize(
    ("paper", "model"),
    [*(("bhat2017", x) for x in STRATEGIES), ("bhat2018", "stacking"), ("bhat2018", "stacking-pipeline")],
)
def test_each_system_parses_raw_text_the_same_alone_and_in_a_batch(runs, paper, model):
    nlp = khichdi.load(runs[paper] / "models" / model)
    texts = ["@user dost ne tea banai, घर aao 😂 https://example.org", "", "?", "x" * 300 + " hai"]
    docs = list(nlp.pipe(texts))
    assert docs == [nlp(text) for text in texts]
    assert nlp.provides == {"lang", "norm", "upos", "head", "deprel"}
    assert None not in [getattr(t, field) for doc in docs for t in doc.tokens for field in nlp.provides]
    assert all([t.head for t in s.tokens].count(0) == 1 for doc in docs for s in doc.sentences)
    assert [docs[0].tokens[i].norm for i in (0, 6, -1)] == ["@user", "घर", "https://example.org"]


def test_a_run_resumes_with_only_what_is_missing(runs, data, tmp_path):
    out = shutil.copytree(runs["bhat2017"] / "parts", tmp_path / "parts").parent
    shutil.copy(runs["bhat2017"] / "run.json", out)
    (out / "parts/tagger-hi/manifest.json").unlink()
    before = {path: path.stat().st_mtime_ns for path in out.glob("parts/*/manifest.json")}
    reproduce("bhat2017", data, out, quick=True, numbers=[2])
    assert before == {path: path.stat().st_mtime_ns for path in before}
    found, expected = (
        json.loads((x / "results.dev.json").read_text())["counts"] for x in (out, runs["bhat2017"])
    )
    assert found and found.items() <= expected.items()
    assert NOT_MEASURED in (out / "results.dev.md").read_text("utf-8")


def test_other_training_data_trains_again_and_drops_the_old_figures(runs, tmp_path):
    out = shutil.copytree(runs["bhat2017"], tmp_path / "out")
    data = write_data(tmp_path / "data")
    with (data / "icon.train.txt").open("a", encoding="utf-8") as file:
        file.write("zzz\ten\n\n" * 5)
    before = ModelFolder.open(out / "parts/language-id").checksum
    report = reproduce("bhat2017", data, out, quick=True, numbers=[2])
    assert ModelFolder.open(out / "parts/language-id").checksum != before
    assert NOT_MEASURED in report.read_text("utf-8")


def test_parts_from_release_0_1_0_are_used_or_else_kept_aside(data, tmp_path, caplog):
    for name in ("same", "stale"):
        (path := tmp_path / "parts" / name).mkdir(parents=True)
        (path / "weights").write_text("hours of work")
        ModelFolder.write(path, [], name=name, built_from="0d4cbb29")  # what 0.1.0 wrote for no inputs
    shop = workshop.Workshop(data, tmp_path)
    same = shop.part("same", pytest.fail)
    assert same.read("weights") == b"hours of work"
    assert shop.part("stale", lambda folder: None, after=[same]).manifest["files"] == {}
    assert (tmp_path / "parts/stale.old/weights").read_text() == "hours of work"
    assert "stale.old" in caplog.text


def test_the_test_split_is_found_beside_dev(runs, tmp_path, capsys):
    data = write_data(tmp_path)
    command = ["reproduce", "bhat2018", "--data", str(data), "--out", str(runs["bhat2018"])]
    command += ["--quick", "--split", "test", "--table", "1"]
    with pytest.raises(SystemExit, match="1"):
        main(command)
    assert "no hiencs test sentences" in capsys.readouterr().err
    (data / "hiencs.test.txt").write_text(
        (data / "hiencs.dev.txt").read_text("utf-8").split("\n\n")[0], "utf-8"
    )
    with pytest.raises(SystemExit, match="0"):
        main(command)
    counts = json.loads((runs["bhat2018"] / "results.test.json").read_text())["counts"]
    assert counts["language-id on hiencs given tokens: lang"][1] == 5


def test_a_folder_with_other_work_in_it_is_left_alone(runs, data, tmp_path):
    with pytest.raises(khichdi.InputError, match="holds another run"):
        reproduce("bhat2017", data, runs["bhat2017"])
    (tmp_path / "models").mkdir()
    with pytest.raises(khichdi.InputError, match="already has folders"):
        reproduce("bhat2017", data, tmp_path)


def test_no_code_mixed_tree_reaches_the_2017_parsers(data, tmp_path, monkeypatch):
    read, roles = workshop.read_treebank, set()
    monkeypatch.setattr(
        workshop, "read_treebank", lambda s, role, *a, **k: roles.add(role) or read(s, role, *a, **k)
    )
    systems = Systems(workshop.Workshop(data, tmp_path, quick=True))
    for strategy in set(STRATEGIES) - {"interpolated"}:
        systems.parsing(strategy)
    assert roles == {"hdtb", "ewt"}
    # Interpolation reads them to choose its weight, and has the very same parsers.
    assert (
        systems.parsing("interpolated").manifest["files"] == systems.parsing("monolingual").manifest["files"]
    )


def test_the_two_languages_are_parameters(tmp_path):
    listing = write_data(tmp_path) / "sources.toml"
    renamed = re.sub(r'(role = "\S*)\bhi\b', r"\1es", listing.read_text()).replace('"hdtb"', '"spanish"')
    listing.write_text(renamed)
    shop = workshop.Workshop(tmp_path, tmp_path / "out", treebanks={"es": "spanish", "en": "ewt"})
    model = shop.system("both", [Systems(shop).tagging("monolingual"), Systems(shop).parsing("multilingual")])
    gold = [[word._replace(lang="es") for word in tree] for tree in shop.trees("spanish", "dev")]
    gold += shop.trees("ewt", "dev")
    parsed = khichdi.load(model.path).annotate(map(doc_of, gold), keep=["lang", "norm"])
    assert [[(t.upos, t.head, t.deprel) for t in doc.tokens] for doc in parsed] == [
        [(word.upos, word.head, word.deprel) for word in tree] for tree in gold
    ]


@pytest.mark.parametrize("paper", PAPERS)
def test_the_docs_show_the_committed_results(paper):
    results = json.loads((DOCS / "results" / f"{paper}.json").read_text("utf-8"))
    assert not results["quick"]
    assert (DOCS / f"{paper}.md").read_text("utf-8").partition(MARKER)[2] == "\n" + render(results)
