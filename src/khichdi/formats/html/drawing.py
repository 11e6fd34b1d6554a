"""Trees as an SVG file, wrapped to a width that a page can hold.

Its colours and sizes are plain attributes, as editors and word processors ignore most of CSS.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import regex

from khichdi.doc import Sentence, Token
from khichdi.formats.html.frame import COLOURS, Colours, colour_class
from khichdi.formats.html.layout import Label, column_width, is_doubtful, labels, levels

# Sizes in pixels.
LINE_WIDTH, MARGIN = 900, 12
STEP, ARCS_HEIGHT, STEM, CORNER = 14, 280, 6, 6
TEXT, MUTED, ARC, DOUBTFUL = "#22252b", "#5f6673", "#8b93a1", "#c81e4a"
DASHED = f'stroke="{DOUBTFUL}" stroke-dasharray="4 3"'
FONTS = "'Segoe UI', 'Noto Sans', 'Noto Sans Devanagari', 'Nirmala UI', Helvetica, sans-serif"

_NOT_XML = regex.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class _Arc(NamedTuple):
    """The places count from 0. The root is its own head."""

    head: int
    word: int
    level: int
    doubtful: bool


class _Line(NamedTuple):
    shapes: str
    width: int
    height: int


def picture(*sentences: Sentence) -> str:
    """The content of an SVG file with these trees, one below another."""
    lines = [line for sentence in sentences for line in _lines(sentence.tokens)]
    tops = list(accumulate((line.height + MARGIN for line in lines), initial=MARGIN))
    width, height = max((line.width for line in lines), default=0) + 2 * MARGIN, tops.pop()
    groups = "".join(
        f'<g transform="translate({MARGIN} {top})">\n{line.shapes}</g>\n'
        for line, top in zip(lines, tops, strict=True)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="{FONTS}" text-anchor="middle">\n'
        f'<rect width="{width}" height="{height}" rx="10" fill="#fff"/>\n{_NOT_XML.sub("�", groups)}</svg>\n'
    )


def _lines(tokens: Sequence[Token]) -> Iterator[_Line]:
    """An arc that leaves a line at its right edge enters the next at its left, at the same height."""
    columns = list(map(labels, tokens))
    heights = levels(tokens)
    top = max(heights, default=0) + 1
    step = max(3, min(STEP, ARCS_HEIGHT // top))
    arcs = [
        _Arc(
            token.head - 1 if token.head else place, place, height or top, is_doubtful(token.confidence.head)
        )
        for place, (token, height) in enumerate(zip(tokens, heights, strict=True))
        if token.head is not None
    ]
    for centres, width in _wrapped(list(map(column_width, columns))):
        first, last = min(centres), max(centres)
        passing = [
            arc for arc in arcs if min(arc.head, arc.word) <= last and max(arc.head, arc.word) >= first
        ]
        base = max((arc.level * step + CORNER for arc in passing), default=0)
        shapes = [_arc(arc, centres, width, base, base - CORNER - arc.level * step) for arc in passing]
        bottom = base
        for place, x in centres.items():
            y = base
            for label in columns[place]:
                shapes.append(_label(label, COLOURS[colour_class(tokens[place].lang)], x, y))
                y += _height(label)
            bottom = max(bottom, y)
        yield _Line("".join(shapes), width, bottom)


def _wrapped(widths: Sequence[int]) -> Iterator[tuple[dict[int, int], int]]:
    """For each line, the middle of each of its words by their places, and its width."""
    centres: dict[int, int] = {}
    x = 0
    for place, width in enumerate(widths):
        if centres and x + width > LINE_WIDTH:
            yield centres, x
            centres, x = {}, 0
        centres[place] = x + width // 2
        x += width
    if centres:
        yield centres, x


def _arc(arc: _Arc, centres: dict[int, int], width: int, base: int, y: int) -> str:
    side = 1 if arc.word > arc.head else -1
    entering, leaving = (0, width) if side == 1 else (width, 0)
    if arc.word == arc.head:
        path = f"M{centres[arc.word]} {y}"
    else:
        corner = side * CORNER
        path = f"M{entering} {y}"
        if arc.head in centres:
            path = f"M{centres[arc.head] + side * STEM} {base}V{y + CORNER}q0 {-CORNER} {corner} {-CORNER}"
        if arc.word in centres:
            path += f"H{centres[arc.word] - corner}q{corner} 0 {corner} {CORNER}"
        else:
            path += f"H{leaving}"
    tip = ""
    if arc.word in centres:
        path += f"V{base - 7}"
        tip = f'<path d="M{centres[arc.word]} {base}l-3.5 -7h7z" fill="{DOUBTFUL if arc.doubtful else ARC}"/>'
    stroke = DASHED if arc.doubtful else f'stroke="{ARC}"'
    return f'<path class="k-arc" d="{path}" fill="none" stroke-width="1.25" {stroke}/>{tip}\n'


def _label(label: Label, colours: Colours, x: int, y: int) -> str:
    height = _height(label)
    filled = label.name in ("form", "entity")
    box = ""
    if filled or label.doubtful:
        box = (
            f'<rect x="{x - label.width // 2}" y="{y + 1}" width="{label.width}" height="{height - 2}" '
            f'rx="6" fill="{colours.fill if filled else "none"}" {DASHED if label.doubtful else ""}/>'
        )
    ink = colours.ink if filled or label.name == "lang" else MUTED if label.name == "upos" else TEXT
    baseline = y + round(height / 2 + label.font * 0.36)
    return (
        f'{box}<text class="k-{label.name}" x="{x}" y="{baseline}" font-size="{label.font}" fill="{ink}">'
        f"{label.escaped}</text>\n"
    )


def _height(label: Label) -> int:
    """With room for Devanagari's marks above and below."""
    return 2 * label.font - 2
