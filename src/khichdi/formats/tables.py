"""CSV and TSV, as spreadsheets and programs write them."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from khichdi.errors import InputError
from khichdi.formats.entries import MAX_RECORD_LINES, Contents, Entry, header_names, same_name, unique_names
from khichdi.formats.files import MAX_LINE_CHARACTERS, check_decoded, display_name, numbered_lines, open_text
from khichdi.formats.formulas import inert_row, unguarded

_DELIMITERS = "\t,;|"
_DELIMITER_LINE = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)  # Excel's way to name the delimiter


class Row(NamedTuple):
    place: str
    cells: list[str]
    raw: str
    delimiter: str


def read_table(path: str | Path, column: str, delimiter: str) -> Contents:
    rows = _rows_and_errors(path, column, delimiter)
    header = next(rows, None)
    if header is None:
        return Contents(iter(()), [])
    if isinstance(header, InputError):
        raise header
    check_decoded(header.raw, header.place)
    names = header_names(map(unguarded, header.cells))
    raw = header.raw if header.raw[-1] in "\r\n" else header.raw + "\n"
    return Contents(_entries(rows, unique_names(names)), names, header.place, raw, header.delimiter)


def _entries(rows: Iterator[Row | InputError], columns: list[str]) -> Iterator[Entry | InputError]:
    for row in rows:
        if isinstance(row, InputError):
            yield row
        elif len(row.cells) < len(columns) or any(map(str.strip, row.cells[len(columns) :])):
            yield InputError(
                f"{row.place}: the row has {len(row.cells)} fields and the header names {len(columns)}; "
                "a field that holds a delimiter or a line break must be quoted"
            )
        else:
            yield Entry(row.place, row.raw, dict(zip(columns, map(unguarded, row.cells), strict=False)))


def read_rows(path: str | Path, column: str | None = None, delimiter: str = ",") -> Iterator[Row]:
    """The rows that are not blank.

    The first of them settles the delimiter: it is the one that sets `column` apart, or else the one that
    makes most cells, or else `delimiter`. Its `raw` starts with any byte order mark and `sep=` line.
    """
    for row in _rows_and_errors(path, column, delimiter):
        if isinstance(row, InputError):
            raise row
        check_decoded(row.raw, row.place)
        yield row


def _rows_and_errors(path: str | Path, column: str | None, delimiter: str) -> Iterator[Row | InputError]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    preamble = named = ""
    with open_text(path, "utf-8") as stream:
        numbered = numbered_lines(stream, path)
        for number, line in numbered:
            if number == 1 and line.startswith("\ufeff"):
                preamble, line = line[0], line[1:]
            if match := _DELIMITER_LINE.fullmatch(line):
                preamble, named = preamble + line, match[1]
            elif line.strip(_DELIMITERS + ' "\r\n'):
                chosen = named or max(delimiter + _DELIMITERS, key=lambda each: _fit(line, each, column))
                lines = chain([line], (later for _, later in numbered))
                for row in _Parser(lines, number, chosen, display_name(path)):
                    yield row._replace(raw=preamble + row.raw) if preamble and isinstance(row, Row) else row
                    preamble = ""


def _fit(line: str, delimiter: str, column: str | None) -> tuple[bool, int]:
    cells = next(csv.reader([line], delimiter=delimiter))
    return column is not None and any(same_name(cell, column) for cell in cells), len(cells)


class _Parser:
    """The standard reader, which can go back to the second line of a row whose quotes prove to be stray.

    Only spreadsheets quote TSV. In other programs' files a quote is just part of the post.
    """

    def __init__(self, lines: Iterator[str], number: int, delimiter: str, name: str) -> None:
        self._lines = lines
        self._number = number
        self._delimiter = delimiter
        self._name = name
        self._header: Row | None = None
        self._taken: list[str] = []
        self._returned: deque[str] = deque()
        self._reader = self._new_reader()

    def __iter__(self) -> Iterator[Row | InputError]:
        while True:
            self._taken = []
            place = f"{self._name}:{self._number}"
            try:
                cells = self._cells(place)
                if cells is None:
                    return
            except InputError as error:
                yield error
            else:
                row = Row(place, cells, "".join(self._taken), self._delimiter)
                # pandas writes an empty post in a table of one column as "".
                if any(map(str.strip, cells)) or len(cells) == self._width == 1:
                    self._header = self._header or row
                    yield row
            self._number += len(self._taken)

    @property
    def _width(self) -> int:
        return len(self._header.cells) if self._header else 0

    def _cells(self, place: str) -> list[str] | None:
        try:
            cells = next(self._reader, None)
        except csv.Error as error:
            self._reader = self._new_reader()
            self._keep_first_line()
            if self._delimiter != "\t":
                cause = "its closing quote is missing" if "end of data" in str(error) else error
                raise InputError(f"{place}: a quoted field is malformed ({cause})") from error
            return _split_at_tabs(self._taken[0])
        if cells is None or self._delimiter != "\t" or not self._is_plain_row(self._taken[0]):
            return cells
        if len(cells) != self._width:
            self._keep_first_line()
            return _split_at_tabs(self._taken[0])
        if len(self._taken) > 1 and self._width == 1:
            raise InputError(
                f"{place}: these {len(self._taken)} lines may be one quoted post, or a post each; "
                "add a second column, or save the file as CSV or as plain text"
            )
        return cells

    def _new_reader(self) -> Iterator[list[str]]:
        return csv.reader(self._feed(), delimiter=self._delimiter, strict=True)

    def _feed(self) -> Iterator[str]:
        """Stopping inside a quoted field makes the reader fail."""
        size = 0
        while True:
            # A line is tried as part of a long row only once, or stray quotes would take quadratic time.
            if self._taken and self._returned:
                return
            line = self._returned.popleft() if self._returned else next(self._lines, None)
            if line is None:
                return
            self._taken.append(line)
            if len(self._taken) == 1:
                size = len(line)
            else:
                size += len(line)
                if (
                    size > MAX_LINE_CHARACTERS
                    or len(self._taken) > MAX_RECORD_LINES
                    or self._are_plain_rows()
                ):
                    return
            yield line

    def _keep_first_line(self) -> None:
        self._returned.extendleft(reversed(self._taken[1:]))
        del self._taken[1:]

    def _are_plain_rows(self) -> bool:
        """Whether the first and the latest line of a quoted field are each a whole row of TSV."""
        return (
            self._delimiter == "\t"
            and self._width > 1
            and self._is_plain_row(self._taken[0])
            and self._taken[-1].count("\t") == self._width - 1
        )

    def _is_plain_row(self, line: str) -> bool:
        """A spreadsheet ends a row with CRLF and a line inside a cell with LF, which tells them apart too."""
        if self._header is None or line.count("\t") != self._width - 1:
            return False
        return len(self._taken) == 1 or line.endswith("\r\n") == self._header.raw.endswith("\r\n")


def _split_at_tabs(line: str) -> list[str]:
    return line.rstrip("\r\n").split("\t")


def write_table(names: Sequence[str], rows: Iterable[Sequence[Any]], out: TextIO, delimiter: str) -> None:
    writer = csv.writer(out, delimiter=delimiter)
    writer.writerows(map(inert_row, chain([names], rows)))
