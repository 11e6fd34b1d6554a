"""What the reader of each format gives, and the naming of columns."""

import importlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from khichdi.errors import InputError, KhichdiError

# A longer record means that its end is missing. Lines take memory even when they are empty.
MAX_RECORD_LINES = 100_000


class Entry(NamedTuple):
    """A record's place, its characters in a file of text, and its values."""

    place: str
    raw: str
    fields: dict[str, Any]


class Contents(NamedTuple):
    """An opened file. In `entries`, an error stands for a bad record that the reader can go on after."""

    entries: Iterator[Entry | InputError]
    # As the header has them; None where records may differ in their fields.
    names: Sequence[str] | None = None
    header_place: str = ""
    header_raw: str = ""
    delimiter: str = ""
    # Parquet's, which declares the columns' types.
    schema: Any = None


def weight(values: Iterable[Any]) -> int:
    """Roughly the characters that a typed row would take as text."""
    total = 0
    for value in values:
        kind = type(value)
        if kind is str or kind is bytes:
            total += len(value)
        elif kind is dict or kind is list:
            total += weight(value.values() if kind is dict else value)
        else:
            total += 8
    return total


def same_name(one: str, other: str) -> bool:
    return one.strip().casefold() == other.strip().casefold()


def header_names(cells: Iterable[str]) -> list[str]:
    names = [cell.strip() for cell in cells]
    while names and not names[-1]:  # spreadsheets save columns that only have formatting
        names.pop()
    return names


def unique_names(names: Sequence[str]) -> list[str]:
    """The names, with `_2`, `_3` and so on after those that repeat an earlier one."""
    taken = set(names)
    last_number: dict[str, int] = {}
    unique = []
    for name in names:
        chosen = name
        if name in last_number:
            while chosen in taken:
                last_number[name] += 1
                chosen = f"{name}_{last_number[name]}"
            taken.add(chosen)
        else:
            last_number[name] = 1
        unique.append(chosen)
    return unique


def find_column(names: Sequence[str], wanted: str, place: str, where: str) -> tuple[str, str]:
    """The name that `wanted` means, and what is left to find inside it: "body" for "msg.body"."""
    matches = _matches(names, wanted)
    outer, inner = wanted, ""
    while not matches and "." in outer:
        outer = outer.rpartition(".")[0]
        inner = wanted[len(outer) + 1 :]
        matches = _matches(names, outer)
    if len(matches) > 1:
        raise InputError(f"{place}: {where} has {len(matches)} columns named {outer!r}; rename one")
    if not matches:
        listed = ", ".join(repr(name[:40]) for name in names[:12]) or "none"
        raise InputError(f"{place}: {where} has no column {wanted!r} (it has {listed}); choose with --column")
    return matches[0], inner


def _matches(names: Sequence[str], wanted: str) -> list[str]:
    return [name for name in names if name == wanted] or [name for name in names if same_name(name, wanted)]


def from_tables_extra(module: str) -> Any:
    """One of the libraries for Excel and Parquet, which are too large for everyone to install."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise KhichdiError(
            f"Excel and Parquet need {error.name}; install it with: pip install 'khichdi[tables]'"
        ) from error
