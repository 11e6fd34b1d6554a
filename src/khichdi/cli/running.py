"""Taking records through a pipeline, in this process or in several, with the results in order."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from khichdi.analysis import BATCH_TOKENS
from khichdi.batching import batched
from khichdi.cli.workers import in_workers
from khichdi.doc import Doc, Sentence, Token
from khichdi.errors import InputError, KhichdiError
from khichdi.fields import FIELDS, Field
from khichdi.formats.conllu import parse_block
from khichdi.formats.files import STANDARD_STREAM, is_compressed, is_standard
from khichdi.formats.records import InputFormat, Record, Source
from khichdi.pipeline import Pipeline, check_doc
from khichdi.text.segment import check_text

# Posts have about five characters a token, so a chunk is a little under one batch.
_CHUNK_CHARACTERS = 4 * BATCH_TOKENS

Chunk = list[tuple[int, Record]]
# The results up to the first bad record, and its error.
Outcome = tuple[list[Any], KhichdiError | None]


@dataclass(frozen=True)
class Job:
    """What to do with each record. `finish` gets its number, itself and its Doc, and must be picklable."""

    nlp: Pipeline
    finish: Callable[[int, Record, Doc], Any]
    fields: frozenset[Field] = FIELDS
    keep: frozenset[Field] = frozenset()

    def __call__(self, chunk: Chunk) -> Outcome:
        done = []
        try:
            for (number, record), doc in zip(chunk, self._docs(record for _, record in chunk), strict=True):
                if len(record.fields) > 1:
                    doc.meta = {key: value for key, value in record.fields.items() if key != record.column}
                done.append(self.finish(number, record, doc))
        except KhichdiError as error:
            return done, error
        return done, None

    def run(self, records: Iterable[Record]) -> list[Any]:
        done, error = self(list(enumerate(records, 1)))
        if error:
            raise error
        return done

    def _docs(self, records: Iterable[Record]) -> Iterator[Doc]:
        for tokenised, group in groupby(records, lambda record: record.tokenised):
            inputs = map(self._input, group)
            if tokenised:
                yield from self.nlp.annotate(inputs, fields=self.fields, keep=self.keep)
            else:
                yield from self.nlp.pipe(inputs, fields=self.fields)

    def _input(self, record: Record) -> Any:
        """The record's text or Doc. It is checked here, where its place is known."""
        doc = parse_block(record.block, implied_norms=False) if record.block else None
        try:
            if doc:
                return check_doc(doc, self.keep)
            text = check_text(record.fields[record.column] or "")
        except InputError as error:
            raise InputError(f"{record.place}: {error}") from None
        return _split_at_spaces(text) if record.tokenised else text


def _split_at_spaces(text: str) -> Doc:
    tokens = []
    end = 0
    for form in text.split():
        start = text.index(form, end)
        end = start + len(form)
        tokens.append(Token(form, start, end))
    return Doc(text, [Sentence(tokens)] if tokens else [])


def open_sources(
    files: Sequence[str] | None, format: InputFormat | None, column: str | None, *, keep: bool = False
) -> list[Source]:
    """Open the inputs, so that a missing file or column is reported before any work is done."""
    paths = files or [STANDARD_STREAM]
    if paths.count(STANDARD_STREAM) > 1:
        raise InputError("standard input can be read only once")
    sources = [Source(path, format, column) for path in paths]
    if keep and all(source.format != InputFormat.conllu for source in sources):
        raise InputError(f"{sources[0].name}: --keep is for CoNLL-U input; add --from conllu if this is that")
    return sources


def writes_to_terminal(output: Path | None) -> bool:
    return is_standard(output) and sys.stdout.isatty()


@contextmanager
def results(
    job: Job, sources: Sequence[Source], jobs: int = 1, *, quiet: bool = False
) -> Iterator[Iterator[Any]]:
    """Each record's result, lazily and in order, with a progress bar on a terminal unless `quiet`."""
    typed = any(source.path == STANDARD_STREAM for source in sources) and sys.stdin.isatty()
    records = enumerate(chain.from_iterable(sources), 1)
    chunks = batched(records, _size, 0 if typed else _CHUNK_CHARACTERS)
    outcomes = (
        ((chunk, job(chunk)) for chunk in chunks) if jobs == 1 or typed else in_workers(job, chunks, jobs)
    )

    with closing(outcomes), _progress(sources, sys.stderr.isatty() and not (quiet or typed)) as advance:

        def flatten() -> Iterator[Any]:
            for chunk, (done, error) in outcomes:
                yield from done
                if error:
                    raise error
                advance(chunk)

        yield flatten()


def _size(numbered: tuple[int, Record]) -> int:
    """Mostly the post's length, but its other fields take memory too."""
    record = numbered[1]
    return max(len(record.fields.get(record.column) or ""), len(record.raw) // 10)


@contextmanager
def _progress(sources: Sequence[Source], shown: bool) -> Iterator[Callable[[Chunk], None]]:
    if not shown:
        yield lambda chunk: None
        return
    from rich import progress
    from rich.console import Console

    paths = [Path(source.path) for source in sources]
    measurable = all(path.is_file() and not is_compressed(path) for path in paths)
    total = sum(path.stat().st_size for path in paths) if measurable else None
    columns = (progress.BarColumn(), "{task.fields[records]:,} records", progress.TimeRemainingColumn())
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("", total=total, records=0)
        yield lambda chunk: bar.update(
            task, advance=sum(len(record.raw.encode()) for _, record in chunk), records=chunk[-1][0]
        )
