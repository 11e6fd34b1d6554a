"""Code-mixing measures as a plain table or as JSON, a post at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from khichdi.doc import Doc
from khichdi.formats.terminal import aligned, printable
from khichdi.formats.writers import json_line
from khichdi.metrics.mixing import Mixing, PostMixing

Posts = Iterable[tuple[Doc, PostMixing]]
"""The posts to list. Drawing from it may add them to the corpus, which is read only afterwards."""

LONG_SPAN = 10
TEXT_SHOWN = 60
# A percentage of fewer cases than this says more than is known.
FEWEST_FOR_PERCENT = 20


class Measure(NamedTuple):
    field: str
    title: str
    digits: int
    meaning: str

    def show(self, measures: Mixing | PostMixing) -> str:
        value = getattr(measures, self.field)
        if value is None:
            return "-"
        return value if isinstance(value, str) else f"{value:,.{self.digits}f}"


MEASURES = (
    Measure("mixing_ratio", "mixing ratio", 2, "share of {0} among the {0} and {1} words of a post"),
    Measure("cmi", "CMI", 1, "0 for one language, 50 for an even mix in every post"),
    Measure("m_index", "M-index", 2, "0 for one language, 1 for equal shares"),
    Measure("i_index", "I-index", 2, "chance of a switch between two words"),
    Measure("burstiness", "burstiness", 2, "-1 for regular switches, above 0 for bursts"),
    Measure("mean_span", "mean span", 1, "words in a run of one language"),
    Measure("switches", "switches", 0, "changes of language within a post"),
    Measure("matrix_language", "matrix", 0, "the language with more words"),
)


class Share(NamedTuple):
    """A row of a table: so many cases out of so many that were possible."""

    label: str
    cases: int
    total: int
    note: str

    @property
    def percent(self) -> str:
        return f"{self.cases / self.total:.0%}" if self.total >= FEWEST_FOR_PERCENT else "-"


def direction_rows(corpus: Mixing) -> list[Share]:
    return [
        Share(
            f"{row['from']} → {row['to']}",
            row["switches"],
            row["words"],
            ", ".join(f"{example['before']} {example['after']}" for example in row["examples"]),
        )
        for row in corpus.switches_by_direction
    ]


def arc_rows(corpus: Mixing) -> list[Share]:
    """Each relation and direction that joins the languages, the commonest first."""
    first, second = corpus.languages
    rows = [
        Share(
            f"{relation}: {head} → {second if head == first else first}",
            row["across"],
            row["arcs"],
            ", ".join(f"{example['head']} → {example['dependent']}" for example in row["examples"]),
        )
        for relation, arcs in corpus.arcs_across_languages.items()
        for head, row in arcs["by_head"].items()
        if row["across"]
    ]
    return sorted(rows, key=lambda row: -row.cases)


def label_rows(corpus: Mixing) -> dict[str, list[Share]]:
    """The switches that fall on each relation and POS tag. The note is how many tokens have it in all."""
    return {
        title: [
            Share(label, int(row["switches"]), int(row["words"]), f"{tokens[label]:,}")
            for label, row in table.items()
        ]
        for title, table, tokens in (
            ("relation", corpus.switches_by_deprel, corpus.tokens_by_deprel),
            ("POS tag", corpus.switches_by_upos, corpus.tokens_by_upos),
        )
    }


def headline(corpus: Mixing) -> str:
    tags = ", ".join(f"{tag} {count:,}" for tag, count in corpus.tags.most_common())
    mixed = (
        f" ({corpus.mixed_posts:,} mixed, with a CMI of {corpus.cmi_mixed:.1f})" if corpus.mixed_posts else ""
    )
    return f"Posts: {corpus.posts:,}{mixed}. Tokens: {corpus.tags.total():,}{f' ({tags})' if tags else ''}."


def span_rows(corpus: Mixing) -> dict[str, list[int]]:
    """For each length, the number of spans in each language. The long ones share a row."""
    counts: Counter[tuple[str, int]] = Counter()
    for (language, length), times in corpus.spans.items():
        counts[language, min(length, LONG_SPAN)] += times
    return {
        f"{length}{'+' * (length == LONG_SPAN)}": [counts[language, length] for language in corpus.languages]
        for length in range(1, LONG_SPAN + 1)
    }


def as_json(posts: Posts, corpus: Mixing) -> Iterator[str]:
    yield '{"posts": [\n'
    for index, (doc, post) in enumerate(posts):
        record = {"text": doc.text, **post.to_dict(), **({"meta": doc.meta} if doc.meta else {})}
        yield (",\n" if index else "") + json_line(record)[:-1]
    yield f'\n],\n"corpus": {json_line(corpus.to_dict())[:-1]}}}\n'


def as_table(posts: Posts, corpus: Mixing) -> Iterator[str]:
    number = 0
    for number, (doc, post) in enumerate(posts, 1):
        if number == 1:
            yield f"{'post':>7}  {'  '.join(f'{m.title:>4}' for m in MEASURES)}  text\n"
        cells = "  ".join([m.show(post).rjust(max(len(m.title), 4)) for m in MEASURES])
        yield f"{number:>7}  {cells}  {_one_line(doc.text)}\n"
    yield "\n" * (number > 0) + printable(headline(corpus)) + "\n\n"
    for measure in MEASURES:
        yield f"{measure.title:<14}{measure.show(corpus):>10}  {measure.meaning.format(*corpus.languages)}\n"
    yield _block(("span length", *corpus.languages), span_rows(corpus).items())
    yield _shares(("direction", "switches", "of words", "rate", "examples"), direction_rows(corpus))
    yield _shares(("head → dependent", "across", "of arcs", "rate", "examples"), arc_rows(corpus))
    for title, rows in label_rows(corpus).items():
        yield _shares((title, "switches", "of words", "rate", "all tokens"), rows)


def _shares(header: tuple[str, ...], rows: list[Share]) -> str:
    lines = [(printable(r.label), f"{r.cases:,}", f"{r.total:,}", r.percent, printable(r.note)) for r in rows]
    numbers = range(1, 4 if header[-1] == "examples" else 5)
    return "\n" + aligned([header, *lines], right=numbers) if rows else ""


def _block(header: tuple[str, ...], rows: Iterable[tuple[str, Iterable[object]]]) -> str:
    lines = [header, *([printable(label), *map(str, cells)] for label, cells in rows)]
    return "\n" + aligned(lines, right=range(1, len(header)))


def _one_line(text: str) -> str:
    return printable(text if len(text) <= TEXT_SHOWN else text[: TEXT_SHOWN - 1] + "…")
