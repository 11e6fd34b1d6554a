"""Aligned columns for people to read."""

import re
from collections.abc import Collection, Sequence

from rich.cells import cell_len

from khichdi.doc import Doc

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# One long link should not push a whole sentence's columns off the screen.
_WIDEST = 28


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
    """The normalised text, then a table for each sentence."""
    parts = [printable(doc.normalized.strip()) + "\n"]
    for sentence in doc.sentences:
        # Terminals disagree on how wide Devanagari is, so the norm comes last.
        rows = [("#", "form", "lang", "upos", "head", "deprel", "norm")]
        rows += [
            (
                str(number),
                printable(token.form),
                token.lang or "_",
                token.upos or "_",
                "_" if token.head is None else str(token.head),
                token.deprel or "_",
                printable(token.norm or "_"),
            )
            for number, token in enumerate(sentence.tokens, 1)
        ]
        parts.append(aligned(rows, right=(0, 4)))
    return "\n".join(parts) + "\n"
