"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from khichdi import fields
from khichdi.errors import InputError
from khichdi.formats.records import InputFormat
from khichdi.languages import PAIR
from khichdi.pipeline import DECODINGS

Files = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="FILE", help="Input files, which may be compressed. None, or -, is standard input."
    ),
]
From = Annotated[
    InputFormat | None, typer.Option("--from", help="Input format. [default: from the file name, else text]")
]
Column = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The field that holds the post; a.b is b inside a. [default: text]"),
]
Sheet = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The sheet of a workbook. [default: the one that has the column]"),
]
SkipBad = Annotated[
    bool, typer.Option("--skip-bad", help="Name each bad record on standard error, and carry on.")
]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write here instead of to standard output."),
]
Model = Annotated[str, typer.Option("--model", metavar="NAME|DIR", help="fast, accurate, or a model folder.")]
Lexicon = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Your own words: a CSV or TSV of form, language and norm.")
]
Decoding = Annotated[
    str | None, typer.Option(metavar="NAME", help=f"How norms are chosen: {', '.join(DECODINGS)}.")
]
Conventions = Annotated[
    fields.Conventions | None,
    typer.Option(help="Standard UD, or as the training trees are. [default: ud for shipped models]"),
]
Encoder = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="A folder that holds the accurate model's pretrained encoder."),
]
Jobs = Annotated[int, typer.Option("--jobs", "-j", min=1, metavar="N", help="Worker processes.")]
Keep = Annotated[
    bool,
    typer.Option("--keep", help="Keep the values that CoNLL-U input already has, and fit the rest to them."),
]


def language_pair(languages: str | None) -> tuple[str, str]:
    """What --languages names."""
    match languages.replace(",", " ").split() if languages else PAIR:
        case [first, second] if first != second:
            return first, second
    raise InputError(f"--languages takes two different tags, such as hi,en, not {languages!r}")
