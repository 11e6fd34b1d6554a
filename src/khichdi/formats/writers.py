"""The output formats. Each turns one analysed record into a piece, and then writes the pieces in order."""

import json
from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any, TextIO

from khichdi.doc import Doc
from khichdi.fields import FIELDS, Field
from khichdi.formats.conllu import to_conllu
from khichdi.formats.files import extension
from khichdi.formats.html import posts
from khichdi.formats.records import DEFAULT_COLUMN, EXTENSIONS, Record
from khichdi.formats.tables import write_table
from khichdi.formats.terminal import to_table

_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False)


class OutputFormat(StrEnum):
    table = "table"
    conllu = "conllu"
    jsonl = "jsonl"
    csv = "csv"
    tsv = "tsv"
    text = "text"
    html = "html"

    @classmethod
    def of(cls, path: str | Path) -> "OutputFormat | None":
        suffix = extension(path)
        return cls.__members__.get(EXTENSIONS.get(suffix, suffix))

    @property
    def fields(self) -> frozenset[Field]:
        """What the format shows; no work is spent on the rest."""
        return frozenset(["norm"]) if self in ("csv", "tsv", "text") else FIELDS


def json_line(value: Any) -> str:
    line = _ENCODER.encode(value)
    # JSON allows these as they are, but some readers end a line at them.
    return line.replace("\u2028", r"\u2028").replace("\u2029", r"\u2029").replace("\x85", r"\u0085") + "\n"


def render(format: OutputFormat, number: int, record: Record, doc: Doc) -> Any:
    """The piece for the record at that place in the input, counting from 1."""
    if format == OutputFormat.conllu:
        return to_conllu(doc, number)
    if format in (OutputFormat.csv, OutputFormat.tsv):
        return record.fields or {**doc.meta, DEFAULT_COLUMN: doc.text}, doc.normalized
    return _RENDERERS[format](doc)


_RENDERERS: dict[OutputFormat, Callable[[Doc], str]] = {
    OutputFormat.table: to_table,
    OutputFormat.jsonl: lambda doc: json_line(doc.to_dict()),
    OutputFormat.text: lambda doc: " ".join(doc.normalized.splitlines()) + "\n",
    OutputFormat.html: posts.post,
}


def write(format: OutputFormat, pieces: Iterable[Any], out: TextIO, columns: Sequence[str] | None) -> None:
    """`columns` are the records' fields, if all are known to have the same ones."""
    if format in (OutputFormat.csv, OutputFormat.tsv):
        write_table(pieces, out, columns, "," if format == OutputFormat.csv else "\t")
    elif format == OutputFormat.html:
        out.write(posts.START)
        out.writelines(pieces)
        out.write(posts.END)
    else:
        out.writelines(pieces)
