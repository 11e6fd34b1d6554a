"""Parquet, a few rows at a time."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

from khichdi.batching import batched
from khichdi.errors import InputError
from khichdi.formats.entries import Contents, Entry, from_tables_extra, unique_names, weight
from khichdi.formats.files import display_name, open_seekable, reading_as
from khichdi.formats.json_values import Number, as_text

_ROWS_READ = 1024
_BUFFER_BYTES = 1 << 20
_CHARACTERS_CONVERTED = 1 << 20
_ROW_GROUP_BYTES = 8 << 20
# A float holds every integer up to here.
_EXACT_IN_FLOAT = 2**53
_TEXT_TYPES = frozenset([str, type(None)])


class Nanoseconds(int):
    """A time that is finer than Python's own types. Arrow takes it as a count, and others as its text."""

    text = ""

    def __str__(self) -> str:
        return self.text


def _arrow() -> tuple[Any, Any]:
    # Its own allocator holds on to much of what is freed.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    return from_tables_extra("pyarrow"), from_tables_extra("pyarrow.parquet")


def read_parquet(path: str | Path) -> Contents:
    rest = _read(path)
    schema = next(rest)
    return Contents(rest, schema.names, display_name(path), schema=schema)


def _read(path: str | Path) -> Iterator[Any]:
    """The schema, and then the entries."""
    arrow, parquet = _arrow()
    name = display_name(path)
    with open_seekable(path) as file, reading_as("Parquet", path):
        table = parquet.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        yield table.schema_arrow
        columns = unique_names(table.schema_arrow.names)
        number = 0
        for batch in table.iter_batches(_ROWS_READ, use_threads=False):
            for values in zip(*(_values(arrow, column) for column in batch.columns), strict=True):
                number += 1
                yield Entry(f"{name}: row {number}", "", dict(zip(columns, values, strict=True)))


def _values(arrow: Any, column: Any) -> list[Any]:
    if getattr(column.type, "unit", None) != "ns":
        return list(column.to_pylist())
    if arrow.types.is_timestamp(column.type):
        coarser = arrow.timestamp("us", column.type.tz)
    else:
        coarser = arrow.duration("us") if arrow.types.is_duration(column.type) else arrow.time64("us")
    values = list(column.cast(coarser, safe=False).to_pylist())
    for index, count in enumerate(column.cast(arrow.int64()).to_pylist()):
        if count and count % 1000:
            values[index] = Nanoseconds(count)
            values[index].text = column[index : index + 1].cast(arrow.string())[0].as_py()
    return values


def kind_of(value: Any) -> str:
    """What a column must be able to hold for this value. Whatever has no type of its own is text."""
    kind = type(value)
    if kind is int:
        return "int" if abs(value) <= _EXACT_IN_FLOAT else "long" if abs(value) < 2**63 else "str"
    if kind is Number:
        is_exact = value != value or Decimal(repr(float(value))) == Decimal(value.text)
        return "float" if is_exact else "str"
    if kind in (datetime, time) and value.tzinfo:
        return "str"
    return kind.__name__ if kind in (bool, float, date, datetime, time, timedelta, bytes) else "str"


def _type_for(arrow: Any, kinds: Collection[str]) -> Any:
    choices = [
        ({"str"}, arrow.string()),
        ({"bool"}, arrow.bool_()),
        ({"int", "long"}, arrow.int64()),
        ({"int", "float"}, arrow.float64()),
        ({"date"}, arrow.date32()),
        ({"date", "datetime"}, arrow.timestamp("us")),
        ({"time"}, arrow.time64("us")),
        ({"timedelta"}, arrow.duration("us")),
        ({"bytes"}, arrow.binary()),
    ]
    return next((chosen for held, chosen in choices if held.issuperset(kinds)), arrow.string())


def write_parquet(
    names: Sequence[str],
    rows: Iterable[Sequence[Any]],
    out: IO[bytes],
    types: Sequence[Any],
    metadata: Any = None,
) -> None:
    """Each of `types` is the field that the column had in Parquet, or the set of its values' kinds."""
    arrow, parquet = _arrow()
    fields = [
        arrow.field(name, _type_for(arrow, kinds)) if isinstance(kinds, set) else kinds.with_name(name)
        for name, kinds in zip(names, types, strict=True)
    ]
    schema = arrow.schema(fields, metadata)

    def converted(part: list[Sequence[Any]]) -> Any:
        columns = zip(zip(*part, strict=True), fields, strict=True)
        return arrow.record_batch([_array(arrow, values, field) for values, field in columns], schema=schema)

    batches = map(converted, batched(rows, weight, _CHARACTERS_CONVERTED))
    with parquet.ParquetWriter(out, schema) as writer:
        for group in batched(batches, lambda batch: batch.nbytes, _ROW_GROUP_BYTES):
            writer.write_table(arrow.Table.from_batches(group))


def _array(arrow: Any, values: Sequence[Any], field: Any) -> Any:
    if field.type == arrow.string() and not _TEXT_TYPES.issuperset(map(type, values)):
        values = [value if value is None or type(value) is str else as_text(value) for value in values]
    elif arrow.types.is_timestamp(field.type):
        values = [datetime.combine(value, time.min) if type(value) is date else value for value in values]
    try:
        return arrow.array(values, field.type)
    except UnicodeEncodeError:  # half a surrogate pair goes out as its escape
        return arrow.array([text and text.encode(errors="backslashreplace") for text in values], field.type)
    except MemoryError:
        raise
    except arrow.ArrowException as error:
        raise InputError(f"the column {field.name!r} cannot be written as {field.type}: {error}") from error
