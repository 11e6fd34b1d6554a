"""A paper's tables as data, and as Markdown with measured figures beside the published ones.

`python -m khichdi.papers.report RESULTS.json PAGE.md` rewrites what follows the marker in a docs page.
"""

import importlib
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from khichdi.fields import Field

MARKER = "<!-- What follows is written by khichdi.papers.report. -->\n"
NOT_MEASURED = "not measured"

AUTO: tuple[Field, ...] = ()
GOLD_LANG: tuple[Field, ...] = ("lang",)
GOLD: tuple[Field, ...] = ("lang", "norm")
GOLD_POS: tuple[Field, ...] = ("lang", "norm", "upos")

Statistic = Literal["precision", "recall", "f1", "count"]


class Trial(NamedTuple):
    """One system run on one treebank, with the gold values of the `given` fields."""

    system: str
    given: tuple[Field, ...] = AUTO
    treebank: str = "hiencs"

    def key(self, metric: str) -> str:
        return f"{self.system} on {self.treebank} given {'+'.join(self.given) or 'tokens'}: {metric}"


class Cell(NamedTuple):
    """`metric` is a name from the scorer; `upos@hi` is `upos` over the words whose gold language is `hi`."""

    trial: Trial
    metric: str
    published: float | None
    statistic: Statistic = "f1"


class Claim(NamedTuple):
    text: str
    better: Trial
    worse: Trial
    metric: str
    published: float

    @property
    def key(self) -> str:
        return f"{self.better.key(self.metric)} over {self.worse.system}"


class Table(NamedTuple):
    number: int
    title: str
    columns: Sequence[str]
    rows: dict[str, list[Cell]]
    claims: Sequence[Claim] = ()


def cells(trials: Iterable[Trial], metrics: Sequence[str], published: Sequence[float | None]) -> list[Cell]:
    """A row with each metric of each trial."""
    pairs = [(trial, metric) for trial in trials for metric in metrics]
    return [Cell(*pair, figure) for pair, figure in zip(pairs, published, strict=True)]


def language_table(
    title: str, published: dict[str, tuple[float, float, float, int]], accuracy: float
) -> Table:
    """Table 1 of either paper."""
    trial = Trial("language-id")
    rows = {
        tag: [Cell(trial, f"lang:{tag}", *pair) for pair in zip(figures, get_args(Statistic), strict=True)]
        for tag, figures in published.items()
    }
    rows["accuracy"] = [Cell(trial, "lang", accuracy)]
    return Table(1, title, ["Precision", "Recall", "F1", "Tokens"], rows)


def tables_of(paper: str) -> list[Table]:
    tables: list[Table] = importlib.import_module(f"khichdi.papers.{paper}.tables").TABLES
    return tables


def render(results: dict[str, Any]) -> str:
    return "\n".join(_lines(results, tables_of(results["paper"])))


def _lines(results: dict[str, Any], tables: list[Table]) -> Iterator[str]:
    yield f"Each cell has our figure on **{results['split']}**, then the paper's in brackets."
    if results["quick"]:
        yield "\n**This was a quick run on a sliver of the data. Its figures show only that the code runs.**"
    yield from ("", "### Claims", "")
    yield "A claim holds if the gain's whole 95% interval is above zero. The interval is a paired bootstrap"
    yield "over sentences, for one training run of each model.\n"
    claims = [[claim.text, *_verdict(claim, results)] for table in tables for claim in table.claims]
    yield from _markdown(["Claim", "Gain", "95% interval", "Here it"], claims)
    for table in tables:
        yield from (f"### Table {table.number}: {table.title}", "")
        rows = [[name, *(_figure(cell, results) for cell in row)] for name, row in table.rows.items()]
        yield from _markdown(["", *table.columns], rows)


def _markdown(header: list[str], rows: list[list[str]]) -> list[str]:
    return [
        f"| {' | '.join(row)} |{' |' * (len(header) - len(row))}"
        for row in (header, ["---"] * len(header), *rows)
    ] + [""]


def _figure(cell: Cell, results: dict[str, Any]) -> str:
    digits = 0 if cell.statistic == "count" else 2
    published = "" if cell.published is None else f" ({cell.published:.{digits}f})"
    if (counts := results["counts"].get(cell.trial.key(cell.metric))) is None:
        return NOT_MEASURED + published
    right, gold, predicted = counts
    if cell.statistic == "count":
        return f"{gold}{published}"
    total = {"precision": predicted, "recall": gold, "f1": (gold + predicted) / 2}[cell.statistic]
    return (f"{100 * right / total:.2f}" if total else "no tokens") + published


def _verdict(claim: Claim, results: dict[str, Any]) -> list[str]:
    published = f" ({claim.published:+.2f})"
    if claim.key not in results["gains"]:
        return [NOT_MEASURED + published]
    gain, low, high = results["gains"][claim.key]
    verdict = "holds" if low > 0 else "is reversed" if high < 0 else "is not shown"
    return [f"{gain:+.2f}{published}", f"{low:+.2f} to {high:+.2f}", verdict]


if __name__ == "__main__":
    source, page = map(Path, sys.argv[1:])
    prose = page.read_text("utf-8").partition(MARKER)[0]
    page.write_text(f"{prose}{MARKER}\n{render(json.loads(source.read_text('utf-8')))}", "utf-8")
