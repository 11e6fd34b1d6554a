"""`khichdi transliterate`."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated

import typer

from khichdi.batching import batched, batched_live
from khichdi.cli import options
from khichdi.doc import Candidate
from khichdi.errors import InputError
from khichdi.formats.files import (
    STANDARD_STREAM,
    check_decoded,
    display_name,
    extension,
    is_live,
    open_output,
    read_lines,
)
from khichdi.formats.json_files import write_array
from khichdi.formats.terminal import printable
from khichdi.formats.writers import json_line
from khichdi.pipeline import MAX_CANDIDATES, check_word, load

_CHUNK_CHARACTERS = 20_000


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    json = "json"


def transliterate(
    words: Annotated[list[str], typer.Argument(metavar="WORD", help="Either script; - reads a word a line.")],
    n: Annotated[
        int, typer.Option("-n", "--candidates", min=1, max=MAX_CANDIDATES, help="Candidates for each word.")
    ] = 5,
    to: Annotated[
        Format | None, typer.Option(help="Output format. [default: from the file name, else table]")
    ] = None,
    output: options.Output = None,
    model: options.Model = "fast",
) -> None:
    """Rank Devanagari spellings of Roman words, and Roman spellings of Devanagari ones."""
    to = to or Format.__members__.get(extension(output or ""), Format.table)
    piped = STANDARD_STREAM in words
    nlp = load(model)
    cut = batched_live if piped and is_live(STANDARD_STREAM) else batched
    with open_output(output, [STANDARD_STREAM] if piped else []) as out:

        def lines() -> Iterator[str]:
            for chunk in cut(_words(words), len, _CHUNK_CHARACTERS):
                for word, candidates in zip(chunk, nlp.transliterate_many(chunk, n), strict=True):
                    yield _line(to, word, candidates)
                out.flush()

        if to == Format.json:
            write_array(lines(), out)
        else:
            out.writelines(lines())


def _line(to: Format, word: str, candidates: list[Candidate]) -> str:
    if to != Format.table:
        return json_line({"word": word, "candidates": [each._asdict() for each in candidates]})
    cells = [word, *(f"{form} {score:.3f}" for form, score in candidates)]
    return "\t".join(map(printable, cells)) + "\n"


def _words(arguments: list[str]) -> Iterator[str]:
    for position, argument in enumerate(arguments, 1):
        placed = [(f"word {position}", argument)]
        lines = ((f"{display_name(argument)}:{number}", line) for number, line in read_lines(argument))
        for place, word in lines if argument == STANDARD_STREAM else placed:
            check_decoded(word, place)
            try:
                yield check_word(word)
            except InputError as error:
                raise InputError(f"{place}: {error}") from None
