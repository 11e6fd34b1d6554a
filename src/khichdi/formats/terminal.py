"""Aligned columns for people to read."""

import re
import textwrap
from collections.abc import Collection, Sequence
from functools import lru_cache
from operator import attrgetter

from rich.cells import cell_len

from khichdi.doc import Doc, Token
from khichdi.fields import OUTPUTS, OUTSIDE

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# One long link should not push a whole sentence's columns off the screen.
_WIDEST = 28
_SCREEN = 100
_LONGEST_WORD = 15
_NARROWEST = 5
# Terminals disagree on how wide Devanagari is, so the strings come last.
_COLUMNS = ["form", *(output.name for output in sorted(OUTPUTS, key=lambda output: output.kind == "string"))]


def printable(text: str) -> str:
    """Text on one line, with no character that a terminal would obey."""
    return text if text.isprintable() else _CONTROL.sub("\ufffd", " ".join(text.split()))


def aligned(rows: Sequence[Sequence[str]], right: Collection[int] = ()) -> str:
    """Lines of padded cells. The columns in `right` are aligned to the right."""
    columns = []
    for index, cells in enumerate(zip(*rows, strict=True)):
        widths = [len(cell) if cell.isascii() else cell_len(cell) for cell in cells]
        widest = min(max(widths), _WIDEST)
        pad = str.rjust if index in right else str.ljust
        columns.append(
            [pad(cell, widest + len(cell) - width) for cell, width in zip(cells, widths, strict=True)]
        )
    return "".join(["  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True)])


def to_table(doc: Doc) -> str:
    """The normalised text, a table for each sentence, and the language and entities."""
    parts = [printable(doc.normalized.strip()) + "\n"]
    parts += [_sentence_table(sentence.tokens) for sentence in doc.sentences]
    if language := doc.language:
        facts = [f"language: {language}", *(f"{entity.label}: {entity.text}" for entity in doc.entities)]
        parts.append(printable("; ".join(facts)) + "\n")
    return "\n".join(parts) + "\n"


def _sentence_table(tokens: Sequence[Token]) -> str:
    """A column that has nothing in it is left out."""
    columns = {"#": [str(number) for number in range(1, len(tokens) + 1)]}
    for name in _COLUMNS:
        values = list(map(attrgetter(name), tokens))
        if name == "entity":
            values = [None if value == OUTSIDE else value for value in values]
        cells = list(map(_feature_values if name == "feats" else _cell, values))
        if any(cells):
            columns[name] = cells
    right = [index for index, name in enumerate(columns) if name in ("#", "head")]
    rows = [list(columns), *map(list, zip(*columns.values(), strict=True))]
    if "feats" in columns:
        others = [[name, *cells] for name, cells in columns.items() if name != "feats"]
        room = _SCREEN - sum(max(map(cell_len, cells)) + 2 for cells in others)
        rows = _wrapped(rows, list(columns).index("feats"), min(max(room, _NARROWEST), _WIDEST))
    return aligned(rows, right)


def _cell(value: str | int | None) -> str:
    text = "" if value is None else printable(str(value))
    return text if len(text) <= _LONGEST_WORD else text[: _LONGEST_WORD - 1] + "…"


@lru_cache(maxsize=1 << 12)
def _feature_values(feats: str | None) -> str:
    """Case=Nom|Poss=Yes is shown as Nom Poss."""
    features = [feature.partition("=") for feature in printable(feats or "").split("|")]
    return " ".join([name if value in ("Yes", "") else value for name, _, value in features])


def _wrapped(rows: list[list[str]], column: int, width: int) -> list[list[str]]:
    """Carry what does not fit in a column on to further lines."""
    lines = []
    for row in rows:
        lines.append(row)
        if len(row[column]) > width:
            row[column], *rest = textwrap.wrap(row[column], width, break_long_words=False)
            lines += [[part if index == column else "" for index in range(len(row))] for part in rest]
    return lines
