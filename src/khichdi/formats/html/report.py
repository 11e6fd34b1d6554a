"""Code-mixing measures as a page with plots."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape

from khichdi.doc import Doc
from khichdi.formats.files import temporary_file, temporary_space
from khichdi.formats.html.frame import PAGE_END, colour_class, page_start
from khichdi.formats.html.glossary import language_name
from khichdi.formats.mixing import (
    FEWEST_FOR_PERCENT,
    MEASURES,
    Posts,
    Share,
    arc_rows,
    direction_rows,
    headline,
    label_rows,
    span_rows,
)
from khichdi.metrics.mixing import RATIO_BINS, Mixing

# Plots are laid out in percentages across and pixels down, so that their text never shrinks.
COLUMN_HEIGHT, LINE = 170, 22
ARCS_SHOWN = 12
POSTS_PER_TABLE = 100


def report(posts: Posts, corpus: Mixing) -> Iterator[str]:
    # The summary comes first but is known last, so the posts wait on disk.
    with temporary_file() as rows:
        with temporary_space():
            rows.writelines(row.encode(errors="xmlcharrefreplace") for row in _post_tables(posts))
            rows.flush()
        yield page_start("Code-mixing report", "report")
        yield _summary(corpus)
        if rows.tell():
            tags = [tag for tag, _ in corpus.tags.most_common() if tag]
            yield "<h2>Posts</h2>" + _key(tags, [_named(tag) for tag in tags])
        rows.seek(0)
        yield from (row.decode() for row in rows)
    yield PAGE_END


def _summary(corpus: Mixing) -> str:
    first, second = names = [escape(language_name(language)) for language in corpus.languages]
    tiles = "".join(
        f'<div class="k-card"><h2>{measure.title}</h2><b>{escape(measure.show(corpus))}</b>'
        f'<p class="k-note">{measure.meaning.format(*names)}</p></div>'
        for measure in MEASURES
    )
    colours = [colour_class(language) for language in corpus.languages]
    words = f"{first} and {second} words"
    sparse = f"A rate needs {FEWEST_FOR_PERCENT} cases."
    directions = "How often the next word is in the other language, out of the words that have a next word."
    arcs = (
        "How often a head’s dependent is in the other language, out of the relation’s arcs from a head in "
        f"this one. Only arcs between {words} count."
    )
    cards = [
        _card(
            "Posts by mixing ratio",
            _key(corpus.languages, [f"half or more {first}", f"mostly {second}"]),
            _histogram(corpus.ratio_histogram, colours, f"{first} share of the post’s words"),
        ),
        _card(
            "Runs of words in one language",
            _key(corpus.languages, [_named(tag) for tag in corpus.languages]),
            _spans(span_rows(corpus), colours),
        ),
        _card(
            "Switches by direction",
            _note(f"{directions} {sparse}"),
            _table(("direction", "switches", "rate"), direction_rows(corpus)),
        ),
        _card("Arcs that join the languages", _note(f"{arcs} {sparse}"), _arcs(arc_rows(corpus))),
    ]
    for title, rows in label_rows(corpus).items():
        counted = f"How often a word comes just after a switch, out of the {words} with this {title}."
        left_out = (
            "“All” adds the tokens that cannot: names, punctuation and the like, and a post’s first word."
        )
        cards.append(
            _card(f"Switches by {title}", _note(f"{counted} {left_out} {sparse}"), _bars(title, rows))
        )
    lead = escape(headline(corpus))
    return f'<p>{lead}</p><div class="k-tiles">{tiles}</div><div class="k-plots">{"".join(cards)}</div>\n'


def _card(title: str, *content: str) -> str:
    return f'<section class="k-card"><h2>{title}</h2>{"".join(content)}</section>'


def _note(text: str) -> str:
    return f'<p class="k-note">{text}</p>'


def _named(tag: str) -> str:
    name = language_name(tag)
    return escape(tag if name == tag else f"{name} ({tag})")


def _key(tags: Sequence[str], names: Sequence[str]) -> str:
    pairs = zip(tags, names, strict=True)
    swatches = (f'<span><i class="{colour_class(tag)}"></i>{name}</span>' for tag, name in pairs)
    return f'<p class="k-swatches">{"".join(swatches)}</p>'


def _histogram(counts: Sequence[int], colours: Sequence[str], title: str) -> str:
    most = max(counts) or 1
    left = 5
    step = (100 - 2 * left) / RATIO_BINS
    floor = COLUMN_HEIGHT + 2 * LINE
    shapes = [_text(0, LINE - 6, "number of posts", "start", "k-axis")]
    for index, count in enumerate(counts):
        x, height = left + index * step, COLUMN_HEIGHT * count / most
        shapes.append(_bar(colours[index < RATIO_BINS / 2], x + 0.4, floor - height, step - 0.8, height))
        shapes.append(_text(x + step / 2, floor - height - 5, _short(count)))
    for index in range(0, RATIO_BINS + 1, 2):
        shapes.append(_text(left + index * step, floor + LINE - 4, f"{index / RATIO_BINS:.0%}"))
    shapes.append(_text(50, floor + 2 * LINE - 4, title, style="k-axis"))
    return _plot(shapes, floor + 2 * LINE + 2)


def _spans(rows: Mapping[str, Sequence[int]], colours: Sequence[str]) -> str:
    """The two languages' bars, back to back."""
    most = max(max(counts) for counts in rows.values()) or 1
    gap, room = 6, 30
    shapes = [
        _text(0, LINE - 6, "← runs", "start", "k-axis"),
        _text(50, LINE - 6, "length in words", style="k-axis"),
        _text(100, LINE - 6, "runs →", "end", "k-axis"),
    ]
    for index, (length, (first, second)) in enumerate(rows.items(), 1):
        y, left, right = index * LINE + 4, room * first / most, room * second / most
        shapes += [
            _text(50, y + 13, length),
            _bar(colours[0], 50 - gap - left, y, left, LINE - 5),
            _text(49 - gap - left, y + 13, _short(first), "end"),
            _bar(colours[1], 50 + gap, y, right, LINE - 5),
            _text(51 + gap + right, y + 13, _short(second), "start"),
        ]
    return _plot(shapes, (len(rows) + 1) * LINE + 4)


def _bars(title: str, shares: Sequence[Share]) -> str:
    rows = [row for row in shares if row.cases]
    if not rows:
        return "<p>None.</p>"
    columns = (70, 84, 100)
    headings = zip(columns, ("switches", "rate", "all"), strict=True)
    shapes = [_text(0, LINE - 6, title, "start", "k-axis")]
    shapes += [_text(x, LINE - 6, heading, "end", "k-axis") for x, heading in headings]
    for index, row in enumerate(rows, 1):
        y = index * LINE + 4
        cells = (f"{_short(row.cases)} of {_short(row.total)}", row.percent, row.note)
        shapes.append(_bar("k-univ k-behind", 0, y, 72 * row.cases / rows[0].cases, LINE - 3))
        shapes.append(_text(1, y + 14, escape(row.label), "start"))
        shapes += [_text(x, y + 14, cell, "end") for x, cell in zip(columns, cells, strict=True)]
    return _plot(shapes, (len(rows) + 1) * LINE + 4)


def _arcs(rows: Sequence[Share]) -> str:
    header = ("head → dependent", "arcs", "rate")
    table, rest = _table(header, rows[:ARCS_SHOWN]), rows[ARCS_SHOWN:]
    if not rest:
        return table
    return f"{table}<details><summary>{len(rest)} rarer kinds</summary>{_table(header, rest)}</details>"


def _table(header: Sequence[str], rows: Sequence[Share]) -> str:
    if not rows:
        return "<p>None.</p>"
    lines = (
        f"<tbody><tr><td>{escape(row.label)}<td>{row.cases:,} of {row.total:,}<td>{row.percent}"
        f'<tr><td colspan="3" class="k-note">{escape(row.note)}'
        for row in rows
    )
    return (
        f'<table class="k-shares"><tr>{"".join(f"<th>{title}" for title in header)}{"".join(lines)}</table>'
    )


def _bar(colour: str, x: float, y: float, width: float, height: float) -> str:
    return (
        f'<rect class="{colour}" x="{x:.1f}%" y="{y:.1f}" width="{width:.1f}%" height="{height:.1f}" rx="2"/>'
    )


def _text(x: float, y: float, text: str, anchor: str = "middle", style: str = "") -> str:
    return f'<text class="{style}" x="{x:.1f}%" y="{y:.1f}" text-anchor="{anchor}">{text}</text>'


def _plot(shapes: Sequence[str], height: int) -> str:
    return f'<svg class="k-plot" height="{height}">{"".join(shapes)}</svg>'


def _short(count: int) -> str:
    if count < 10_000:
        return str(count)
    return f"{count / 1000:.0f}k" if count < 999_500 else f"{count / 1_000_000:.1f}M"


def _post_tables(posts: Posts) -> Iterator[str]:
    """Many short tables, since a browser lays out one long table whole."""
    titles = "".join(f"<th>{measure.title}" for measure in MEASURES)
    end = ""
    for index, (doc, post) in enumerate(posts):
        if index % POSTS_PER_TABLE == 0:
            yield f'{end}<section class="k-card k-rows"><table><tr><th>post<th>text{titles}\n'
            end = "</table></section>\n"
        cells = "".join([f"<td>{escape(measure.show(post))}" for measure in MEASURES])
        yield f'<tr><td>{index + 1}<td dir="auto">{_coloured(doc)}{cells}\n'
    yield end


def _coloured(doc: Doc) -> str:
    parts = []
    position = 0
    for token in doc.tokens:
        parts.append(
            f'<span class="{colour_class(token.lang)}">{escape(doc.text[position : token.end])}</span>'
        )
        position = token.end
    return "".join(parts) + escape(doc.text[position:])
