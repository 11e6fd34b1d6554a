"""`khichdi stats`."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Annotated

import typer

from khichdi.cli import options
from khichdi.cli.running import Job, open_sources, results, writes_to_terminal
from khichdi.doc import Doc, Sentence
from khichdi.errors import InputError
from khichdi.fields import FIELDS, Field
from khichdi.formats.files import extension, open_output
from khichdi.formats.html.report import report
from khichdi.formats.mixing import Posts, as_json, as_table
from khichdi.formats.records import Record
from khichdi.languages import TAGS
from khichdi.metrics.mixing import Mixing
from khichdi.pipeline import load

_USED: frozenset[Field] = frozenset(["lang", "upos", "head", "deprel"])


class Report(StrEnum):
    table = "table"
    json = "json"
    html = "html"


_WRITERS = {Report.table: as_table, Report.json: as_json, Report.html: report}


def stats(
    files: options.Files = None,
    source_format: options.From = None,
    column: options.Column = None,
    sheet: options.Sheet = None,
    to: Annotated[Report | None, typer.Option(help="[default: from the file name, else table]")] = None,
    output: options.Output = None,
    skip_bad: options.SkipBad = False,
    summary: Annotated[bool, typer.Option("--summary", help="Give the corpus alone, not each post.")] = False,
    languages: Annotated[
        str | None, typer.Option(metavar="A,B", help="The tags of the two languages. [default: hi,en]")
    ] = None,
    model: options.Model = "fast",
    lexicon: options.Lexicon = None,
    conventions: options.Conventions = None,
    encoder: options.Encoder = None,
    jobs: options.Jobs = 1,
) -> None:
    """Measure code-mixing, in each post and in the corpus. The labels that CoNLL-U already has are used."""
    corpus = Mixing(options.language_pair(languages))
    to = to or Report.__members__.get(extension(output or ""), Report.table)
    if output and extension(output) in ("csv", "tsv", "jsonl", "conllu") and to == Report.table:
        raise InputError(f"{output}: stats writes a table, JSON or HTML; name the file .txt, .json or .html")
    sources = open_sources(files, source_format, column, sheet=sheet)
    nlp = load(model, lexicon=lexicon, encoder=encoder, conventions=conventions)
    job = Job(nlp, _doc, _USED, FIELDS)

    def measured(docs: Iterable[Doc]) -> Posts:
        for doc in _whole_posts(docs):
            post = corpus.add(doc)
            if not summary:
                yield doc, post
        if corpus.tags[None]:
            raise InputError(f"{model}: this model does not predict lang")
        if not languages:
            _check_pair(corpus)

    with (
        open_output(output, [*(source.path for source in sources), lexicon]) as out,
        results(
            job,
            sources,
            jobs,
            quiet=writes_to_terminal(output) and not (summary and to == "table"),
            skip_bad=skip_bad,
        ) as docs,
    ):
        out.writelines(_WRITERS[to](measured(docs), corpus))


def _doc(number: int, record: Record, doc: Doc) -> Doc:
    return doc


def _check_pair(corpus: Mixing) -> None:
    """Another language pair must not pass for Hinglish with no mixing in it."""
    strange = [tag for tag, _ in corpus.tags.most_common() if tag and tag not in TAGS]
    if strange and not all(corpus.words):
        raise InputError(f"the input has the language tag {strange[0]!r}; name its pair with --languages A,B")


def _whole_posts(docs: Iterable[Doc]) -> Iterator[Doc]:
    """Put back together what `khichdi parse` wrote as `# newdoc id = 7` and the sentences 7-1, 7-2..."""
    post = None
    number = None
    for doc in docs:
        sentence_id = str(doc.meta.get("sent_id"))
        if post and number and sentence_id.rpartition("-")[0] == number:
            shift = len(post.text) + 1
            post.text += " " + doc.text
            tokens = [t._replace(start=t.start + shift, end=t.end + shift) for t in doc.tokens]
            post.sentences.append(Sentence(tokens))
            continue
        if post:
            yield post
        post, number = doc, sentence_id.removesuffix("-1")
        if number == sentence_id or f"# newdoc id = {number}" not in doc.sentences[0].conllu:
            number = None
    if post:
        yield post
