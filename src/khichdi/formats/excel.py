"""Excel workbooks, a row at a time. Text is always written as text, never as a formula or a link."""

import math
import re
import shutil
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from khichdi.errors import InputError
from khichdi.formats.entries import Contents, Entry, from_tables_extra, header_names, same_name, unique_names
from khichdi.formats.files import display_name, open_seekable, reading_as, temporary_file, temporary_space
from khichdi.formats.json_values import Number, as_text

# Excel's own limits.
MAX_CELL_CHARACTERS = 32_767
MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
_DIGITS = 15
_FIRST_DAY = date(1900, 3, 1)

_TIME_FORMATS = {
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}
# How a workbook holds a character that XML cannot.
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_SURROGATE = re.compile("[\ud800-\udfff]")

NumberedRows = Iterator[tuple[int, list[Any]]]


def read_excel(path: str | Path, column: str, sheet: str | None) -> Contents:
    name = display_name(path)
    rows = _sheet_rows(path, column, sheet)
    number, header = next(rows, (0, []))
    names = header_names(map(as_text, header))
    return Contents(_entries(rows, unique_names(names), name, number), names, f"{name}:{number}")


def _entries(rows: NumberedRows, columns: list[str], name: str, last: int) -> Iterator[Entry | InputError]:
    for number, values in rows:
        if len(columns) == 1:  # here a blank row is an empty post
            yield from (Entry(f"{name}:{blank}", "", {columns[0]: None}) for blank in range(last + 1, number))
        last = number
        if any(map(_is_filled, values[len(columns) :])):
            yield InputError(f"{name}:{number}: the row has a value beyond the last column that has a name")
        else:
            values += [None] * (len(columns) - len(values))
            yield Entry(f"{name}:{number}", "", dict(zip(columns, values, strict=False)))


def _sheet_rows(path: str | Path, column: str, sheet: str | None) -> NumberedRows:
    openpyxl = from_tables_extra("openpyxl")
    # It warns of the styles and drawings that it leaves unread.
    warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")
    with open_seekable(path) as file, reading_as("an Excel workbook (.xlsx)", path), ExitStack() as stack:

        def load(*, data_only: bool) -> Any:
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=data_only, keep_links=False)
            return stack.enter_context(closing(workbook))

        chosen = _choose_sheet(load(data_only=False).worksheets, column, sheet, display_name(path))
        yield from _filled(_with_results(_cells(chosen), lambda: load(data_only=True)[chosen.title]))


def _choose_sheet(sheets: list[Any], column: str, title: str | None, name: str) -> Any:
    """The one that is named, or else the only one that has the column."""
    if title is not None:
        chosen = [sheet for sheet in sheets if same_name(sheet.title, title)]
        if not chosen:
            raise InputError(f"{name}: no sheet is named {title!r} (it has {_titles(sheets)})")
        return chosen[0]
    if len(sheets) == 1:
        return sheets[0]
    headers = {sheet: row for sheet in sheets if (row := next(_filled(_cells(sheet)), (0, []))[1])}
    chosen = [sheet for sheet, row in headers.items() if any(same_name(as_text(c), column) for c in row)]
    if len(chosen) > 1:
        raise InputError(f"{name}: the sheets {_titles(chosen)} each have {column!r}; choose with --sheet")
    return next(chain(chosen, headers, sheets))


def _titles(sheets: list[Any]) -> str:
    return ", ".join(repr(sheet.title) for sheet in sheets[:12])


def _cells(sheet: Any) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # some programs declare fewer rows than they write
    yield from sheet.iter_rows()


def _with_results(rows: Iterator[Sequence[Any]], open_results: Callable[[], Any]) -> Iterator[Sequence[Any]]:
    """Each formula gives way to its saved result. openpyxl shows one or the other, so that takes two readers.

    A formula with no result stays as its text: that is how pandas saves a post that starts with "=".
    """
    for index, cells in enumerate(rows):
        if any(cell.data_type == "f" for cell in cells):
            results = islice(_cells(open_results()), index, None)
            for formulas, saved in zip(chain([cells], rows), results, strict=True):
                yield [
                    formula if result.value is None and result.data_type == "n" else result
                    for formula, result in zip(formulas, saved, strict=True)
                ]
            return
        yield cells


def _filled(rows: Iterable[Sequence[Any]]) -> NumberedRows:
    for number, cells in enumerate(rows, 1):
        if number > MAX_ROWS:
            raise ValueError(f"a row is numbered over {MAX_ROWS:,}")
        values = list(map(_value, cells))
        if any(map(_is_filled, values)):
            yield number, values


def _is_filled(value: Any) -> bool:
    return value is not None and not (isinstance(value, str) and not value.strip())


def _value(cell: Any) -> Any:
    value = cell.value
    if type(value) is str and "_x" in value:
        return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), value)
    if type(value) is datetime and value.time() == time.min and "h" not in cell.number_format.lower():
        return value.date()
    return getattr(value, "text", value) if cell.data_type == "f" else value  # an array formula is an object


def check_cells(values: Iterable[Any], place: str) -> None:
    """Refuse what Excel would cut short."""
    for value in values:
        if isinstance(value, str | dict | list | bytes) and len(as_text(value)) > MAX_CELL_CHARACTERS:
            raise InputError(
                f"{place}: a field is over Excel's limit of {MAX_CELL_CHARACTERS:,} characters; "
                "write Parquet or CSV"
            )


def write_excel(names: Sequence[str], rows: Iterable[Sequence[Any]], out: IO[bytes]) -> None:
    xlsxwriter = from_tables_extra("xlsxwriter")
    if len(names) > MAX_COLUMNS:
        raise InputError(f"there are more than Excel's {MAX_COLUMNS:,} columns; write Parquet or CSV")
    with temporary_file() as finished:
        with (
            temporary_space(xlsxwriter.exceptions.FileCreateError),
            tempfile.TemporaryDirectory(prefix="khichdi-") as folder,
        ):
            workbook = xlsxwriter.Workbook(
                finished, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
            )
            with closing(_Sheet(workbook)) as sheet:
                for number, row in enumerate(chain([names], rows)):
                    sheet.write_row(number, row)
                workbook.close()
            finished.seek(0)
        shutil.copyfileobj(finished, out)


class _Exact(float):
    """XlsxWriter formats a number to 16 digits, and a float can need 17."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self)


class _Sheet:
    def __init__(self, workbook: Any) -> None:
        self._sheet = workbook.add_worksheet()
        self._sheet.freeze_panes(1, 0)
        self._plain = workbook.add_format()
        self._formats = {
            kind: workbook.add_format({"num_format": code}) for kind, code in _TIME_FORMATS.items()
        }
        self._widened: set[int] = set()

    def write_row(self, row: int, values: Sequence[Any]) -> None:
        if row == MAX_ROWS:
            raise InputError(f"there are more than Excel's {MAX_ROWS:,} rows; write Parquet or CSV")
        for column, value in enumerate(values):
            if type(value) is str:
                self._write_text(row, column, value)
            elif type(value) is bool:
                self._sheet.write_boolean(row, column, value)
            elif _is_excel_number(value):
                self._sheet.write_number(row, column, value if type(value) is int else _Exact(value))
            elif _is_excel_time(value):
                self._write_time(row, column, value)
            elif value is not None:
                self._write_text(row, column, as_text(value))

    def _write_text(self, row: int, column: int, text: str) -> None:
        if _SURROGATE.search(text):
            text = text.encode(errors="backslashreplace").decode()
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup, and copy it into the file unescaped.
            self._sheet.write_rich_string(row, column, text[0], self._plain, text[1:])
        elif text:
            self._sheet.write_string(row, column, text)

    def _write_time(self, row: int, column: int, value: Any) -> None:
        if column not in self._widened:  # Excel shows #### for a date that does not fit
            self._widened.add(column)
            self._sheet.set_column(column, column, len(_TIME_FORMATS[datetime]))
        self._sheet.write_datetime(row, column, value, self._formats[type(value)])

    def close(self) -> None:
        """XlsxWriter closes the file of rows only if the workbook is finished."""
        with suppress(OSError):
            self._sheet.row_data_fh.close()


def _is_excel_number(value: Any) -> bool:
    """Excel would round any other, such as a tweet's id."""
    if type(value) is int:
        return len(str(abs(value))) <= _DIGITS
    if type(value) in (Number, Decimal):
        written = Decimal(str(value))
        return written.is_finite() and Decimal(f"{float(value):.{_DIGITS}g}") == written
    return type(value) is float and math.isfinite(value)


def _is_excel_time(value: Any) -> bool:
    """Excel has no time zones, and nothing negative."""
    if type(value) not in _TIME_FORMATS or getattr(value, "tzinfo", None):
        return False
    if isinstance(value, date):
        return bool(value.toordinal() >= _FIRST_DAY.toordinal())
    return isinstance(value, time) or bool(value >= timedelta(0))
