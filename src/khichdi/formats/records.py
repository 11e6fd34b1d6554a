"""The user's files as a stream of records, whatever their format."""

import json
import sys
from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from khichdi.errors import InputError
from khichdi.formats.conllu import Block, read_blocks
from khichdi.formats.files import STANDARD_STREAM, display_name, extension, read_lines
from khichdi.formats.tables import Row, read_rows, same_name, unused_name

DEFAULT_COLUMN = "text"


class InputFormat(StrEnum):
    text = "text"
    tokens = "tokens"
    conllu = "conllu"
    csv = "csv"
    tsv = "tsv"
    jsonl = "jsonl"


# Other file extensions that name a format.
EXTENSIONS = {
    "txt": "text",
    "tok": "tokens",
    "conll": "conllu",
    "tab": "tsv",
    "json": "jsonl",
    "ndjson": "jsonl",
    "htm": "html",
}


class Record(NamedTuple):
    """One post or sentence. `fields[column]` is its text, and `raw` is how its file has it.

    A CoNLL-U sentence has a `block` in place of fields, so that a worker process can do the parsing.
    """

    place: str
    raw: str
    fields: dict[str, Any]
    column: str = DEFAULT_COLUMN
    tokenised: bool = False
    block: Block | None = None


class Source:
    """One input file. A table's header is read at once, and all else lazily and only once."""

    def __init__(
        self, path: str | Path, format: InputFormat | None = None, column: str | None = None
    ) -> None:
        self.path = path
        self.name = display_name(path)
        suffix = extension(path)
        self.format = format or InputFormat.__members__.get(EXTENSIONS.get(suffix, suffix), InputFormat.text)
        self.column = column or DEFAULT_COLUMN
        self.header = ""
        # Files with equal layouts can have their records in one file. An empty table has None.
        self.layout: tuple[str, ...] | None = (self.format,)
        # None where records may differ in their fields.
        self.columns: list[str] | None = None
        if path == STANDARD_STREAM and sys.stdin is None:
            raise InputError("standard input is closed; name a file")
        if path != STANDARD_STREAM and not Path(path).exists():
            raise InputError(f"{self.name}: no such file")
        if self.format in (InputFormat.csv, InputFormat.tsv):
            self._read_header()
        elif column and self.format != InputFormat.jsonl:
            raise InputError(f"{self.name}: {self.format} has no columns; add --from csv, tsv or jsonl")
        elif self.format in (InputFormat.text, InputFormat.tokens):
            self.columns = [DEFAULT_COLUMN]

    def __iter__(self) -> Iterator[Record]:
        match self.format:
            case InputFormat.csv | InputFormat.tsv:
                return self._table()
            case InputFormat.jsonl:
                return self._json_lines()
            case InputFormat.conllu:
                blocks = read_blocks(self.path)
                return (Record(f"{b.name}:{b.start}", b.raw, {}, tokenised=True, block=b) for b in blocks)
            case _:
                return self._lines()

    def _lines(self) -> Iterator[Record]:
        tokenised = self.format == InputFormat.tokens
        for number, line in read_lines(self.path):
            yield Record(
                f"{self.name}:{number}", line, {self.column: line.rstrip("\r\n")}, self.column, tokenised
            )

    def _read_header(self) -> None:
        self._rows = self._open_table()
        self.columns = []
        self.layout = None
        if header := next(self._rows, None):
            names = [name.strip() for name in header.cells]
            while not names[-1]:  # spreadsheets save columns that only have formatting
                names.pop()
            self.column = _find_column(
                names, self.column, header.place, "the first row, which must be the header,"
            )
            for name in names:
                self.columns.append(unused_name(name, self.columns))
            self.header = header.raw if header.raw[-1] in "\r\n" else header.raw + "\n"
            self.layout = (header.delimiter, *map(str.casefold, names))
        if self.path != STANDARD_STREAM and Path(self.path).is_file():
            # Start again later, so that a thousand inputs are not all open at once.
            self._rows = islice(self._open_table(), 1, None)

    def _open_table(self) -> Iterator[Row]:
        return read_rows(self.path, self.column, "\t" if self.format == InputFormat.tsv else ",")

    def _table(self) -> Iterator[Record]:
        columns = self.columns or []
        for place, cells, raw, _ in self._rows:
            if len(cells) < len(columns) or any(map(str.strip, cells[len(columns) :])):
                raise InputError(
                    f"{place}: the row has {len(cells)} fields and the header names {len(columns)}; "
                    "a field that holds a delimiter or a line break must be quoted"
                )
            yield Record(place, raw, dict(zip(columns, cells, strict=False)), self.column)

    def _json_lines(self) -> Iterator[Record]:
        for number, line in read_lines(self.path):
            if line.isspace():
                continue
            place = f"{self.name}:{number}"
            try:
                fields = json.loads(line)
            except (ValueError, RecursionError) as error:
                cause = (
                    f"{error.msg}: column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
                )
                raise InputError(f"{place}: not JSON Lines, which has one object a line ({cause})") from error
            if isinstance(fields, str):
                fields = {self.column: fields}
            if not isinstance(fields, dict):
                raise InputError(f"{place}: not JSON Lines, which has one object a line")
            column = self.column
            if column not in fields:
                column = _find_column(list(fields), column, place, "the record")
            if not isinstance(fields[column], str | None):
                raise InputError(f"{place}: {column!r} holds {json.dumps(fields[column])[:40]}, not a string")
            yield Record(place, line, fields, column)


def _find_column(names: Sequence[str], wanted: str, place: str, where: str) -> str:
    matches = [name for name in names if name == wanted] or [
        name for name in names if same_name(name, wanted)
    ]
    if len(matches) > 1:
        raise InputError(f"{place}: {where} has {len(matches)} columns named {wanted!r}; rename one")
    if not matches:
        listed = ", ".join(repr(name[:40]) for name in names[:12]) or "none"
        raise InputError(f"{place}: {where} has no column {wanted!r} (it has {listed}); choose with --column")
    return matches[0]
