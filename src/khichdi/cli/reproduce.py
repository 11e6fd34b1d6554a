"""`khichdi reproduce`: train a paper's systems and fill in its tables."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from khichdi.cli.training_run import start_training_run


class Paper(StrEnum):
    BHAT2017 = "bhat2017"
    BHAT2018 = "bhat2018"


class Split(StrEnum):
    DEV = "dev"
    TEST = "test"


def reproduce(
    paper: Annotated[Paper, Argument(help="The paper to reproduce.")],
    data: Annotated[Path, Option(metavar="DIR", help="The folder of treebanks, text and word lists.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where models and results go. Give it again to resume.")],
    split: Annotated[Split, Option(help="What to score on.")] = Split.DEV,
    quick: Annotated[bool, Option("--quick", help="Run every row on a sliver of the data.")] = False,
    table: Annotated[list[int] | None, Option(metavar="N", help="Only this table; may be repeated.")] = None,
    spellers: Annotated[
        str, Option(metavar="NAME|DIR", help="The model whose encoder-decoders bhat2018 uses.")
    ] = "fast",
) -> None:
    """Train a paper's systems and fill in its tables."""
    start_training_run()
    from khichdi.papers import reproduce as run

    report = run.reproduce(
        paper.value, data, out, split=split.value, quick=quick, numbers=table or (), base=spellers
    )
    print(report.read_text("utf-8"))
