"""`khichdi parse`."""

from contextlib import nullcontext
from functools import partial
from typing import Annotated

import typer

from khichdi.cli import options
from khichdi.cli.running import Job, open_sources, results, writes_to_terminal
from khichdi.errors import InputError
from khichdi.fields import FIELDS
from khichdi.formats.files import check_decoded, is_standard, open_output
from khichdi.formats.records import DEFAULT_COLUMN, Record
from khichdi.formats.writers import OutputFormat, render, write
from khichdi.pipeline import load


def parse(
    files: options.Files = None,
    text: Annotated[
        list[str] | None, typer.Option("--text", metavar="TEXT", help="A post to parse, instead of files.")
    ] = None,
    source_format: options.From = None,
    column: options.Column = None,
    to: Annotated[
        OutputFormat | None,
        typer.Option(help="Output format. [default: from the file name, else table on a terminal or conllu]"),
    ] = None,
    output: options.Output = None,
    model: options.Model = "fast",
    lexicon: options.Lexicon = None,
    keep: options.Keep = False,
    decoding: options.Decoding = None,
    conventions: options.Conventions = None,
    encoder: options.Encoder = None,
    jobs: options.Jobs = 1,
) -> None:
    """Find tokens, languages, norms, POS tags and trees."""
    if text and (files or column or keep or source_format not in (None, "text", "tokens")):
        raise InputError("--text is a post by itself; it goes with no file, --column, --keep or file format")
    sources = [] if text else open_sources(files, source_format, column, keep=keep)
    on_terminal = writes_to_terminal(output)
    to = to or OutputFormat.of(output or "") or (OutputFormat.table if on_terminal else OutputFormat.conllu)
    columns = sources[0].columns if sources else [DEFAULT_COLUMN]
    if any(source.columns != columns for source in sources):
        columns = None

    nlp = load(model, lexicon=lexicon, decoding=decoding, encoder=encoder, conventions=conventions)
    if not to.fields & nlp.provides:
        raise InputError(f"{model}: this model does not normalise, so it cannot write {to}")
    job = Job(nlp, partial(render, to), to.fields, FIELDS if keep else frozenset())
    posts = [
        Record(
            "--text",
            post,
            {DEFAULT_COLUMN: check_decoded(post, "--text")},
            tokenised=source_format == "tokens",
        )
        for post in text or ()
    ]
    with (
        open_output(output, [*(source.path for source in sources), lexicon]) as out,
        nullcontext(job.run(posts)) if posts else results(job, sources, jobs, quiet=on_terminal) as pieces,
    ):
        if to in (OutputFormat.csv, OutputFormat.tsv) and not is_standard(output):
            out.write("\ufeff")  # without it, Excel garbles Devanagari
        write(to, pieces, out, columns)
