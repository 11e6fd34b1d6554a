"""Output that is a table: each record's own fields, and beside them the rows that were made from it."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from operator import attrgetter
from typing import IO, Any, NamedTuple

from khichdi.doc import Doc
from khichdi.fields import OUTPUTS, WITH_CONFIDENCE, Field
from khichdi.formats.entries import unique_names
from khichdi.formats.files import temporary_file, temporary_space
from khichdi.formats.json_values import to_json
from khichdi.formats.parquet import kind_of
from khichdi.formats.records import DEFAULT_COLUMN, InputFormat, Source

Piece = tuple[dict[str, Any], Sequence[Sequence[Any]]]

_OWN: dict[str, type] = {"form": str, "start": int, "end": int} | {
    output.name: output.type for output in OUTPUTS
}
_OF_HEAD = ("form", "lemma", "lang")
_TOKEN_COLUMNS: dict[str, type] = {
    "post": int,
    "sentence": int,
    "token": int,
    **_OWN,
    **{f"head_{name}": str for name in _OF_HEAD},
    "post_language": str,
}
_CONFIDENCE_COLUMNS: dict[str, type] = {
    f"{name}_confidence": float for name in (*WITH_CONFIDENCE, "sentence")
}
_TAKEN = _TOKEN_COLUMNS | _CONFIDENCE_COLUMNS
_own_values = attrgetter(*_OWN)
_head_values = attrgetter(*_OF_HEAD)
_confidences = attrgetter(*WITH_CONFIDENCE)
_NO_HEAD = (None,) * len(_OF_HEAD)


class PostColumn(NamedTuple):
    """A column of text that a post's row can gain, and the field that it is made from."""

    field: Field
    value: Callable[[Doc], str | None]


POST_COLUMNS = {
    "normalized": PostColumn("norm", lambda doc: doc.normalized),
    "language": PostColumn("lang", lambda doc: doc.language),
    "lemmas": PostColumn("lemma", lambda doc: " ".join([token.lemma or token.form for token in doc.tokens])),
    "entities": PostColumn("entity", lambda doc: to_json([entity._asdict() for entity in doc.entities])),
}


class Layout(NamedTuple):
    """`types` has each of the records' fields, with its field in Parquet or its values' kinds, or else None.

    It is None itself where the fields are not known until every record has been seen.
    """

    types: dict[str, Any] | None
    added: dict[str, type]
    # What pandas needs to restore its index and its own types.
    metadata: Any = None

    @property
    def names(self) -> list[str]:
        return unique_names([*(self.types or ()), *self.added])

    def rows(self, pieces: Iterable[Piece]) -> Iterator[tuple[Any, ...]]:
        columns = list(self.types or ())
        for fields, added in pieces:
            values = tuple(map(fields.get, columns))
            for row in added:
                yield (*values, *row)


def layout_of(sources: Sequence[Source], added: dict[str, type]) -> Layout:
    """With no sources, the posts were typed."""
    filled = [source for source in sources if source.columns != []]
    if not filled:
        return Layout({DEFAULT_COLUMN: {"str"}}, added)
    columns, schema = filled[0].columns, filled[0].schema
    if columns is None or any(source.columns != columns for source in filled):
        return Layout(None, added)
    if schema is not None and all(source.schema == schema for source in filled):
        return Layout(dict(zip(columns, schema, strict=True)), added, schema.metadata)
    is_typed = any(source.format in (InputFormat.xlsx, InputFormat.parquet) for source in filled)
    return Layout({name: None if is_typed else {"str"} for name in columns}, added)


def token_layout(sources: Sequence[Source], *, confidence: bool) -> Layout:
    types = layout_of(sources, {}).types
    if types is not None and not any(source.inner for source in sources):
        text_columns = {source.column for source in sources} or {DEFAULT_COLUMN}
        types = {name: kind for name, kind in types.items() if name not in text_columns}
    return Layout(types and beside_tokens(types), token_columns(confidence=confidence))


def token_columns(*, confidence: bool) -> dict[str, type]:
    return _TAKEN if confidence else _TOKEN_COLUMNS


def beside_tokens(fields: dict[str, Any]) -> dict[str, Any]:
    """A record's fields, of which one such as a tweet's `lang` must give way to the token's."""
    if _TAKEN.keys().isdisjoint(fields):
        return fields
    kept = [name for name in fields if name not in _TAKEN]
    moved = [name for name in fields if name in _TAKEN]
    new_names = unique_names([*kept, *(f"post_{name}" for name in moved)])
    renamed = dict(zip([*kept, *moved], new_names, strict=True))
    return {renamed[name]: value for name, value in fields.items()}


def token_rows(number: int, doc: Doc, *, confidence: bool) -> list[tuple[Any, ...]]:
    rows = []
    language = doc.language
    for sentence_number, sentence in enumerate(doc.sentences, 1):
        tokens = sentence.tokens
        for token_number, token in enumerate(tokens, 1):
            head = _head_values(tokens[token.head - 1]) if token.head else _NO_HEAD
            row = (number, sentence_number, token_number, *_own_values(token), *head, language)
            rows.append((*row, *_confidences(token.confidence), sentence.confidence) if confidence else row)
    return rows


@contextmanager
def completed(
    layout: Layout, pieces: Iterable[Piece], *, typed: bool
) -> Iterator[tuple[Layout, Iterable[Piece]]]:
    """A layout that has every column, and if `typed` every type. To learn them, the pieces wait on disk."""
    if layout.types is not None and not (typed and any(kind is None for kind in layout.types.values())):
        yield layout, pieces
        return
    kinds: dict[str, set[str]] = {name: set() for name in layout.types or ()}
    count = 0
    with temporary_file() as spool:
        with temporary_space():
            for piece in pieces:
                for name, value in piece[0].items():
                    seen = kinds.setdefault(name, set())
                    if value is not None:
                        seen.add(kind_of(value))
                pickle.dump(piece, spool)
                count += 1
            spool.seek(0)
        yield Layout(kinds, layout.added), _loaded(spool, count)


def _loaded(spool: IO[bytes], count: int) -> Iterator[Piece]:
    return (pickle.load(spool) for _ in range(count))
