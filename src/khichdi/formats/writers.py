"""The output formats. Each turns one analysed record into a piece, and then writes the pieces in order."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import IO, Any

from khichdi.doc import Doc
from khichdi.errors import InputError
from khichdi.fields import FIELDS, Field
from khichdi.formats.conllu import to_conllu
from khichdi.formats.entries import from_tables_extra
from khichdi.formats.excel import check_cells, write_excel
from khichdi.formats.files import (
    extension,
    is_compressed,
    is_standard,
    open_binary_output,
    open_output,
    promises_text,
)
from khichdi.formats.html import posts
from khichdi.formats.json_files import write_array
from khichdi.formats.json_values import as_json_value, to_json
from khichdi.formats.parquet import write_parquet
from khichdi.formats.records import DEFAULT_COLUMN, Record, format_named_by
from khichdi.formats.rows import (
    POST_COLUMNS,
    Layout,
    Piece,
    beside_tokens,
    completed,
    token_columns,
    token_rows,
)
from khichdi.formats.tables import write_table
from khichdi.formats.terminal import to_table


class OutputFormat(StrEnum):
    table = "table"
    conllu = "conllu"
    jsonl = "jsonl"
    json = "json"
    csv = "csv"
    tsv = "tsv"
    xlsx = "xlsx"
    parquet = "parquet"
    text = "text"
    html = "html"

    @classmethod
    def of(cls, path: str | Path | None) -> "OutputFormat | None":
        """The format that a name asks for; None if it has no extension."""
        if path is None or not extension(path):
            return None
        if format := cls.__members__.get(format_named_by(path)):
            return format
        remedy = ", or choose with --to" if promises_text(path) else ""
        raise InputError(
            f"{path}: cannot write .{extension(path)} files; end the name in .conllu, .jsonl, .json, "
            f".csv, .tsv, .xlsx, .parquet, .txt or .html{remedy}"
        )

    @property
    def is_json(self) -> bool:
        return self in ("jsonl", "json")

    @property
    def has_rows(self) -> bool:
        return self in ("csv", "tsv", "xlsx", "parquet")


# The library that writes each format which is not text.
_BINARY = {OutputFormat.xlsx: "xlsxwriter", OutputFormat.parquet: "pyarrow"}


def json_line(value: Any) -> str:
    return to_json(value) + "\n"


def text_line(text: str) -> str:
    return " ".join(text.splitlines()) + "\n"


@dataclass(frozen=True)
class Renderer:
    """Makes the piece for the record at a place in the input, counting from 1. It can be pickled."""

    format: OutputFormat
    by_token: bool = False
    confidence: bool = False
    post_columns: tuple[str, ...] = ("normalized",)
    lexicon: Any = None

    @property
    def fields(self) -> frozenset[Field]:
        """What the output shows; no work is spent on the rest."""
        if self.format == OutputFormat.text or (self.format.has_rows and not self.by_token):
            return frozenset(POST_COLUMNS[name].field for name in self.post_columns)
        return FIELDS

    def __call__(self, number: int, record: Record, doc: Doc) -> Any:
        if self.by_token:
            return self._tokens(number, record, doc)
        if self.format.has_rows:
            added = tuple(POST_COLUMNS[name].value(doc) for name in self.post_columns)
            return table_piece(self.format, record.place, fields_of(record, doc), [added])
        match self.format:
            case OutputFormat.conllu:
                return to_conllu(doc, number, confidence=self.confidence, lexicon=self.lexicon)
            case OutputFormat.table:
                return to_table(doc)
            case OutputFormat.text:
                return text_line(doc.normalized)
            case OutputFormat.html:
                return posts.post(doc)
        return json_line(doc.to_dict())

    def _tokens(self, number: int, record: Record, doc: Doc) -> Any:
        fields = beside_tokens(doc.meta if record.block else record.other_fields)
        rows = token_rows(number, doc, confidence=self.confidence)
        if self.format.has_rows:
            return table_piece(self.format, record.place, fields, rows)
        fields = as_json_value(fields)
        names = token_columns(confidence=self.confidence)
        lines = [to_json(fields | dict(zip(names, row, strict=True))) for row in rows]
        between = ",\n" if self.format == OutputFormat.json else "\n"
        return between.join(lines) + "\n" if lines else ""


def fields_of(record: Record, doc: Doc) -> dict[str, Any]:
    """CoNLL-U has its fields in its comments."""
    return {**doc.meta, DEFAULT_COLUMN: doc.text} if record.block else record.fields


def table_piece(
    format: OutputFormat, place: str, fields: dict[str, Any], rows: list[tuple[Any, ...]]
) -> Piece:
    if format == OutputFormat.xlsx:
        for values in (fields.values(), *rows):
            check_cells(values, place)
    return fields, rows


@contextmanager
def open_for(
    format: OutputFormat, path: Path | None, inputs: Iterable[str | Path | None]
) -> Iterator[IO[Any]]:
    if format not in _BINARY:
        with open_output(path, inputs) as text:
            yield text
        return
    from_tables_extra(_BINARY[format])
    if path and (is_compressed(path) or (extension(path) and format_named_by(path) != format)):
        raise InputError(f"{path}: the name of a file of {format} must end in .{format}")
    with open_binary_output(path, inputs) as out:
        if out.isatty():
            raise InputError(f"{format} is not for a terminal; name a file with -o, or add --to csv")
        yield out


def write(format: OutputFormat, pieces: Iterable[Any], out: Any, layout: Layout, path: Path | None) -> None:
    if format.has_rows:
        _write_rows(format, pieces, out, layout, path)
    elif format == OutputFormat.json:
        write_array(filter(None, pieces), out)
    elif format == OutputFormat.html:
        out.write(posts.START)
        out.writelines(pieces)
        out.write(posts.END)
    else:
        out.writelines(pieces)


def _write_rows(
    format: OutputFormat, pieces: Iterable[Piece], out: Any, layout: Layout, path: Path | None
) -> None:
    with completed(layout, pieces, typed=format == OutputFormat.parquet) as (layout, pieces):
        rows = layout.rows(pieces)
        if format == OutputFormat.parquet:
            types = [*(layout.types or {}).values(), *({kind.__name__} for kind in layout.added.values())]
            write_parquet(layout.names, rows, out, types, layout.metadata)
        elif format == OutputFormat.xlsx:
            write_excel(layout.names, rows, out)
        else:
            if not is_standard(path):
                out.write("\ufeff")  # without it, Excel garbles Devanagari
            write_table(layout.names, rows, out, "," if format == OutputFormat.csv else "\t")
