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
    for title, table in (("relation", corpus.switches_by_deprel), ("POS tag", corpus.switches_by_upos)):
        rows = [(label, (r["switches"], r["words"], f"{r['rate']:.1%}")) for label, r in table.items()]
        if rows:
            yield _block((title, "switches", "words", "rate"), rows)


def _block(header: tuple[str, ...], rows: Iterable[tuple[str, Iterable[object]]]) -> str:
    lines = [header, *([printable(label), *map(str, cells)] for label, cells in rows)]
    return "\n" + aligned(lines, right=range(1, len(header)))


def _one_line(text: str) -> str:
    return printable(text if len(text) <= TEXT_SHOWN else text[: TEXT_SHOWN - 1] + "…")
