"""The forms that an answer takes. Each is written in pieces, between which other threads run."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any, NamedTuple

from pydantic_core import PydanticSerializationError, to_json

from khichdi.doc import Doc, Sentence
from khichdi.formats import html
from khichdi.formats.conllu import to_conllu
from khichdi.formats.writers import json_line
from khichdi.web.batcher import Render
from khichdi.web.page import analysis

# The dictionaries of a long text would take ten times the memory of its Doc, so few are made at a time.
LONG_TEXT = 10_000
TOKENS_AT_ONCE = 1000


class Answer(NamedTuple):
    media_type: str
    render: Render


def _json_docs(docs: Iterable[Doc]) -> Iterator[bytes]:
    yield b'{"docs":['
    for index, doc in enumerate(docs):
        yield b"," if index else b""
        if len(doc.text) < LONG_TEXT:
            yield _json(doc.to_dict())
        else:
            yield from _long_doc(doc)
    yield b"]}"


def _long_doc(doc: Doc) -> Iterator[bytes]:
    """The JSON of `doc.to_dict()`."""
    head = {
        "text": doc.text,
        "normalized": doc.normalized,
        "language": doc.language,
        "entities": [entity._asdict() for entity in doc.entities],
    }
    yield _json(head).removesuffix(b"}") + b',"sentences":['
    for index, sentence in enumerate(doc.sentences):
        yield b',{"tokens":[' if index else b'{"tokens":['
        for start in range(0, len(sentence.tokens), TOKENS_AT_ONCE):
            part = Doc("", [Sentence(sentence.tokens[start : start + TOKENS_AT_ONCE])])
            tokens = _json(part.to_dict()["sentences"][0]["tokens"])
            yield (b"," if start else b"") + tokens[1:-1]
        yield b'],"confidence":' + _json(sentence.confidence) + b"}"
    yield b"]}"


def _json(value: Any) -> bytes:
    """Pydantic writes bytes directly, in half the time and far less memory, but not half a surrogate pair."""
    try:
        return to_json(value)
    except PydanticSerializationError:
        return _utf8(json_line(value).rstrip())


def _utf8(text: str) -> bytes:
    """Half of a surrogate pair goes out as the JSON escape that it came in as."""
    return text.encode(errors="backslashreplace")


def _picture(docs: Iterable[Doc]) -> Iterator[bytes]:
    yield _utf8(html.picture(*(sentence for doc in docs for sentence in doc.sentences)))


JSON = Answer("application/json", _json_docs)
CONLLU = Answer("text/x-conllu", lambda docs: map(_utf8, map(to_conllu, docs, count(1))))
PREVIEW = Answer("text/html", lambda docs: map(_utf8, map(analysis, docs)))
PICTURE = Answer("image/svg+xml", _picture)
