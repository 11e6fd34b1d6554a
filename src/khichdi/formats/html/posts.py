"""Posts with their trees, as a page or as a notebook's fragment."""

from collections.abc import Iterable, Iterator
from html import escape

from khichdi.doc import Doc, Sentence
from khichdi.formats.html.frame import PAGE_END, page_start, style
from khichdi.formats.html.glossary import entity_name, language_name
from khichdi.formats.html.key import key
from khichdi.formats.html.tree import tree

# posts.css hides posts by which of these is chosen.
_SHOW = (
    '<p class="k-choice" role="radiogroup" aria-label="Posts to show">'
    '<label><input type="radio" name="show" checked>All posts</label>'
    '<label><input type="radio" name="show" id="k-any-doubt">Any doubt</label>'
    '<label><input type="radio" name="show" id="k-word-doubt">Doubtful language or spelling</label></p>\n'
)
START = f'{page_start("Khichdi", "posts")}{key()}{_SHOW}<ol class="k-posts">\n'
END = f'</ol><p class="k-none k-note">No post has such a doubt.</p>{PAGE_END}'


def page(docs: Iterable[Doc]) -> Iterator[str]:
    """One self-contained page, a post at a time."""
    yield START
    yield from map(post, docs)
    yield END


def post(doc: Doc) -> str:
    """One item of the list between START and END, which numbers it."""
    return f"<li>{_article(doc)}</li>\n"


def fragment(doc: Doc) -> str:
    """One post with its own styles, for a notebook."""
    # The last two classes stop Jupyter from typesetting "$5 ya $6" as mathematics.
    return f'<div class="khichdi tex2jax_ignore mathjax_ignore">{style("post", "tree")}{_article(doc)}</div>'


def facts(doc: Doc) -> str:
    """The text's language, and each of its entities once."""
    parts = [f"<span>{escape(language_name(language))}</span>"] if (language := doc.language) else []
    parts += [
        f'<span class="k-named k-ne"><bdi>{escape(text)}</bdi> {escape(entity_name(label))}</span>'
        for text, label in dict.fromkeys((entity.text, entity.label) for entity in doc.entities)
    ]
    return f'<p class="k-facts">{"".join(parts)}</p>' if parts else ""


def trees(sentences: Iterable[Sentence]) -> str:
    return f'<div class="k-trees">{"".join(map(tree, sentences))}</div>'


def _article(doc: Doc) -> str:
    parts = [f'<p class="k-text" dir="auto">{escape(doc.text)}</p>']
    if (normalized := doc.normalized) != doc.text:
        parts.append(f'<p class="k-normalized" dir="auto">{escape(normalized)}</p>')
    if doc.meta:
        fields = (
            f"<span><b>{escape(name)}</b> {escape(str(value))}</span>" for name, value in doc.meta.items()
        )
        parts.append(f'<p class="k-meta">{"".join(fields)}</p>')
    # Taking the focus lets a tap beside the words close a word's card.
    return (
        f'<article class="k-post" tabindex="-1">{"".join(parts)}{facts(doc)}{trees(doc.sentences)}</article>'
    )
