"""`khichdi filter`."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import tee
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from khichdi.cli import options
from khichdi.cli.running import Job, open_sources, results, writes_to_terminal
from khichdi.doc import Doc, Token
from khichdi.errors import InputError, ModelError
from khichdi.fields import Field
from khichdi.formats.conllu import unique_ids
from khichdi.formats.files import extension, is_standard
from khichdi.formats.json_values import as_json_value
from khichdi.formats.records import InputFormat, Record, Source, format_named_by
from khichdi.formats.rows import layout_of
from khichdi.formats.writers import (
    OutputFormat,
    fields_of,
    json_line,
    open_for,
    table_piece,
    text_line,
    write,
)
from khichdi.languages import OTHER, PAIR, TAGS, UNIVERSAL
from khichdi.metrics.mixing import minority_share
from khichdi.pipeline import load

# A short post's mean is mostly chance, so every post is scored as if it had this many sure words more.
_SURE_WORDS = 4


class Verdict(NamedTuple):
    """A lower `rank` comes first."""

    tags: frozenset[str | None]
    is_kept: bool
    piece: Any = None
    rank: float = 0.0


def filter_records(
    files: options.Files = None,
    min_ratio: Annotated[
        float,
        typer.Option(min=0, max=0.5, help="The least share of the rarer language; 0.3 is a mix of 30:70."),
    ] = 0.3,
    languages: Annotated[
        str | None, typer.Option(metavar="A,B", help="The tags of the two languages. [default: hi,en]")
    ] = None,
    least_confident_first: Annotated[
        bool, typer.Option("--least-confident-first", help="Order the records for annotation.")
    ] = False,
    by: Annotated[Field | None, typer.Option(help="Which confidence to order by. [default: lang]")] = None,
    source_format: options.From = None,
    column: options.Column = None,
    sheet: options.Sheet = None,
    to: Annotated[
        OutputFormat | None,
        typer.Option(help="Output format. [default: from the file name, else the input's]"),
    ] = None,
    output: options.Output = None,
    skip_bad: options.SkipBad = False,
    model: options.Model = "fast",
    lexicon: options.Lexicon = None,
    keep: options.Keep = False,
    encoder: options.Encoder = None,
    jobs: options.Jobs = 1,
) -> None:
    """Keep the records that mix Hindi and English, unchanged."""
    pair = options.language_pair(languages)
    sources = open_sources(files, source_format, column, sheet=sheet, keep=keep)
    first = next((source for source in sources if source.layout), sources[0])
    to = to or _format_for(output, first)
    as_read = _can_copy(to, first, sources)
    order = by or ("lang" if least_confident_first else None)
    fields: frozenset[Field] = frozenset(["lang", order or "lang"])
    nlp = load(model, lexicon=lexicon, encoder=encoder)
    if missing := fields - nlp.provides:
        raise InputError(f"{model}: this model does not predict {min(missing)}")
    job = Job(nlp, _Judge(pair, min_ratio, order, None if as_read else to), fields)
    job = job.keeping(model) if keep else job
    quiet = writes_to_terminal(output)
    with (
        open_for(to, output, [*(source.path for source in sources), lexicon]) as out,
        results(job, sources, jobs, quiet=quiet, skip_bad=skip_bad, flush=out.flush) as verdicts,
    ):
        has_clashing_ids = to == OutputFormat.conllu and len(sources) > 1
        kept = _kept(_with_unique_ids(verdicts) if has_clashing_ids else verdicts, pair)
        pieces = _sorted_on_disk(kept) if order else (verdict.piece for verdict in kept)
        if as_read and to != OutputFormat.json:
            out.write(first.header.removeprefix("\ufeff") if is_standard(output) else first.header)
            out.writelines(pieces)
        else:
            write(to, pieces, out, layout_of(sources, {}), output)


def _own_format(source: Source) -> OutputFormat:
    return OutputFormat.__members__.get(source.format, OutputFormat.text)


def _format_for(output: Path | None, source: Source) -> OutputFormat:
    """A name like the input's, as in `filter --from csv a.dat -o b.dat`, is for the same format."""
    if output and extension(output) == extension(source.path) != OutputFormat.json:
        return _own_format(source)
    if output and source.format == InputFormat.tokens and format_named_by(output) == source.format:
        return OutputFormat.text
    return OutputFormat.of(output) or _own_format(source)


def _can_copy(to: OutputFormat, first: Source, sources: Sequence[Source]) -> bool:
    """Whether the records can be written as their files have them, and need not be converted."""
    own = _own_format(first)
    if to in ("table", "html") or (to == OutputFormat.conllu and own != to):
        raise InputError(f"filter keeps records as they are, and cannot make {to}; parse what it keeps")
    if to in ("xlsx", "parquet") or (to != own and (own, to) != ("jsonl", "json")):
        return False
    for source in sources:
        if source.layout not in (first.layout, None):
            raise InputError(
                f"{source.name}: its format or header differs from {first.name}'s; filter each alone"
            )
    return True


@dataclass(frozen=True)
class _Judge:
    """`to` is None for records to be copied."""

    pair: tuple[str, str]
    min_ratio: float
    order: Field | None
    to: OutputFormat | None

    def __call__(self, _: int, record: Record, doc: Doc) -> Verdict:
        tags = frozenset([token.lang for token in doc.tokens])
        # In a post of another language, the few words that pass for Hindi and English are no mix.
        is_foreign = self.pair == PAIR and doc.language == OTHER
        if (0.0 if is_foreign else minority_share(doc, self.pair)) < self.min_ratio:
            return Verdict(tags, False, record.raw if record.block else None)
        rank = self._rank(doc.tokens, self.order, is_foreign) if self.order else 0.0
        return Verdict(tags, True, self._piece(record, doc), rank)

    def _rank(self, tokens: list[Token], order: Field, is_foreign: bool) -> float:
        """The mean confidence of the distinct words, plus 1 for a post that is not worth annotating."""
        words = {token.form.lower(): token for token in tokens if token.lang not in (UNIVERSAL, OTHER)}
        scores = [getattr(token.confidence, order) for token in words.values()]
        if None in scores:
            raise ModelError(f"this model gives no {order} confidence to order by")
        mean = (sum(scores) + _SURE_WORDS) / (len(scores) + _SURE_WORDS)
        # Links, mentions and hashtags are long by nature, but a long run of emoji is spam.
        clutter = sum(_weight(token) for token in tokens) - len(words)
        return float(mean + (is_foreign or clutter > len(words)))

    def _piece(self, record: Record, doc: Doc) -> Any:
        if self.to is None:
            return record.raw if record.raw[-1] in "\r\n" else record.raw + "\n"
        if self.to == OutputFormat.text:
            return text_line(doc.text)
        if self.to.is_json:
            return json_line(as_json_value(fields_of(record, doc)))
        return table_piece(self.to, record.place, fields_of(record, doc), [()])


def _weight(token: Token) -> int:
    return 1 if token.form.isascii() or token.lang != UNIVERSAL else len(token.form)


def _with_unique_ids(verdicts: Iterable[Verdict]) -> Iterator[Verdict]:
    """Dropped sentences are seen too, since a post's first sentence has the id that the others follow."""
    verdicts, ahead = tee(verdicts)
    for verdict, piece in zip(verdicts, unique_ids(each.piece for each in ahead), strict=True):
        yield verdict._replace(piece=piece)


def _kept(verdicts: Iterable[Verdict], pair: tuple[str, str]) -> Iterator[Verdict]:
    """Another language pair must not pass for text with no mixing in it."""
    seen: set[str | None] = set()
    for verdict in verdicts:
        seen |= verdict.tags
        if verdict.is_kept:
            yield verdict
    strange = sorted(map(str, seen - {None, *TAGS, *pair}))
    if (strange or pair != PAIR) and (missing := [tag for tag in pair if tag not in seen]) and seen:
        raise InputError(
            f"no word is tagged {missing[0]!r}, and the tags are {', '.join(sorted(map(str, seen)))}; "
            "name the two languages with --languages A,B"
        )


def _sorted_on_disk(verdicts: Iterable[Verdict]) -> Iterator[Any]:
    # With no name, SQLite uses a private temporary file, and sorts in bounded memory.
    with closing(sqlite3.connect("")) as database:
        database.execute("CREATE TABLE records (rank REAL, piece BLOB)")
        rows = ((verdict.rank, pickle.dumps(verdict.piece)) for verdict in verdicts)
        database.executemany("INSERT INTO records VALUES (?, ?)", rows)
        for (piece,) in database.execute("SELECT piece FROM records ORDER BY rank, rowid"):
            yield pickle.loads(piece)
