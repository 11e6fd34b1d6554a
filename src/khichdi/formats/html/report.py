"""Code-mixing measures as a page with plots."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from tempfile import TemporaryFile

from khichdi.doc import Doc
from khichdi.formats.html.frame import PAGE_END, colour_class, page_start
from khichdi.formats.mixing import MEASURES, Posts, headline, span_rows
from khichdi.metrics.mixing import RATIO_BINS, Mixing

PLOT_WIDTH, PLOT_HEIGHT, BAR_STEP = 560, 170, 22
POSTS_PER_TABLE = 100


def report(posts: Posts, corpus: Mixing) -> Iterator[str]:
    # The summary comes first but is known last, so the posts wait on disk.
    with TemporaryFile("w+", encoding="utf-8", errors="xmlcharrefreplace", newline="") as rows:
        rows.writelines(_post_tables(posts))
        yield page_start("Code-mixing report", "report")
        yield _summary(corpus)
        rows.seek(0)
        yield from rows
    yield PAGE_END


def _summary(corpus: Mixing) -> str:
    first, second = languages = [escape(language) for language in corpus.languages]
    tiles = "".join(
        f'<div class="k-card"><h2>{measure.title}</h2><b>{escape(measure.show(corpus))}</b>'
        f'<p class="k-note">{measure.meaning.format(*languages)}</p></div>'
        for measure in MEASURES
    )
    colours = [colour_class(language) for language in corpus.languages]
    keys = f'<span class="k-key {colours[0]}">{first}</span> <span class="k-key {colours[1]}">{second}</span>'
    ratios = {
        f"{index / RATIO_BINS:g}–{(index + 1) / RATIO_BINS:g}": [(count, colours[index < RATIO_BINS / 2])]
        for index, count in enumerate(corpus.ratio_histogram)
    }
    spans = {length: list(zip(counts, colours, strict=True)) for length, counts in span_rows(corpus).items()}
    switched = "Words that follow a switch, and their share of all words with that"
    plots = "".join(
        f'<section class="k-card"><h2>{title}</h2><p class="k-note">{note}</p>{plot}</section>'
        for title, note, plot in (
            ("Posts by mixing ratio", f"From all {second} at 0 to all {first} at 1", _columns(ratios)),
            ("Spans by length", f"Runs of words in one language: {keys}", _columns(spans)),
            ("Switches by relation", f"{switched} relation", _bars(corpus.switches_by_deprel)),
            ("Switches by POS tag", f"{switched} tag", _bars(corpus.switches_by_upos)),
        )
    )
    lead = escape(headline(corpus))
    return f'<p>{lead}</p><div class="k-tiles">{tiles}</div><div class="k-plots">{plots}</div>\n'


def _columns(groups: Mapping[str, Sequence[tuple[int, str]]]) -> str:
    """Upright bars, from each group's label to its (count, colour class) pairs."""
    most = max(count for group in groups.values() for count, _ in group) or 1
    step = PLOT_WIDTH / len(groups)
    floor = PLOT_HEIGHT + 16
    shapes = []
    for index, (label, group) in enumerate(groups.items()):
        width = (step - 6) / len(group)
        for place, (count, colour) in enumerate(group):
            x, height = index * step + 3 + place * width, PLOT_HEIGHT * count / most
            shapes.append(
                f'<rect class="{colour}" x="{x:.1f}" y="{floor - height:.1f}" width="{width - 1:.1f}" '
                f'height="{height:.1f}" rx="2"><title>{count:,}</title></rect>'
                f'<text class="k-count" x="{x + width / 2:.1f}" y="{floor - height - 4:.1f}">'
                f"{_short(count)}</text>"
            )
        shapes.append(f'<text x="{(index + 0.5) * step:.1f}" y="{floor + 16}">{label}</text>')
    return _plot(shapes, floor + 22)


def _bars(table: Mapping[str, Mapping[str, float]]) -> str:
    rows = [(label, row) for label, row in table.items() if row["switches"]]
    if not rows:
        return "<p>None.</p>"
    left, room = 100, PLOT_WIDTH - 210
    shapes = []
    for index, (label, row) in enumerate(rows):
        y, width = index * BAR_STEP, room * row["switches"] / rows[0][1]["switches"]
        shapes.append(
            f'<text x="{left - 8}" y="{y + 13}" text-anchor="end">{escape(label)}</text>'
            f'<rect class="k-0" x="{left}" y="{y}" width="{width:.1f}" height="{BAR_STEP - 5}" rx="2"/>'
            f'<text x="{left + width + 6:.1f}" y="{y + 13}" text-anchor="start">'
            f"{row['switches']:,} · {row['rate']:.0%}</text>"
        )
    return _plot(shapes, len(rows) * BAR_STEP)


def _plot(shapes: Sequence[str], height: int) -> str:
    box = f"0 0 {PLOT_WIDTH} {height}"
    return f'<svg class="k-plot" viewBox="{box}" text-anchor="middle">{"".join(shapes)}</svg>'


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
