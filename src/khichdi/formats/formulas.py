"""The apostrophe that stops a spreadsheet from running a cell of CSV. Every other cell is left as it is."""

import re
from collections.abc import Iterable
from typing import Any

from khichdi.formats.json_values import as_text

# Apostrophes that a cell has of its own count for nothing, so that the guard can always be undone.
_START = re.compile(r"'*+\s*+([=+\-@＝＋－＠])")
_MAY_START = frozenset("'=+-@＝＋－＠")
# After a sign: a number; digits in groups, which are no expression; or nothing to compute with, as in -_-.
_HARMLESS = re.compile(r"(?:[\d.,]++(?:[eE][+\-]?\d+)?%?|[\d ]++|[\W_]*+)\s*")
# After @, a spreadsheet runs a function, or another program as in cmd|'/c calc'!A0. A mention is text.
_CALL_FIRST = re.compile(r"[\s@+\-=]*+[\w.]*+\s*+[(|]|\w++\s*+[+\-*/^&=<>][^(]*+\(")
_CALL = re.compile(r"\w\(")
_PLAIN_TYPES = frozenset([int, type(None)])


def is_formula(cell: str) -> bool:
    start = _START.match(cell)
    if not start:
        return False
    rest = cell[start.end() :]
    if start[1] in "@＠":
        calls_program = "!" in rest.partition("|")[2]
        return calls_program or bool(_CALL_FIRST.match(rest) or _CALL.search(rest))
    if start[1] in "=＝":
        return True
    return not _HARMLESS.fullmatch(rest) or '"' in rest


def inert(value: Any) -> str:
    """A cell that a spreadsheet will not run."""
    if type(value) is not str:
        value = as_text(value)
    first = value[:1]
    return f"'{value}" if (first in _MAY_START or first.isspace()) and is_formula(value) else str(value)


def inert_row(values: Iterable[Any]) -> list[Any]:
    """Cells for the csv module. Most need no closer look, and a table of tokens has very many."""
    return [
        value if type(value) in _PLAIN_TYPES or (type(value) is str and value[:1].isalnum()) else inert(value)
        for value in values
    ]


def unguarded(cell: str) -> str:
    """The text that `inert` was given."""
    return cell[1:] if cell.startswith("'") and is_formula(cell) else cell
