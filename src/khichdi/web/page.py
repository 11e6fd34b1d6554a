"""The page where one types a post and sees its analysis."""

from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.resources import files

from khichdi.doc import Doc
from khichdi.formats.html.frame import PAGE_END, page_start
from khichdi.formats.html.key import key
from khichdi.formats.html.posts import facts, trees

# A browser would stall on the trees of a whole book.
MOST_DRAWN = 2000


def page() -> str:
    sheet, form, script = (
        files(__package__).joinpath(f"page.{kind}").read_text("utf-8") for kind in ("css", "html", "js")
    )
    digest = b64encode(sha256(script.encode()).digest()).decode()
    start = page_start("Khichdi", allow=f"script-src 'sha256-{digest}'; connect-src 'self'")
    return f"{start}<style>{sheet}</style>{form}{key()}<script>{script}</script>{PAGE_END}"


def analysis(doc: Doc) -> str:
    """The part of the page that changes with the text."""
    drawn = []
    room = MOST_DRAWN
    for sentence in doc.sentences:
        room -= len(sentence.tokens)
        if room < 0:
            break
        drawn.append(sentence)
    note = "Select a word to see all that was found about it."
    if room < 0:
        note = f"{len(drawn):,} of {len(doc.sentences):,} sentences are drawn. The downloads have them all."
    return (
        f'<p id="normalized" dir="auto">{escape(doc.normalized)}</p>{facts(doc)}'
        f'{trees(drawn)}<p class="k-note">{note}</p>'
    )
