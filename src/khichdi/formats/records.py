"""The user's files as a stream of records, whatever their format."""

import sys
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from khichdi.errors import InputError
from khichdi.formats.conllu import Block, read_blocks
from khichdi.formats.entries import Contents, Entry, find_column, unique_names
from khichdi.formats.excel import read_excel
from khichdi.formats.files import (
    STANDARD_STREAM,
    check_decoded,
    display_name,
    extension,
    numbered_lines,
    open_text,
    promises_text,
)
from khichdi.formats.json_files import read_json, read_json_lines
from khichdi.formats.json_values import as_json_value, as_text, to_json
from khichdi.formats.parquet import read_parquet
from khichdi.formats.tables import read_table
from khichdi.formats.whatsapp import read_whatsapp

DEFAULT_COLUMN = "text"


class InputFormat(StrEnum):
    text = "text"
    tokens = "tokens"
    conllu = "conllu"
    csv = "csv"
    tsv = "tsv"
    jsonl = "jsonl"
    json = "json"
    xlsx = "xlsx"
    parquet = "parquet"
    whatsapp = "whatsapp"


_WITH_COLUMNS = ("csv", "tsv", "jsonl", "json", "xlsx", "parquet")
# Other file extensions that name a format.
_EXTENSIONS = {
    "txt": "text",
    "tok": "tokens",
    "conll": "conllu",
    "tab": "tsv",
    "ndjson": "jsonl",
    "pq": "parquet",
    "htm": "html",
}


def format_named_by(path: str | Path) -> str:
    return _EXTENSIONS.get(extension(path), extension(path))


class Record(NamedTuple):
    """One post or sentence. `fields[column]` has its text, and `raw` is how a file of text has it.

    `inner` are the keys that lead on to a nested text. A CoNLL-U sentence has a `block` in place of fields,
    so that a worker process can do the parsing.
    """

    place: str
    raw: str
    fields: dict[str, Any]
    column: str = DEFAULT_COLUMN
    tokenised: bool = False
    block: Block | None = None
    inner: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        value = self.fields.get(self.column)
        for key in self.inner:
            value = value and value[key]
        # A sheet turns the post "100" into a number.
        return value if type(value) is str else "" if _is_missing(value) else as_text(value)

    @property
    def other_fields(self) -> dict[str, Any]:
        return _without(self.fields, self.column, *self.inner)

    @property
    def meta(self) -> dict[str, Any]:
        """The other fields, in JSON's types."""
        others = self.other_fields
        return others if self.raw else {key: as_json_value(value) for key, value in others.items()}


def _is_missing(value: Any) -> bool:
    """pandas marks a missing text as NaN."""
    return value is None or (isinstance(value, float) and value != value)


def _without(fields: dict[str, Any], name: str, *inner: str) -> dict[str, Any]:
    if inner:
        return fields | {name: _without(fields[name], *inner)}
    return {key: value for key, value in fields.items() if key != name}


class Source:
    """One input file. Its header is read at once, and all else lazily and only once."""

    def __init__(
        self,
        path: str | Path,
        format: InputFormat | None = None,
        column: str | None = None,
        sheet: str | None = None,
    ) -> None:
        self.path = path
        self.name = display_name(path)
        if path == STANDARD_STREAM and sys.stdin is None:
            raise InputError("standard input is closed; name a file")
        if path != STANDARD_STREAM and not Path(path).exists():
            raise InputError(f"{self.name}: no such file")
        self.format = self._opened_as = format or self._format_from_name()
        if column and self.format not in _WITH_COLUMNS:
            raise InputError(f"{self.name}: {self.format} has no columns; add --from csv, tsv or jsonl")
        self._wanted = column or DEFAULT_COLUMN
        self._sheet = sheet

        contents = self._open()
        self._entries: Iterator[Entry | InputError] | None = contents.entries
        if self.format == InputFormat.json and not contents.delimiter:
            self.format = InputFormat.jsonl
        self.header = contents.header_raw
        self.schema = contents.schema
        # None where records may differ in their fields.
        self.columns = None if contents.names is None else unique_names(contents.names)
        # The column that holds the text, and the name to look for inside it.
        self.column, self.inner = self._wanted, ""
        # Files with equal layouts can have their records in one file. An empty table has None.
        self.layout: tuple[str, ...] | None = None if self.columns == [] else (self.format,)
        if contents.names:
            where = "the file" if self.schema else "the first row, which must be the header,"
            self.column, self.inner = find_column(contents.names, self._wanted, contents.header_place, where)
            self.layout = (contents.delimiter or self.format, *map(str.casefold, contents.names))

    def _format_from_name(self) -> InputFormat:
        format = InputFormat.__members__.get(format_named_by(self.path))
        if format is None and not promises_text(self.path):
            raise InputError(
                f"{self.name}: cannot read .{extension(self.path)} files; "
                "unpack it, or save it as .xlsx, .csv, .json or .txt"
            )
        return format or InputFormat.text

    def _open(self) -> Contents:
        match self._opened_as:
            case InputFormat.csv | InputFormat.tsv:
                return read_table(self.path, self._wanted, "\t" if self.format == InputFormat.tsv else ",")
            case InputFormat.jsonl:
                return read_json_lines(self.path, self._wanted)
            case InputFormat.json:
                return read_json(self.path, self._wanted)
            case InputFormat.xlsx:
                return read_excel(self.path, self._wanted, self._sheet)
            case InputFormat.parquet:
                return read_parquet(self.path)
            case InputFormat.whatsapp:
                return read_whatsapp(self.path)
            case InputFormat.conllu:
                return Contents(iter(()))
            case _:
                return Contents(_lines(self.path), [DEFAULT_COLUMN])

    def set_aside(self) -> None:
        """Close a file until its turn, so that a thousand inputs are not all open at once."""
        if self.path != STANDARD_STREAM and Path(self.path).is_file():
            self._entries = None

    def __iter__(self) -> Iterator[Record]:
        for record in self.records_and_errors():
            if isinstance(record, InputError):
                raise record
            yield record

    def records_and_errors(self) -> Iterator[Record | InputError]:
        """An error stands for one bad record. One that ends the reading is raised."""
        if self.format == InputFormat.conllu:
            for block in read_blocks(self.path):
                yield Record(f"{block.name}:{block.start}", block.raw, {}, tokenised=True, block=block)
            return
        entries, self._entries = self._entries or self._open().entries, None
        for entry in entries:
            try:
                record = entry if isinstance(entry, InputError) else self._record(entry)
            except InputError as error:
                record = error
            yield record

    def _record(self, entry: Entry) -> Record:
        place, raw, fields = entry
        check_decoded(raw, place)
        column, wanted = self.column, self.inner
        if column not in fields:
            column, wanted = find_column(list(fields), column, place, "the record")
        keys = [column]
        value = fields[column]
        while wanted and value is not None:
            names = list(value) if isinstance(value, dict) else []
            key, wanted = find_column(names, wanted, place, repr(".".join(keys)))
            keys.append(key)
            value = value[key]
        if not (isinstance(value, str) or _is_missing(value) or self.format == InputFormat.xlsx):
            shown = "bytes" if isinstance(value, bytes) else to_json(as_json_value(value))[:40]
            hint = f"; name a field in it, as in --column {keys[-1]}.body" if isinstance(value, dict) else ""
            raise InputError(f"{place}: {'.'.join(keys)!r} holds {shown}, not a string{hint}")
        return Record(place, raw, fields, column, self.format == InputFormat.tokens, None, tuple(keys[1:]))


def _lines(path: str | Path) -> Iterator[Entry]:
    name = display_name(path)
    with open_text(path) as stream:
        for number, line in numbered_lines(stream, path):
            yield Entry(f"{name}:{number}", line, {DEFAULT_COLUMN: line.rstrip("\r\n")})
