"""Taking records through a pipeline, in this process or in several, with the results in order."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from khichdi.analysis import BATCH_TOKENS
from khichdi.batching import batched, batched_live
from khichdi.cli.failures import tell
from khichdi.cli.workers import in_workers
from khichdi.doc import Doc, Sentence, Token
from khichdi.errors import InputError
from khichdi.fields import FIELDS, Field, Script
from khichdi.formats.conllu import Corrections, parse_block
from khichdi.formats.entries import weight
from khichdi.formats.files import STANDARD_STREAM, is_compressed, is_live, is_standard
from khichdi.formats.records import InputFormat, Record, Source
from khichdi.pipeline import Pipeline, check_doc
from khichdi.storage.folder import ModelFolder
from khichdi.text.segment import check_text

# Posts have about five characters a token, so a chunk is a little under one batch.
_CHUNK_CHARACTERS = 4 * BATCH_TOKENS

# A bad record is its error, and keeps its number.
Numbered = tuple[int, Record | InputError]
Chunk = list[Numbered]


@dataclass(frozen=True)
class Job:
    """What to do with each record. `finish` gets its number, itself and its Doc, and must be picklable.

    `corrections` checks the values that are to be kept.
    """

    nlp: Pipeline
    finish: Callable[[int, Record, Doc], Any]
    fields: frozenset[Field] = FIELDS
    keep: frozenset[Field] = frozenset()
    script: Script = "mixed"
    corrections: Corrections | None = None

    def keeping(self, model: str) -> "Job":
        """The job under --keep."""
        return replace(self, keep=FIELDS, corrections=Corrections(ModelFolder.open(model).manifest))

    def __call__(self, chunk: Chunk) -> list[Any]:
        """Each record's result, or its InputError."""
        outcomes: list[Any] = [record for _, record in chunk]
        good = []
        for index, (_, record) in enumerate(chunk):
            try:
                if isinstance(record, Record):
                    good.append((index, record, self._input(record)))
            except InputError as error:
                outcomes[index] = error.with_traceback(None)
        docs = self._docs(each for _, _, each in good)
        for (index, record, _), doc in zip(good, docs, strict=True):
            if len(record.fields) > 1 or record.inner:
                doc.meta = record.meta
            try:
                outcomes[index] = self.finish(chunk[index][0], record, doc)
            except InputError as error:
                outcomes[index] = error.with_traceback(None)
        return outcomes

    def run(self, records: Iterable[Record]) -> list[Any]:
        outcomes = self(list(enumerate(records, 1)))
        for outcome in outcomes:
            if isinstance(outcome, InputError):
                raise outcome
        return outcomes

    def _docs(self, inputs: Iterable[Any]) -> Iterator[Doc]:
        for kind, group in groupby(inputs, type):
            if kind is Doc:
                yield from self.nlp.annotate(group, fields=self.fields, keep=self.keep, script=self.script)
            else:
                yield from self.nlp.pipe(group, fields=self.fields, script=self.script)

    def _input(self, record: Record) -> Doc | str:
        """The record's text or Doc. It is checked here, where its place is known."""
        if record.block and self.corrections:
            self.corrections.check(record.block)
        doc = parse_block(record.block, implied_norms=False) if record.block else None
        try:
            if doc:
                return check_doc(doc, self.keep)
            text = check_text(record.text)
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
    files: Sequence[str] | None,
    format: InputFormat | None,
    column: str | None,
    *,
    sheet: str | None = None,
    keep: bool = False,
) -> list[Source]:
    """Open the inputs, so that a missing file or column is reported before any work is done."""
    paths = files or [STANDARD_STREAM]
    if paths.count(STANDARD_STREAM) > 1:
        raise InputError("standard input can be read only once")
    sources = [Source(paths[0], format, column, sheet)]
    for path in paths[1:]:
        sources.append(Source(path, format, column, sheet))
        sources[-1].set_aside()
    formats = {source.format for source in sources}
    if keep and InputFormat.conllu not in formats:
        raise InputError(f"{sources[0].name}: --keep is for CoNLL-U input; add --from conllu if this is that")
    if sheet is not None and InputFormat.xlsx not in formats:
        raise InputError(f"{sources[0].name}: --sheet is for an Excel workbook")
    return sources


def writes_to_terminal(output: Path | None) -> bool:
    return is_standard(output) and _is_terminal(sys.stdout)


def _is_terminal(stream: Any) -> bool:
    return stream is not None and stream.isatty()


@contextmanager
def results(
    job: Job,
    sources: Sequence[Source],
    jobs: int = 1,
    *,
    quiet: bool = False,
    skip_bad: bool = False,
    flush: Callable[[], None] = lambda: None,
) -> Iterator[Iterator[Any]]:
    """Each record's result, lazily and in order, with a progress bar on a terminal unless `quiet`.

    `flush` is called whenever all results so far have been taken, since the next may be long in coming.
    """
    typed = any(source.path == STANDARD_STREAM for source in sources) and sys.stdin.isatty()
    cut = batched_live if any(is_live(source.path) for source in sources) else batched
    chunks = cut(enumerate(_records(sources, job.corrections), 1), _size, _CHUNK_CHARACTERS)
    if jobs == 1 or typed:
        outcomes = ((chunk, job(chunk)) for chunk in chunks if chunk)
    else:
        outcomes = in_workers(job, (chunk or None for chunk in chunks), jobs)

    with closing(outcomes), _progress(sources, _is_terminal(sys.stderr) and not (quiet or typed)) as advance:

        def flatten() -> Iterator[Any]:
            count = bad = 0
            for chunk, done in outcomes:
                for outcome in done:
                    if not isinstance(outcome, InputError):
                        yield outcome
                    elif skip_bad:
                        tell(f"skipped {outcome}")
                        bad += 1
                    else:
                        raise outcome
                count += len(chunk)
                flush()
                advance(chunk)
            if bad and bad == count:
                raise InputError(f"no record could be used, out of {count:,}")
            if skip_bad:
                tell(f"skipped {bad:,} of {count:,} records")

        yield flatten()


def _records(sources: Sequence[Source], corrections: Corrections | None) -> Iterator[Record | InputError]:
    for record in chain.from_iterable(source.records_and_errors() for source in sources):
        if corrections and isinstance(record, Record) and record.block:
            corrections.warn_of_tags(record.block, lambda warning: tell(f"warning: {warning}"))
        yield record


def _size(numbered: Numbered) -> int:
    """Mostly the post's length, but its other fields take memory too."""
    record = numbered[1]
    if isinstance(record, InputError):
        return 0
    return max(len(record.text), (len(record.raw) or weight(record.fields.values())) // 10)


@contextmanager
def _progress(sources: Sequence[Source], shown: bool) -> Iterator[Callable[[Chunk], None]]:
    if not shown:
        yield lambda chunk: None
        return
    from rich import progress
    from rich.console import Console

    paths = [Path(source.path) for source in sources]
    is_text = all(source.format not in (InputFormat.xlsx, InputFormat.parquet) for source in sources)
    measurable = is_text and all(path.is_file() and not is_compressed(path) for path in paths)
    total = sum(path.stat().st_size for path in paths) if measurable else None
    columns = (progress.BarColumn(), "{task.fields[records]:,} records", progress.TimeRemainingColumn())
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("", total=total, records=0)
        yield lambda chunk: bar.update(task, advance=_bytes_read(chunk), records=chunk[-1][0])


def _bytes_read(chunk: Chunk) -> int:
    return sum(len(record.raw.encode()) for _, record in chunk if isinstance(record, Record))
