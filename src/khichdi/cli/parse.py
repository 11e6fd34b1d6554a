"""`khichdi parse`."""

from contextlib import nullcontext
from enum import StrEnum
from typing import Annotated

import typer

from khichdi import fields
from khichdi.cli import options
from khichdi.cli.running import Job, open_sources, results, writes_to_terminal
from khichdi.errors import InputError
from khichdi.formats.conllu import unique_ids
from khichdi.formats.files import check_decoded
from khichdi.formats.records import DEFAULT_COLUMN, InputFormat, Record
from khichdi.formats.rows import POST_COLUMNS, layout_of, token_layout
from khichdi.formats.writers import OutputFormat, Renderer, open_for, write
from khichdi.pipeline import load


class Rows(StrEnum):
    posts = "posts"
    tokens = "tokens"


def parse(
    files: options.Files = None,
    text: Annotated[
        list[str] | None, typer.Option("--text", metavar="TEXT", help="A post to parse, instead of files.")
    ] = None,
    source_format: options.From = None,
    column: options.Column = None,
    sheet: options.Sheet = None,
    to: Annotated[
        OutputFormat | None,
        typer.Option(help="Output format. [default: from the file name, else table on a terminal or conllu]"),
    ] = None,
    output: options.Output = None,
    rows: Annotated[Rows, typer.Option(help="What a row of a table or a JSON record is.")] = Rows.posts,
    add: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="More columns for a post's row: language, lemmas, entities."),
    ] = None,
    script: Annotated[
        fields.Script, typer.Option(help="How norms are written; mixed has each language in its own script.")
    ] = "mixed",
    confidence: Annotated[
        bool, typer.Option("--confidence", help="Add confidences to CoNLL-U or to token rows.")
    ] = False,
    skip_bad: options.SkipBad = False,
    model: options.Model = "fast",
    lexicon: options.Lexicon = None,
    keep: options.Keep = False,
    decoding: options.Decoding = None,
    conventions: options.Conventions = None,
    encoder: options.Encoder = None,
    jobs: options.Jobs = 1,
) -> None:
    """Find tokens, languages, norms, lemmas, entities, POS tags, features and trees."""
    if text and (files or column or sheet or keep or source_format not in (None, "text", "tokens")):
        raise InputError("--text is a post by itself; it goes with no file, --column, --keep or file format")
    on_terminal = writes_to_terminal(output)
    by_token = rows == Rows.tokens
    to = to or OutputFormat.of(output) or _default_format(by_token, confidence, on_terminal)
    if by_token and not (to.has_rows or to.is_json):
        raise InputError(f"--rows tokens makes csv, tsv, xlsx, parquet, jsonl or json, and not {to}")
    if confidence and not (by_token or to.is_json or to in ("conllu", "html")):
        raise InputError(f"{to} has no place for --confidence; write conllu or jsonl, or add --rows tokens")
    if add and (by_token or not to.has_rows):
        raise InputError("--add is for a row a post, in csv, tsv, xlsx or parquet")
    added = _post_columns(add)
    sources = [] if text else open_sources(files, source_format, column, sheet=sheet, keep=keep)
    layout = token_layout(sources, confidence=confidence) if by_token else layout_of(sources, added)

    nlp = load(model, lexicon=lexicon, decoding=decoding, encoder=encoder, conventions=conventions)
    render = Renderer(to, by_token, confidence, tuple(added), nlp.lexicon)
    if render.fields != fields.FIELDS and (missing := render.fields - nlp.provides):
        lack = "normalise" if "norm" in missing else f"predict {min(missing)}"
        raise InputError(f"{model}: this model does not {lack}, so it cannot write this {to}")
    job = Job(nlp, render, render.fields, script=script)
    job = job.keeping(model) if keep else job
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
        open_for(to, output, [*(source.path for source in sources), lexicon]) as out,
        nullcontext(job.run(posts))
        if posts
        else results(job, sources, jobs, quiet=on_terminal, skip_bad=skip_bad, flush=out.flush) as pieces,
    ):
        has_own_ids = to == OutputFormat.conllu and any(s.format == InputFormat.conllu for s in sources)
        write(to, unique_ids(pieces) if has_own_ids else pieces, out, layout, output)


def _post_columns(add: str | None) -> dict[str, type]:
    names = ["normalized", *(add or "").replace(",", " ").split()]
    if unknown := [name for name in names if name not in POST_COLUMNS]:
        raise InputError(f"--add has no column {unknown[0]!r}; use {', '.join(POST_COLUMNS)}")
    return dict.fromkeys(names, str)


def _default_format(by_token: bool, confidence: bool, on_terminal: bool) -> OutputFormat:
    if by_token:
        return OutputFormat.csv
    return OutputFormat.table if on_terminal and not confidence else OutputFormat.conllu
