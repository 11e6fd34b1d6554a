"""CSV and TSV, as spreadsheets and programs write them."""

import csv
import json
import re
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from khichdi.errors import InputError
from khichdi.formats.files import MAX_LINE_CHARACTERS, display_name, read_lines

_DELIMITERS = "\t,;|"
_DELIMITER_LINE = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)  # Excel's way to name the delimiter
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+\-]\d+(?:[.,]\d+)*(?:[eE][+\-]?\d+)?%?")


class Row(NamedTuple):
    place: str
    cells: list[str]
    raw: str
    delimiter: str


def same_name(one: str, other: str) -> bool:
    return one.strip().casefold() == other.strip().casefold()


def read_rows(path: str | Path, column: str | None = None, delimiter: str = ",") -> Iterator[Row]:
    """The rows that are not wholly empty.

    The first of them settles the delimiter: it is the one that sets `column` apart, or else the one that
    makes most cells, or else `delimiter`. Its `raw` starts with any byte order mark and `sep=` line.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    lines = read_lines(path, "utf-8")
    preamble = named = ""
    for number, line in lines:
        if number == 1 and line.startswith("\ufeff"):
            preamble, line = line[0], line[1:]
        if match := _DELIMITER_LINE.fullmatch(line):
            preamble, named = preamble + line, match[1]
        elif line.strip(_DELIMITERS + ' "\r\n'):
            chosen = named or max(
                delimiter + _DELIMITERS, key=lambda candidate: _fit(line, candidate, column)
            )
            rows = _parse(chain([(number, line)], lines), chosen, display_name(path))
            yield from (row._replace(raw=preamble + row.raw) for row in islice(rows, 1))
            yield from rows


def _fit(line: str, delimiter: str, column: str | None) -> tuple[bool, int]:
    cells = next(csv.reader([line], delimiter=delimiter))
    return column is not None and any(same_name(cell, column) for cell in cells), len(cells)


def _parse(lines: Iterator[tuple[int, str]], delimiter: str, name: str) -> Iterator[Row]:
    taken: list[tuple[int, str]] = []
    returned: deque[tuple[int, str]] = deque()

    def feed() -> Iterator[str]:
        while numbered := returned.popleft() if returned else next(lines, None):
            taken.append(numbered)
            yield numbered[1]

    reader = csv.reader(feed(), delimiter=delimiter, strict=True)
    while True:
        taken.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if delimiter != "\t":
                raise InputError(f"{name}:{taken[0][0]}: a quoted field is malformed ({error})") from error
            # Only spreadsheets quote TSV. In other programs' files a quote is just part of the post.
            returned.extendleft(reversed(taken[1:]))
            del taken[1:]
            cells = taken[0][1].rstrip("\r\n").split("\t")
            reader = csv.reader(feed(), delimiter=delimiter, strict=True)
        if any(map(str.strip, cells)):
            yield Row(f"{name}:{taken[0][0]}", cells, "".join([line for _, line in taken]), delimiter)


def unused_name(name: str, taken: Iterable[str]) -> str:
    """`name`, or if that is taken, `name_2`, `name_3` and so on."""
    used = set(taken)
    numbered = (f"{name}_{number}" for number in range(2, len(used) + 3))
    return next(candidate for candidate in chain([name], numbered) if candidate not in used)


def inert(value: Any) -> str:
    """A cell that a spreadsheet will not run as a formula."""
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value, ensure_ascii=False)
    return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value


def write_table(
    rows: Iterable[tuple[dict[str, Any], str]], out: TextIO, columns: Sequence[str] | None, delimiter: str
) -> None:
    """Write each record's fields and then its normalised text.

    If the columns are not known beforehand, the rows wait on disk until all of them have been seen.
    """
    if columns is None:
        with tempfile.TemporaryFile("w+", encoding="ascii") as spool:
            seen: dict[str, None] = {}
            for row in rows:
                seen |= dict.fromkeys(row[0])
                spool.write(json.dumps(row) + "\n")
            spool.seek(0)
            return write_table(map(json.loads, spool), out, list(seen), delimiter)
    writer = csv.writer(out, delimiter=delimiter)
    writer.writerow(map(inert, [*columns, unused_name("normalized", columns)]))
    for fields, normalized in rows:
        writer.writerow([*(inert(fields.get(column)) for column in columns), inert(normalized)])
