"""`khichdi evaluate`."""

import json
from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from khichdi.cli import options
from khichdi.doc import Doc
from khichdi.errors import InputError
from khichdi.fields import Field
from khichdi.formats.conllu import read_conllu
from khichdi.formats.files import extension, open_output
from khichdi.pipeline import Pipeline, load
from khichdi.storage.folder import SHIPPED


class Format(StrEnum):
    table = "table"
    json = "json"


class Given(StrEnum):
    lang = "lang"
    norm = "norm"
    upos = "upos"


def evaluate(
    gold: Annotated[str, typer.Argument(metavar="GOLD.conllu", help="The right answers.")],
    model: Annotated[
        str | None, typer.Option(metavar="NAME|DIR", help="The model to score. [default: fast]")
    ] = None,
    system: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Score this CoNLL-U instead of a model, and report the agreement."),
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option(
            metavar="FILE|NAME|DIR", help="A second system or model, for a paired significance test."
        ),
    ] = None,
    raw: Annotated[bool, typer.Option("--raw", help="Start from the raw text, not the gold tokens.")] = False,
    given: Annotated[
        list[Given] | None, typer.Option(help="Give the model this gold column. May be repeated.")
    ] = None,
    to: Annotated[
        Format | None, typer.Option(help="Output format. [default: from the file name, else table]")
    ] = None,
    output: options.Output = None,
    lexicon: options.Lexicon = None,
    decoding: options.Decoding = None,
    encoder: options.Encoder = None,
) -> None:
    """Score a model, a system's output or a second annotator against gold CoNLL-U."""
    from khichdi.formats.scores import report, tables
    from khichdi.metrics.scores import Scores, score

    if system and (model or lexicon or decoding or encoder):
        raise InputError(
            "--system scores a file, so it goes with no --model, --lexicon, --decoding or --encoder"
        )
    baseline_is_model = baseline is not None and (baseline in SHIPPED or Path(baseline).is_dir())
    if system and (raw or given) and not baseline_is_model:
        raise InputError("--raw and --given are about a model's input, so they do not go with --system")
    if raw and given:
        raise InputError("--given needs the gold tokens, so it does not go with --raw")
    docs = list(read_conllu(gold))
    if not docs:
        raise InputError(f"{gold}: there are no sentences")

    def score_file(path: str) -> Scores:
        predicted = list(read_conllu(path))
        try:
            return score(docs, predicted)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def score_model(nlp: Pipeline) -> Scores:
        keep: list[Field] = [field.value for field in given or ()]
        return score(docs, nlp.pipe(raw_texts(docs)) if raw else nlp.annotate(docs, keep=keep))

    with open_output(output, [gold, system, baseline, lexicon]) as out:
        if system:
            scores = score_file(system)
        else:
            scores = score_model(load(model or "fast", lexicon=lexicon, decoding=decoding, encoder=encoder))
        other = None
        if baseline:
            other = score_model(load(baseline)) if baseline_is_model else score_file(baseline)
        result = report(scores, other, agreement=system is not None)
        as_json = to == Format.json if to else extension(output or "") == "json"
        out.write(json.dumps(result, ensure_ascii=False, indent=1) + "\n" if as_json else tables(result))


def raw_texts(docs: Iterable[Doc]) -> Iterator[str]:
    """The paragraphs that `# newdoc` and `# newpar` mark. Without those, each sentence is a text."""
    paragraph: list[str] = []
    marked = False
    for doc in docs:
        lines = doc.sentences[0].conllu
        starts = any(line.startswith(("# newdoc", "# newpar")) for line in lines)
        marked = marked or starts
        if paragraph and (starts or not marked):
            yield "".join(paragraph)
            paragraph = []
        paragraph += (doc.text, "" if "SpaceAfter=No" in lines[-1] else " ")
    yield "".join(paragraph)
