"""Running stages over any sentences, however long they are and whatever their forms hold."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from khichdi.batching import batched
from khichdi.fields import Field
from khichdi.stage import MAX_FORM_CHARACTERS, MAX_SENTENCE_TOKENS, Batch, Stage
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
    stages: Sequence[Stage], forms: list[str], bounds: list[int], given: Columns, fields: frozenset[Field]
) -> Batch:
    """Fill in `fields` around the `given` values. The result has the caller's forms and sentences."""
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

    shown = {field: list(column) for field, column in given.items()}
    for start, _, ends in long:
        _localise(shown, start, ends)
    steps = plan(stages, fields, frozenset(field for field in shown if None not in shown[field]))
    for spans in batched(pairwise(pieces), lambda span: span[1] - span[0], _MOST_TOKENS):
        _run(steps, seen, shown, [spans[0][0], *(end for _, end in spans)], result)

    if any("head" in wanted for _, wanted in steps):
        for start, _, ends in long:
            _join(result, given, start, ends)
    if "norm" in result.columns and seen != forms:
        _restore_norms(result, seen)
    for field, column in given.items():
        _impose(result, field, column)
    return result


def _run(steps: Plan, forms: list[str], given: Columns, bounds: list[int], result: Batch) -> None:
    """Analyse the sentences within `bounds`, and append their columns to the result's."""
    start, end = bounds[0], bounds[-1]
    batch = Batch(
        forms[start:end],
        [bound - start for bound in bounds],
        {field: column[start:end] for field, column in given.items()},
    )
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
