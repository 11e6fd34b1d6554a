"""`khichdi filter`."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from enum import StrEnum
from functools import partial
from statistics import fmean
from typing import Annotated

import typer

from khichdi.cli import options
from khichdi.cli.running import Job, open_sources, results, writes_to_terminal
from khichdi.doc import Doc
from khichdi.errors import InputError
from khichdi.fields import FIELDS, Field
from khichdi.formats.files import is_standard, open_output
from khichdi.formats.records import Record
from khichdi.metrics.mixing import minority_share
from khichdi.pipeline import load


class Decision(StrEnum):
    lang = "lang"
    norm = "norm"
    upos = "upos"
    head = "head"


def filter_records(
    files: options.Files = None,
    min_ratio: Annotated[
        float,
        typer.Option(min=0, max=0.5, help="The least share of the rarer language; 0.3 is a mix of 30:70."),
    ] = 0.3,
    least_confident_first: Annotated[
        bool, typer.Option("--least-confident-first", help="Order the records for annotation.")
    ] = False,
    by: Annotated[Decision | None, typer.Option(help="Which confidence to order by. [default: lang]")] = None,
    source_format: options.From = None,
    column: options.Column = None,
    output: options.Output = None,
    model: options.Model = "fast",
    lexicon: options.Lexicon = None,
    keep: options.Keep = False,
    encoder: options.Encoder = None,
    jobs: options.Jobs = 1,
) -> None:
    """Keep the records that mix Hindi and English, unchanged."""
    sources = open_sources(files, source_format, column, keep=keep)
    first = next((source for source in sources if source.header), sources[0])
    for source in sources:
        if source.layout not in (first.layout, None):
            raise InputError(
                f"{source.name}: its format or header differs from {first.name}'s; filter each alone"
            )
    order: Field | None = by.value if by else "lang" if least_confident_first else None
    fields: frozenset[Field] = frozenset(["lang", order or "lang"])
    nlp = load(model, lexicon=lexicon, encoder=encoder)
    if missing := fields - nlp.provides:
        raise InputError(f"{model}: this model does not predict {min(missing)}")
    job = Job(nlp, partial(_judge, min_ratio, order), fields, FIELDS if keep else frozenset())
    with (
        open_output(output, [*(source.path for source in sources), lexicon]) as out,
        results(job, sources, jobs, quiet=writes_to_terminal(output)) as judged,
    ):
        out.write(first.header.removeprefix("\ufeff") if is_standard(output) else first.header)
        kept = filter(None, judged)
        out.writelines(_sorted_on_disk(kept) if order else (raw for _, raw in kept))


def _judge(
    min_ratio: float, order: Field | None, _: int, record: Record, doc: Doc
) -> tuple[float, str] | None:
    """For a record to keep, its words' mean confidence and its lines."""
    if minority_share(doc) < min_ratio:
        return None
    scores = (
        [getattr(token.confidence, order) for token in doc.tokens if token.lang != "univ"] if order else []
    )
    if None in scores:
        raise InputError(f"this model gives no {order} confidence to order by")
    return fmean(scores or [1.0]), record.raw if record.raw[-1] in "\r\n" else record.raw + "\n"


def _sorted_on_disk(scored: Iterable[tuple[float, str]]) -> Iterator[str]:
    # With no name, SQLite uses a private temporary file, and sorts in bounded memory.
    with closing(sqlite3.connect("")) as database:
        database.execute("CREATE TABLE records (confidence REAL, raw TEXT)")
        database.executemany("INSERT INTO records VALUES (?, ?)", scored)
        yield from (raw for (raw,) in database.execute("SELECT raw FROM records ORDER BY confidence, rowid"))
