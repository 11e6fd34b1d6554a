"""The page where one types a post and sees its analysis."""

from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.resources import files

from khichdi.doc import Doc, Token
from khichdi.formats.html.frame import PAGE_END, colour_class, page_start
from khichdi.formats.html.posts import LEGEND, post

COLUMNS = ("#", "form", "language", "norm", "POS", "head", "relation")


def page() -> str:
    form, script = (files(__package__).joinpath(name).read_text("utf-8") for name in ("page.html", "page.js"))
    digest = b64encode(sha256(script.encode()).digest()).decode()
    start = page_start("Khichdi", allow=f"script-src 'sha256-{digest}'; connect-src 'self'")
    return f'{start}{form}{LEGEND}<div id="result"></div><script>{script}</script>{PAGE_END}'


def analysis(doc: Doc) -> str:
    """The trees, and the same in a table."""
    header = "".join(f"<th>{title}" for title in COLUMNS)
    rows = (_row(number, token) for s in doc.sentences for number, token in enumerate(s.tokens, 1))
    return f'{post(doc)}<div class="k-card k-scroll"><table><tr>{header}{"".join(rows)}</table></div>'


def _row(number: int, token: Token) -> str:
    def cell(value: object, confidence: float | None = None, classes: str = "") -> str:
        shown = "" if value is None else escape(str(value))
        sure = "" if confidence is None else f" <small>{confidence:.0%}</small>"
        return f'<td><span class="{classes}">{shown}</span>{sure}'

    sure = token.confidence
    lang = cell(token.lang, sure.lang, f"k-key {colour_class(token.lang)}")
    return (
        f"<tr>{cell(number)}{cell(token.form)}{lang}{cell(token.norm, sure.norm)}"
        f"{cell(token.upos, sure.upos)}{cell(token.head, sure.head)}{cell(token.deprel)}"
    )
