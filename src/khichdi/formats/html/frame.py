"""What every page shares: the style sheets, the head and the colour of each language."""

from functools import cache
from importlib.resources import files

PAGE_END = "</main></body></html>\n"
TAG_NAMES = {"hi": "Hindi", "en": "English", "ne": "name", "acro": "acronym", "univ": "other"}
# For the tags of other language pairs.
SPARE_COLOURS = 6


@cache
def style(*names: str) -> str:
    sheets = (files(__package__).joinpath(f"{name}.css").read_text("utf-8") for name in names)
    return f"<style>{''.join(sheets)}</style>"


def page_start(title: str, *sheets: str, allow: str = "") -> str:
    """A page up to its content. The browser is told to run and fetch nothing beyond `allow`."""
    policy = f"default-src 'none'; style-src 'unsafe-inline'; img-src data:; {allow}"
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}"><link rel="icon" href="data:,">'
        f"<title>{title}</title>{style('tree', 'page', *sheets)}</head>"
        f'<body><main class="khichdi"><h1>{title}</h1>\n'
    )


def colour_class(tag: str | None) -> str:
    if tag is None:
        return "k-univ"
    return f"k-{tag}" if tag in TAG_NAMES else f"k-{sum(map(ord, tag)) % SPARE_COLOURS}"
