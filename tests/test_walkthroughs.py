"""The manual's commands, run as they stand with the shipped model."""

import csv
import gzip
import json
import os
import re
import subprocess
import sys
from pathlib import Path

from fakes import is_tree

from khichdi.formats.conllu import read_conllu

DOCS = Path(__file__).parent.parent / "docs"
ENVIRONMENT = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def shell(script, folder):
    command = ["bash", "-euo", "pipefail", "-c", script]
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done


def follow(title, folder):
    [section] = [
        s for s in (DOCS / "walkthroughs.md").read_text("utf-8").split("\n## ") if s.startswith(title)
    ]
    return shell("".join(re.findall(r"```sh\n(.*?)```", section, re.DOTALL)), folder).stdout


def test_the_data_engineer(tmp_path):
    assert "CMI" in follow("A data engineer", tmp_path)
    with (tmp_path / "normalized.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["id"] for row in rows] == ["1", "2", "3", "4"]
    assert rows[0]["normalized"] == "यार कल का match किसने देखा? it was amazing"
    assert rows[1]["normalized"].startswith("Chaiwala app से")
    assert rows[3]["normalized"].startswith("@asha मुझे")
    docs = list(map(json.loads, gzip.decompress((tmp_path / "parsed.jsonl.gz").read_bytes()).splitlines()))
    assert [doc["meta"]["user"] for doc in docs] == ["asha", "ravi", "noor", "dev"]


def test_the_corpus_builder(tmp_path):
    """The walk-through stops if UD's validator does not accept the file."""
    lines = [line.split() for line in follow("A corpus builder", tmp_path).splitlines()]
    assert ["camera", "upos", "PROPN", "NOUN"] in [line[2:] for line in lines]
    assert "HeadConf=" in (tmp_path / "draft.conllu").read_text("utf-8")
    docs = list(read_conllu(tmp_path / "corrected.conllu"))
    assert len({doc.meta["sent_id"].partition("-")[0] for doc in docs}) == 2
    assert "it was really amazing" in [doc.text for doc in docs]
    assert all(is_tree(doc.tokens) for doc in docs)
    assert "PROPN" in (tmp_path / "corrected.html").read_text("utf-8")
    again = list(read_conllu(tmp_path / "again.conllu"))
    assert len(again) >= 4 and all(is_tree(doc.tokens) for doc in again)


def test_the_linguist(tmp_path):
    assert "compound: hi → en" in follow("A linguist", tmp_path)
    counts = dict(map(str.split, (tmp_path / "karna.txt").read_text("utf-8").splitlines()))
    assert next(iter(counts.items())) == ("call", "2")
    assert len(counts.keys() & {"download", "share", "check"}) >= 2 and "late" not in counts


def test_jobs_change_nothing_and_head_is_no_error(tmp_path):
    (tmp_path / "posts.txt").write_text("".join(f"kal {number} baje milte hain\n" for number in range(9000)))
    shell(
        "khichdi parse posts.txt -o one; khichdi parse posts.txt --jobs 2 -o two; cmp one two",
        tmp_path,
    )
    for jobs in (1, 2):
        done = shell(f"khichdi parse posts.txt --jobs {jobs} | head -n 1", tmp_path)
        assert (done.stdout, done.stderr) == ("# newdoc id = 1\n", "")
