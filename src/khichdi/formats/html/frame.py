"""What every page shares: the style sheets, the head and the colour of each language."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Colours(NamedTuple):
    """For text, for the box behind it, and for a bar in a plot. The dark theme mixes its own from `bar`."""

    ink: str
    fill: str
    bar: str


PAGE_END = "</main></body></html>\n"
# For the tags of other language pairs.
SPARE_COLOURS = 6
COLOURS = {
    "k-hi": Colours("#8a4200", "#ffe5bf", "#ee9a2b"),
    "k-en": Colours("#134a96", "#d9e9ff", "#4a86d8"),
    "k-ne": Colours("#17613a", "#d7f2df", "#46a56f"),
    "k-acro": Colours("#5e3399", "#ebdfff", "#9670d1"),
    "k-univ": Colours("#4b515c", "#ecedf0", "#a3a9b4"),
    "k-mixed": Colours("#075e66", "#d0f1f3", "#2fa7b1"),
    "k-other": Colours("#5f5a00", "#f4f0b8", "#b3aa26"),
    "k-0": Colours("#0b5a7a", "#d3eefa", "#379fc9"),
    "k-1": Colours("#8f2362", "#fddcee", "#d465a3"),
    "k-2": Colours("#66472b", "#eee0d2", "#ab8460"),
    "k-3": Colours("#323a9e", "#e0e2ff", "#747de0"),
    "k-4": Colours("#8f2f14", "#ffded3", "#df7352"),
    "k-5": Colours("#3f6110", "#e2f3c6", "#84b33e"),
}


@cache
def style(*names: str) -> str:
    sheets = (files(__package__).joinpath(f"{name}.css").read_text("utf-8") for name in names)
    return f"<style>{_colour_rules()}{''.join(sheets)}</style>"


def _colour_rules() -> str:
    light = "".join(
        f".khichdi .{name} {{ --ink: {ink}; --fill: {fill}; --bar: {bar}; }}\n"
        for name, (ink, fill, bar) in COLOURS.items()
    )
    dark = (
        f".khichdi :is({', '.join(f'.{name}' for name in COLOURS)}) {{"
        " --ink: color-mix(in srgb, var(--bar) 45%, white);"
        " --fill: color-mix(in srgb, var(--bar) 24%, var(--card)); }"
    )
    return f"{light}@media screen and (prefers-color-scheme: dark) {{ {dark} }}\n"


def page_start(title: str, *sheets: str, allow: str = "") -> str:
    """A page up to its content. The browser is told to run and fetch nothing beyond `allow`."""
    policy = f"default-src 'none'; style-src 'unsafe-inline'; img-src data:; {allow}"
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}"><link rel="icon" href="data:,">'
        f"<title>{title}</title>{style('post', 'tree', 'page', *sheets)}</head>"
        f'<body class="khichdi"><main><h1>{title}</h1>\n'
    )


def colour_class(tag: str | None) -> str:
    name = f"k-{tag or 'univ'}"
    return name if name in COLOURS else f"k-{sum(map(ord, name)) % SPARE_COLOURS}"
