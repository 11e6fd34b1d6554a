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
from khichdi.fields import OUTPUTS, Conventions, Field
from khichdi.formats.conllu import read_conllu
from khichdi.formats.files import extension, open_output
from khichdi.metrics.alignment import group_posts
from khichdi.pipeline import Pipeline, check_doc, load
from khichdi.storage.folder import SHIPPED

_NAMES = ", ".join(output.name for output in OUTPUTS)


class Format(StrEnum):
    table = "table"
    json = "json"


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
        list[str] | None,
        typer.Option(metavar="FIELD", help=f"Give the model this gold column: {_NAMES}. May be repeated."),
    ] = None,
    conventions: Annotated[
        Conventions | None,
        typer.Option(
            help="Bring both sides to standard UD, or compare them as they are, as published figures do. "
            "[default: ud if either side follows it]"
        ),
    ] = None,
    differences: Annotated[
        bool, typer.Option("--differences", help="List each word that differs from the gold, and how.")
    ] = False,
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
    if not to and extension(output or "") in ("csv", "tsv", "jsonl", "conllu", "html"):
        raise InputError(f"{output}: evaluate writes a plain table or JSON; name the file .txt or .json")
    docs = list(read_conllu(gold))
    if not docs:
        raise InputError(f"{gold}: there are no sentences")
    keep = _given_fields(given or [], docs, gold)

    with open_output(output, [gold, system, baseline, lexicon]) as out:
        models = {}
        if not system:
            models["system"] = load(
                model or "fast", lexicon=lexicon, decoding=decoding, encoder=encoder, conventions=conventions
            )
        if baseline and baseline_is_model:
            models["baseline"] = load(baseline, conventions=conventions)
        if any(nlp.conventions == "ud" for nlp in models.values()):
            conventions = "ud"

        def scored(role: str, path: str | None, conventions: Conventions | None) -> Scores:
            predicted = list(
                _predict(models[role], docs, raw, keep) if role in models else read_conllu(str(path))
            )
            try:
                return score(docs, predicted, conventions=conventions)
            except InputError as error:
                raise InputError(f"{path or model or 'fast'}: {error}") from None

        scores = scored("system", system, conventions)
        other = scored("baseline", baseline, conventions) if baseline else None
        if other is not None and other.conventions != scores.conventions:
            scores, other = scores.in_standard_ud(), other.in_standard_ud()
        result = report(scores, other, agreement=system is not None, differences=differences)
        if not (system or raw):  # the model was given them
            result["scores"].pop("sentence-starts", None)
            result.get("comparison", {}).pop("sentence-starts", None)
        as_json = to == Format.json if to else extension(output or "") == "json"
        out.write(json.dumps(result, ensure_ascii=False, indent=1) + "\n" if as_json else tables(result))


def _given_fields(names: list[str], docs: list[Doc], path: str) -> list[Field]:
    if unknown := set(names) - {output.name for output in OUTPUTS}:
        raise InputError(f"--given takes one of {_NAMES}, not {min(unknown)!r}")
    keep = [output.name for output in OUTPUTS if output.name in names]
    for field in keep:
        if all(getattr(token, field) is None for doc in docs for token in doc.tokens):
            raise InputError(f"{path}: there is no {field} to give")
    for number, doc in enumerate(docs if keep else (), 1):
        try:
            check_doc(doc, keep)
        except InputError as error:
            raise InputError(f"{path}: sentence {number}: {error}") from None
    return keep


def _predict(nlp: Pipeline, docs: list[Doc], raw: bool, keep: list[Field]) -> Iterator[Doc]:
    return nlp.pipe(raw_texts(docs)) if raw else nlp.annotate(docs, keep=keep)


def raw_texts(docs: Iterable[Doc]) -> Iterator[str]:
    """The text of each post."""
    for post in group_posts(docs):
        yield "".join([doc.text + _space_after(doc) for doc in post[:-1]]) + post[-1].text


def _space_after(doc: Doc) -> str:
    """A multiword token that ends the sentence has the mark in place of its last word."""
    last = str(len(doc.tokens))
    lines = doc.sentences[0].conllu
    ends = [line for line in lines if line.partition("\t")[0].rpartition("-")[2] == last and line[0] != "#"]
    return "" if any("SpaceAfter=No" in line for line in ends) else " "
