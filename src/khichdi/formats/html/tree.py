"""Draw one sentence as SVG: arcs above the words, and the norm and tags below them."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from html import escape

import regex

from khichdi.doc import Token
from khichdi.formats.html.frame import colour_class

DOUBT = 0.7
"""A decision with less confidence than this is marked."""

# Sizes in pixels. The font sizes are those of tree.css.
WORD_FONT, NORM_FONT, LABEL_FONT = 16, 15, 11
MARGIN, GAP, PADDING = 8, 10, 9
CHIP_HEIGHT, BELOW_ARCS = 28, 76
STEM, CORNER, LABEL_REACH = 7, 8, 150
LONGEST_SHOWN = 32

_CLUSTER = regex.compile(r"\X")
_EMOJI = regex.compile(r"[\p{Emoji_Presentation}\p{Extended_Pictographic}\u20e3]")


def draw(tokens: Sequence[Token], *, style: str = "") -> str:
    """The `<svg>` element. `style` goes inside it, for a picture that stands alone."""
    levels = _levels(tokens)
    top = max(levels, default=0) + 1
    step = max(6, min(24, 400 // top))  # a deep tree is squeezed, to keep its words on the screen
    base = MARGIN + 8 + top * step if any(token.head is not None for token in tokens) else MARGIN

    words = []
    centres: list[int] = []
    x = MARGIN
    for number, token in enumerate(tokens, 1):
        form, form_width = _fitted(token.form[: 20 * LONGEST_SHOWN])
        norm, norm_width = _fitted((token.norm or "")[: 20 * LONGEST_SHOWN])
        tags_width = _fitted(f"{token.lang or ''} {token.upos or ''}")[1]
        chip = round(form_width * WORD_FONT / 2) + PADDING
        half = max(chip, round(max(norm_width * NORM_FONT, tags_width * LABEL_FONT) / 2))
        centre = x + half
        # The label of an arc between neighbours has to fit between them.
        if number > 1 and token.head == number - 1:
            centre = max(centre, centres[-1] + _label_room(token))
        elif number > 1 and tokens[number - 2].head == number:
            centre = max(centre, centres[-1] + _label_room(tokens[number - 2]))
        centres.append(centre)
        words.append(_word(token, form, norm, centre, base, chip))
        x = centre + half + GAP

    arcs = []
    labels = []
    for token, end, level in zip(tokens, centres, levels, strict=True):
        if token.head is None:
            continue
        if token.head == 0:
            middle, y = end, base - top * step - 4
            line = f"M{end} {y}"
        else:
            side = 1 if end > centres[token.head - 1] else -1
            start = centres[token.head - 1] + side * STEM
            y, corner = base - level * step - 4, side * CORNER
            # A long arc's middle may be off the screen, so its label stays near the word that it describes.
            middle = end - side * min(abs(end - start) // 2, LABEL_REACH)
            line = (
                f"M{start} {base}V{y + CORNER}q0 {-CORNER} {corner} {-CORNER}"
                f"H{end - corner}q{corner} 0 {corner} {CORNER}"
            )
        doubt = _doubt(token.confidence.head)
        arcs.append(
            f'<path class="k-arc{doubt}" d="{line}V{base - 7}"/>'
            f'<path class="k-tip{doubt}" d="M{end} {base - 1}l-3.5 -7h7z"/>'
        )
        labels.append(
            f'<text class="k-rel{doubt}" x="{middle}" y="{y + 4}">{escape(token.deprel or "")}</text>'
        )

    width, height = x - GAP + MARGIN, base + BELOW_ARCS
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="khichdi k-tree" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}">{style}{"".join(arcs + labels + words)}</svg>'
    )


def _word(token: Token, form: str, norm: str, x: int, y: int, half_chip: int) -> str:
    sure = token.confidence
    lang, upos = escape(token.lang or ""), escape(token.upos or "")
    tip = ", ".join([f"{name} {p:.0%}" for name, p in zip(sure._fields, sure, strict=True) if p is not None])
    unchanged = " k-same" if token.norm == token.form else ""
    return (
        f'<g class="{colour_class(token.lang)}" transform="translate({x} {y})">'
        f"<title>{escape(token.form)}\n{tip}</title>"
        f'<rect class="k-chip{_doubt(sure.lang)}" x="{-half_chip}" width="{2 * half_chip}" '
        f'height="{CHIP_HEIGHT}" rx="7"/><text class="k-form" y="20">{form}</text>'
        f'<text class="k-norm{unchanged}{_doubt(sure.norm)}" y="49">{norm}</text>'
        f'<text class="k-tags" y="67"><tspan class="k-lang">{lang}</tspan> '
        f'<tspan class="k-upos{_doubt(sure.upos)}">{upos}</tspan></text></g>'
    )


def _doubt(confidence: float | None) -> str:
    return " k-doubt" if confidence is not None and confidence < DOUBT else ""


def _levels(tokens: Sequence[Token]) -> list[int]:
    """The height of each token's arc: one more than that of any shorter arc that it overlaps."""
    spans = sorted(
        (abs(token.head - number), min(token.head, number), number)
        for number, token in enumerate(tokens, 1)
        if token.head
    )
    levels = [0] * len(tokens)
    over_gap = [0] * (len(tokens) + 1)
    for length, left, number in spans:
        level = levels[number - 1] = max(over_gap[left : left + length], default=0) + 1
        over_gap[left : left + length] = [level] * length
    return levels


def _label_room(token: Token) -> int:
    return round(_fitted(token.deprel or "")[1] * LABEL_FONT) + STEM + 2 * CORNER


@lru_cache(maxsize=8192)
def _fitted(text: str) -> tuple[str, float]:
    """The text, cut short if need be and escaped, with its width in ems.

    The reader's fonts are unknown, so the width is an estimate that errs on the wide side.
    """
    clusters = list(text) if text.isascii() else _CLUSTER.findall(text)
    if len(clusters) > LONGEST_SHOWN:
        clusters[LONGEST_SHOWN - 1 :] = "…"
    return escape("".join(clusters)), sum(map(_cluster_width, clusters))


@lru_cache(maxsize=2048)
def _cluster_width(cluster: str) -> float:
    if _EMOJI.search(cluster):
        return 1.3
    return sum(map(_character_width, cluster))


def _character_width(character: str) -> float:
    if character in "iljtfrI.,:;'!|()[]/- ":
        return 0.38
    if character in "mwMW@%…आओऔऑख" or unicodedata.east_asian_width(character) in "WF":
        return 1.0
    if character.isascii():
        return 0.61 if character.islower() else 0.7
    return {"Mn": 0.0, "Cf": 0.0, "Mc": 0.3}.get(unicodedata.category(character), 0.72)
