"""Training and scoring whatever a paper's tables call for."""

import json
import logging
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path
from typing import Any

from khichdi.doc import Doc
from khichdi.errors import InputError
from khichdi.formats.files import open_output
from khichdi.metrics.scores import Scores, score
from khichdi.papers.bhat2017 import systems as bhat2017
from khichdi.papers.bhat2018 import systems as bhat2018
from khichdi.papers.report import Table, Trial, render, tables_of
from khichdi.papers.workshop import TREEBANKS, Workshop
from khichdi.pipeline import load
from khichdi.storage.folder import ModelFolder
from khichdi.training.data.treebanks import Tree, doc_of

log = logging.getLogger(__name__)


def reproduce(
    paper: str,
    data: Path,
    out: Path,
    *,
    split: str = "dev",
    quick: bool = False,
    numbers: Collection[int] = (),
    base: str | Path = "fast",
) -> Path:
    """Fill in the tables with these numbers, or all of them, and return the path of the report."""
    tables = tables_of(paper)
    if unknown := set(numbers) - {table.number for table in tables}:
        known = ", ".join(str(table.number) for table in tables)
        raise InputError(f"{paper} has no table {min(unknown)} to reproduce; choose from {known}")
    workshop = Workshop(data, out, quick=quick)
    workshop.trees("hiencs", split)
    systems = (
        bhat2017.Systems(workshop)
        if paper == "bhat2017"
        else bhat2018.Systems(workshop, ModelFolder.open(base))
    )
    _claim_folder(out, {"paper": paper, "quick": quick})

    path = out / f"results.{split}.json"
    results: dict[str, Any] = {"paper": paper, "split": split, "quick": quick, "counts": {}, "gains": {}}
    results["data"] = workshop.data_fingerprint
    if path.exists():
        earlier = results | json.loads(path.read_text("utf-8"))
        if earlier["data"] == results["data"]:  # one report never mixes figures from different data
            results = earlier
    judge = _Judge(workshop, cache(systems.system), split)
    for table in tables:
        if table.number in numbers or not numbers:
            judge.fill(table, results)
            _write(path, json.dumps(results, indent=1, sort_keys=True) + "\n")
            _write(path.with_suffix(".md"), render(results))
            log.info("table %d is in %s", table.number, path.with_suffix(".md"))
    return path.with_suffix(".md")


class _Judge:
    def __init__(self, workshop: Workshop, system: Callable[[str], ModelFolder], split: str) -> None:
        self.workshop, self.system, self.split = workshop, system, split
        self.predict, self.scores = cache(self._predict), cache(self._score)

    def fill(self, table: Table, results: dict[str, Any]) -> None:
        for row in table.rows.values():
            for cell in row:
                metric, _, lang = cell.metric.partition("@")
                counts = self.scores(cell.trial, lang).counts.get(metric)
                results["counts"][cell.trial.key(cell.metric)] = (
                    [0, 0, 0] if counts is None else counts.sum(0).tolist()
                )
        for claim in table.claims:
            difference = self.scores(claim.better, "").compare(self.scores(claim.worse, ""), claim.metric)
            results["gains"][claim.key] = [round(float(value), 2) for value in difference[:3]]

    def _gold(self, treebank: str) -> list[Tree]:
        trees = self.workshop.trees(treebank, self.split)
        for lang, role in TREEBANKS.items():
            if role == treebank:
                return [[word._replace(lang=lang, norm=word.form) for word in tree] for tree in trees]
        return trees

    def _predict(self, trial: Trial) -> list[Doc]:
        gold = map(doc_of, self._gold(trial.treebank))
        return list(load(self.system(trial.system).path).annotate(gold, keep=trial.given))

    def _score(self, trial: Trial, lang: str) -> Scores:
        """With `lang`, POS tags are scored over that language's words alone."""
        gold = self._gold(trial.treebank)
        if lang:
            gold = [
                [word if word.lang == lang else word._replace(upos=None) for word in tree] for tree in gold
            ]
        return score(map(doc_of, gold), self.predict(trial))


def _claim_folder(out: Path, settings: dict[str, Any]) -> None:
    """Refuse to mix two kinds of run, or to replace folders that no run made."""
    marker, text = out / "run.json", json.dumps(settings)
    if marker.exists():
        if (found := marker.read_text("utf-8")) != text:
            raise InputError(f"{out} holds another run ({found}); give a new --out")
    elif any((out / name).exists() for name in ("parts", "models", "checkpoints")):
        raise InputError(f"{out} already has folders that this run would write to; give a new --out")
    out.mkdir(parents=True, exist_ok=True)
    _write(marker, text)


def _write(path: Path, text: str) -> None:
    with open_output(path) as file:
        file.write(text)
