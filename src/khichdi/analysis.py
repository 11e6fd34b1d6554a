"""Running stages over any sentences, however long they are and whatever their forms hold."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from khichdi.batching import batched
from khichdi.fields import Field
from khichdi.stage import (
    MAX_FORM_CHARACTERS,
    MAX_SENTENCE_TOKENS,
    PASSAGE_TOKENS,
    Batch,
    Stage,
    finds_sentences,
)
from khichdi.text.scripts import canonical
from khichdi.trees import join_pieces, piece_ends

# Networks group sentences by length, so a batch must be large for its groups to be full.
BATCH_TOKENS = 30_000
# A batch of whole texts runs a little over. Only one that holds a huge text is divided.
_MOST_TOKENS = 32_000

Columns = dict[Field, list[Any]]
Plan = list[tuple[Stage, frozenset[Field]]]


def plan(stages: Sequence[Stage], fields: frozenset[Field], complete: frozenset[Field]) -> Plan:
    """The stages that `fields` needs, in order, each with the columns wanted from it."""
    steps = []
    for stage in reversed(stages):
        if wanted := (fields - complete) & stage.provides:
            steps.append((stage, wanted))
            fields |= stage.needs
    return steps[::-1]


def analyse(
    stages: Sequence[Stage],
    forms: list[str],
    bounds: list[int],
    given: Columns,
    fields: frozenset[Field],
    texts: list[int] | None = None,
) -> Batch:
    """Fill in `fields` around the `given` values. The result has the caller's forms.

    It has the caller's sentences too, unless `texts` bounds the raw texts that rules cut them from.
    """
    result = Batch(forms, bounds)
    if "deprel" in fields:
        fields |= {"head"}  # a long sentence's pieces are joined by their heads
    if not forms:
        return result
    seen = [form if form.isascii() else canonical(form) for form in forms]
    if max(map(len, seen)) > MAX_FORM_CHARACTERS:
        seen = [form[:MAX_FORM_CHARACTERS] for form in seen]
    pieces = [0]
    long = []
    for start, end in pairwise(bounds):
        if end - start > MAX_SENTENCE_TOKENS:
            long.append((start, end, list(piece_ends(seen, start, end))))
            pieces += long[-1][2]
        elif end > start:
            pieces.append(end)

    complete = frozenset(field for field in given if None not in given[field])
    steps = plan(stages, fields, complete)
    if texts is not None and any(finds_sentences(stage) for stage, _ in steps):
        _find_sentences(steps, seen, given, pieces, _passages(pieces, texts), result)
    else:
        shown = {field: list(column) for field, column in given.items()}
        for start, _, ends in long:
            _localise(shown, start, ends)
        steps = plan(stages, fields, frozenset(field for field in shown if None not in shown[field]))
        for part in _parts(pieces):
            _run(steps, _cut(seen, shown, part), result)
        if any("head" in wanted for _, wanted in steps):
            for start, _, ends in long:
                _join(result, given, start, ends)
    if "norm" in result.columns and seen != forms:
        _restore_norms(result, seen)
    for field, column in given.items():
        _impose(result, field, column)
    return result


def _passages(sentences: list[int], texts: list[int]) -> list[int]:
    """The bounds of runs of one text's sentences, which a network reads together."""
    firsts = set(texts)
    passages = [0]
    for start, end in pairwise(sentences):
        if start > passages[-1] and (start in firsts or end - passages[-1] > PASSAGE_TOKENS):
            passages.append(start)
    return [*passages, sentences[-1]]


def _find_sentences(
    steps: Plan, forms: list[str], given: Columns, sentences: list[int], passages: list[int], result: Batch
) -> None:
    result.bounds = [0]
    for part in _parts(passages):
        start, end = part[0], part[-1]
        batch = _cut(forms, given, sentences[bisect_left(sentences, start) : bisect_right(sentences, end)])
        batch.passages = [bound - start for bound in part]
        _run(steps, batch, result)
        result.bounds += [start + bound for bound in batch.bounds[1:]]
        result.start_confidence += batch.start_confidence


def _parts(bounds: list[int]) -> Iterator[list[int]]:
    """The bounds, in runs that are small enough to analyse at once."""
    for spans in batched(pairwise(bounds), lambda span: span[1] - span[0], _MOST_TOKENS):
        yield [spans[0][0], *(end for _, end in spans)]


def _cut(forms: list[str], given: Columns, bounds: list[int]) -> Batch:
    start, end = bounds[0], bounds[-1]
    columns = {field: column[start:end] for field, column in given.items()}
    return Batch(forms[start:end], [bound - start for bound in bounds], columns)


def _run(steps: Plan, batch: Batch, result: Batch) -> None:
    """Analyse the batch, and append its columns to the result's."""
    for stage, wanted in steps:
        stage(batch, wanted)
    for field, column in batch.columns.items():
        result.columns.setdefault(field, []).extend(column)
    for field, scores in batch.confidence.items():
        result.confidence.setdefault(field, []).extend(scores)


def _localise(given: Columns, start: int, ends: list[int]) -> None:
    """Count a long sentence's given heads within their pieces, and hide the arcs that a piece cannot hold."""
    for low, high in pairwise([start, *ends]):
        if heads := given.get("head"):
            for i in range(low, high):
                if heads[i]:
                    inside = low < start + heads[i] <= high
                    heads[i] = heads[i] + start - low if inside else None
        if deprels := given.get("deprel"):
            # Any token may have to be the root of its piece.
            deprels[low:high] = [None] * (high - low)


def _join(result: Batch, given: Columns, start: int, ends: list[int]) -> None:
    end = ends[-1]
    unknown: list[Any] = [None] * (end - start)
    heads = [
        head and head + low - start
        for low, high in pairwise([start, *ends])
        for head in result.columns["head"][low:high]
    ]
    deprels = result.columns["deprel"][start:end] if "deprel" in result.columns else unknown.copy()
    given_heads = given["head"][start:end] if "head" in given else unknown
    given_deprels = given["deprel"][start:end] if "deprel" in given else unknown
    attached_by_rule = join_pieces(heads, deprels, given_heads, given_deprels)
    result.columns["head"][start:end] = heads
    if "deprel" in result.columns:
        result.columns["deprel"][start:end] = deprels
    if "head" in result.confidence:
        for i in attached_by_rule:
            result.confidence["head"][start + i] = 0.0


def _restore_norms(result: Batch, seen: list[str]) -> None:
    """A norm that the stages left alone is the form as the user wrote it. Hindi stays in NFC."""
    norms, langs = result.columns["norm"], result.columns.get("lang")
    for i, (form, shown) in enumerate(zip(result.forms, seen, strict=True)):
        if form != shown:
            clipped = len(shown) == MAX_FORM_CHARACTERS
            if clipped or (norms[i] == shown and not (langs and langs[i] == "hi")):
                norms[i] = form


def _impose(result: Batch, field: Field, given: list[Any]) -> None:
    """What the user gave is certain."""
    column = result.columns[field]
    if field not in result.confidence and None not in given:
        result.confidence[field] = [1.0] * len(given)
    scores = result.confidence.get(field)
    for i, value in enumerate(given):
        if value is not None:
            column[i] = value
            if scores:
                scores[i] = 1.0
