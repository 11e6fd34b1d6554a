"""Write an analysis into a spaCy Doc, as one array: spaCy's tokens are slow to make one by one."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise, repeat
from typing import Any

import numpy as np
from spacy.parts_of_speech import IDS as POS_IDS  # type: ignore[import-not-found]
from spacy.tokens import Doc as SpacyDoc
from spacy.tokens import Token as SpacyToken

from khichdi.doc import Confidence, Doc, Token
from khichdi.fields import OUTPUTS, OUTSIDE

# An output that spaCy has no attribute for is an extension, as `token._.lang` is.
_NATIVE = ("norm", "upos", "head", "deprel", "lemma", "feats", "entity")
_TOKEN_EXTENSIONS = (*(output.name for output in OUTPUTS if output.name not in _NATIVE), "confidence")
_DOC_EXTENSIONS = ("normalized", "language")
# spaCy's codes for ENT_IOB.
_INSIDE, _OUTSIDE, _BEGINS = 1, 2, 3
_WRAP = 2**64  # spaCy's arrays are unsigned

# For each of spaCy's attributes, a value for each token.
Columns = dict[str, list[int]]


def register_extensions() -> None:
    if not SpacyToken.has_extension("confidence"):
        SpacyToken.set_extension("confidence", getter=_get_confidence, setter=_set_confidence)
    for owner, names in ((SpacyToken, (*_TOKEN_EXTENSIONS, "start_confidence")), (SpacyDoc, _DOC_EXTENSIONS)):
        for name in names:
            if not owner.has_extension(name):
                owner.set_extension(name, default=None)


def _get_confidence(token: SpacyToken) -> Confidence | None:
    """A Doc that has been saved, or sent between processes, has plain tuples."""
    stored = _user_data(token.doc).get(("._.", "confidence", token.idx, None))
    return None if stored is None else Confidence(*stored)


def _set_confidence(token: SpacyToken, confidence: Confidence | None) -> None:
    _user_data(token.doc)["._.", "confidence", token.idx, None] = confidence


def _user_data(doc: SpacyDoc) -> dict[Any, Any]:
    """Where spaCy keeps extensions. Going through `token._` would cost about as much as the parsing."""
    return doc.user_data


def write(analysis: Doc, places: Sequence[int], doc: SpacyDoc) -> None:
    """`places` says which of spaCy's tokens is each of ours. What the model does not give is left alone."""
    extensions = _user_data(doc)
    for name in _DOC_EXTENSIONS:
        extensions["._.", name, None, None] = getattr(analysis, name)
    tokens = analysis.tokens
    if not tokens:
        _write_blank(doc)
        return
    values = dict(zip(Token._fields, zip(*tokens, strict=True), strict=True))
    for name in _TOKEN_EXTENSIONS:
        keys = zip(repeat("._."), repeat(name), values["start"], repeat(None))
        extensions.update(zip(keys, values[name], strict=False))
    for sentence in analysis.sentences:
        if sentence.confidence is not None:
            extensions["._.", "start_confidence", sentence.tokens[0].start, None] = sentence.confidence

    columns = _word_columns(values, doc) | _tree_columns(analysis, places, doc)
    if len(places) < len(doc):
        columns = _with_white_space(columns, places, doc)
    own_entities = doc.ents if "ENT_IOB" in columns and doc.has_annotation("ENT_IOB") else ()
    if own_entities:
        _give_way(columns, ((entity.start, entity.end) for entity in own_entities))
    _set(doc, columns)
    if own_entities:
        doc.set_ents(list(own_entities), default="unmodified")


def _set(doc: SpacyDoc, columns: Columns) -> None:
    rows: Any = np.array(list(columns.values()), np.uint64).T.copy()
    doc.from_array(list(columns), rows)


def _word_columns(values: dict[str, tuple[Any, ...]], doc: SpacyDoc) -> Columns:
    add = doc.vocab.strings.add
    columns: Columns = {}

    def fill(attribute: str, field: str, code: Callable[[str], int]) -> None:
        if None not in values[field]:
            columns[attribute] = list(map(code, values[field]))

    fill("NORM", "norm", add)
    fill("TAG", "upos", add)
    fill("POS", "upos", lambda upos: POS_IDS.get(upos, 0))
    fill("LEMMA", "lemma", add)
    fill("MORPH", "feats", doc.vocab.morphology.add)
    if None not in values["entity"]:
        columns["ENT_IOB"], columns["ENT_TYPE"] = _entity_columns(values["entity"], add)
    return columns


def _entity_columns(tags: Sequence[str], add: Callable[[str], int]) -> tuple[list[int], list[int]]:
    positions, types = [_OUTSIDE] * len(tags), [0] * len(tags)
    for i, tag in enumerate(tags):
        if tag != OUTSIDE:
            position, _, label = tag.partition("-")
            types[i] = add(label)
            positions[i] = _INSIDE if position == "I" and i and types[i - 1] == types[i] else _BEGINS
    return positions, types


def _tree_columns(analysis: Doc, places: Sequence[int], doc: SpacyDoc) -> Columns:
    """spaCy reads the sentences from the heads, so they are marked only where there is no parser."""
    if analysis.sentences[0].tokens[0].head is None:
        starts = [i == 0 for sentence in analysis.sentences for i in range(len(sentence.tokens))]
        return {"SENT_START": [1 if start else -1 % _WRAP for start in starts]}
    add = doc.vocab.strings.add
    heads: list[int] = []
    relations: list[int] = []
    for sentence in analysis.sentences:
        tokens = sentence.tokens
        own = places[len(heads) : len(heads) + len(tokens)]
        heads += [(own[t.head - 1] - at) % _WRAP if t.head else 0 for t, at in zip(tokens, own, strict=True)]
        relations += [add((token.deprel or "") if token.head else "ROOT") for token in tokens]
    return {"HEAD": heads, "DEP": relations}


def _white_space(doc: SpacyDoc) -> dict[str, int]:
    """As in spaCy's own models, it hangs from the token before it."""
    add = doc.vocab.strings.add
    tags = {"POS": POS_IDS["SPACE"], "TAG": add("_SP"), "MORPH": doc.vocab.morphology.add("")}
    return tags | {"DEP": add("dep"), "HEAD": -1 % _WRAP, "SENT_START": -1 % _WRAP, "ENT_IOB": _OUTSIDE}


def _with_white_space(words: Columns, places: Sequence[int], doc: SpacyDoc) -> Columns:
    blank = _white_space(doc)
    columns = {attribute: [blank.get(attribute, 0)] * len(doc) for attribute in words}
    if "LEMMA" in columns:
        columns["LEMMA"] = doc.to_array("ORTH").tolist()
    for attribute, column in columns.items():
        for place, value in zip(places, words[attribute], strict=True):
            column[place] = value
    if first := places[0]:  # what comes before the first word joins its sentence
        if "HEAD" in columns:
            columns["HEAD"][0] = first
        else:
            columns["SENT_START"][0], columns["SENT_START"][first] = 1, blank["SENT_START"]
    if positions := columns.get("ENT_IOB"):
        for before, place in pairwise(places):
            if positions[place] == _INSIDE:
                for between in range(before + 1, place):
                    positions[between], columns["ENT_TYPE"][between] = _INSIDE, columns["ENT_TYPE"][place]
    return columns


def _write_blank(doc: SpacyDoc) -> None:
    """A Doc of white space alone is one sentence."""
    if len(doc):
        columns = {
            name: [value] * len(doc) for name, value in _white_space(doc).items() if name != "SENT_START"
        }
        columns["HEAD"][0] = 0
        _set(doc, columns)


def _give_way(columns: Columns, spans: Iterable[tuple[int, int]]) -> None:
    """Drop each entity of ours that overlaps one of these spans, which the Doc already had."""
    positions, types = columns["ENT_IOB"], columns["ENT_TYPE"]
    for start, end in spans:
        while positions[start] == _INSIDE:
            start -= 1
        while end < len(positions) and positions[end] == _INSIDE:
            end += 1
        positions[start:end] = [_OUTSIDE] * (end - start)
        types[start:end] = [0] * (end - start)
