"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from khichdi import fields
from khichdi.formats.records import InputFormat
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
    typer.Option(metavar="NAME", help="The CSV, TSV or JSON field that holds the post. [default: text]"),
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
    typer.Option(
        help="Standard UD, or as the training trees are. [default: ud for shipped models]"
    ),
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
