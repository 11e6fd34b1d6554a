"""One sentence's tree in a page. tree.css lays it across where that fits, and downwards elsewhere.

It is a grid in which each word takes two tracks, so word n has its middle on line 2n, where its arcs end.
"""

from html import escape

from khichdi.doc import Sentence, Token
from khichdi.fields import OUTPUTS
from khichdi.formats.html.frame import colour_class
from khichdi.formats.html.glossary import TITLES, in_words
from khichdi.formats.html.layout import Label, column_width, is_doubtful, labels, levels, shortened

# Browsers cap a font's size, and no page is this wide.
WIDEST = 5000


def tree(sentence: Sentence) -> str:
    tokens = sentence.tokens
    heights = levels(tokens)
    top = max(heights, default=0) + 1
    arcs = [
        _arc(token, number, height or top)
        for number, (token, height) in enumerate(zip(tokens, heights, strict=True), 1)
        if token.head is not None
    ]
    columns = list(map(labels, tokens))
    words = [
        _word(token, column, _about(token, sentence)) for token, column in zip(tokens, columns, strict=True)
    ]
    width = min(sum(map(column_width, columns)), WIDEST)
    # A container query cannot read a variable, but its `em` is the container's own font size.
    return (
        f'<div class="k-sentence" style="font-size:{width}px">'
        f'<div class="k-tree" style="--levels:{top if arcs else 0}">{"".join(arcs + words)}</div></div>'
    )


def _arc(token: Token, number: int, level: int) -> str:
    if not token.head:
        kind, lines = "k-root", f"{2 * number - 1}/{2 * number + 1}"
    else:
        kind, lines = "k-forward" if token.head < number else "k-back", f"{2 * token.head}/{2 * number}"
    doubt = " k-doubt" if is_doubtful(token.confidence.head) else ""
    return f'<i class="k-arc {kind}{doubt}" style="--at:{lines};--level:{level}"></i>'


def _word(token: Token, column: list[Label], about: str) -> str:
    return (
        f'<div class="k-word {colour_class(token.lang)}" tabindex="0">{"".join(map(_span, column))}'
        f'<span class="k-about">{escape(about, quote=False)}</span></div>'
    )


def _span(label: Label) -> str:
    # A long relation may wrap before its subtype.
    text = label.escaped.replace(":", ":<wbr>") if label.name == "deprel" else label.escaped
    return f'<span class="k-{label.name}{" k-doubt" if label.doubtful else ""}">{text}</span>'


def _about(token: Token, sentence: Sentence) -> str:
    """Every output in plain words, a line each, for the card that a word opens."""
    lines = [shortened(token.form)]
    for output in OUTPUTS:
        value = getattr(token, output.name)
        if value is None:
            continue
        if output.kind == "arc":
            words = _head(value, sentence.tokens)
        elif output.kind == "string":
            words = shortened(value)
        else:
            words = in_words(output.name, value)
        confidence = getattr(token.confidence, output.name, None)
        lines.append(f"{TITLES.get(output.name, output.name)}: {words}{_sure(confidence)}")
    if token is sentence.tokens[0] and sentence.confidence is not None:
        lines.append(f"Starts a sentence{_sure(sentence.confidence)}")
    return "\n".join(lines)


def _head(head: int, tokens: list[Token]) -> str:
    if head == 0:
        return "no other word"
    return shortened(tokens[head - 1].form) if head <= len(tokens) else f"word {head}"


def _sure(confidence: float | None) -> str:
    """Rounded down, so that a doubtful value never reads as the threshold, nor a likely one as certain."""
    return "" if confidence is None else f" · {int(confidence * 100 + 1e-6)}% sure"
