"""Posts with their trees, as a page, a fragment or a picture."""

from collections.abc import Iterable, Iterator
from html import escape

from khichdi.doc import Doc, Sentence
from khichdi.formats.html.frame import PAGE_END, TAG_NAMES, colour_class, page_start, style
from khichdi.formats.html.tree import DOUBT, draw

LEGEND = (
    '<p class="k-legend">'
    + "".join(f'<span class="k-key {colour_class(tag)}">{name}</span>' for tag, name in TAG_NAMES.items())
    + f'<span class="k-key k-doubt">doubtful: confidence under {DOUBT:.0%}</span></p>\n'
)
START, END = page_start("Khichdi") + LEGEND, PAGE_END


def page(docs: Iterable[Doc]) -> Iterator[str]:
    """One self-contained page, a post at a time."""
    yield START
    yield from map(post, docs)
    yield END


def fragment(doc: Doc) -> str:
    """One post with its own styles, for a notebook."""
    # The last two classes stop Jupyter from typesetting "$5 ya $6" as mathematics.
    return f'<div class="khichdi tex2jax_ignore mathjax_ignore">{style("tree")}{post(doc)}</div>'


def picture(sentence: Sentence) -> str:
    """One tree as the content of an SVG file."""
    return draw(sentence.tokens, style=style("tree")) + "\n"


def post(doc: Doc) -> str:
    """One post, for a page that already has the styles."""
    parts = [f'<article class="k-post"><p class="k-text" dir="auto">{escape(doc.text)}</p>']
    if doc.normalized != doc.text:
        parts.append(f'<p class="k-normalized" dir="auto">{escape(doc.normalized)}</p>')
    if doc.meta:
        fields = (
            f"<span><b>{escape(key)}</b> {escape(str(value))}</span>" for key, value in doc.meta.items()
        )
        parts.append(f'<p class="k-meta">{"".join(fields)}</p>')
    trees = (f'<div class="k-scroll">{draw(sentence.tokens)}</div>' for sentence in doc.sentences)
    return f'{"".join(parts)}<div class="k-trees">{"".join(trees)}</div></article>\n'
