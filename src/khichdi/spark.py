"""Analyse a column of a Spark DataFrame: `khichdi.spark.annotate(df, "text")`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice
from pathlib import Path
from typing import Any, get_type_hints

from khichdi.doc import Confidence, Doc, Entity, Token
from khichdi.errors import InputError
from khichdi.fields import OUTPUTS, Conventions, Script
from khichdi.pipeline import Pipeline, load

try:
    import pyarrow as pa  # type: ignore[import-untyped]
    from pyspark.sql import Column, DataFrame
    from pyspark.sql import functions as sql
    from pyspark.sql.pandas.types import from_arrow_type
    from pyspark.sql.types import NullType, StringType
except ImportError as error:
    raise ImportError(f'{error}: in Khichdi\'s folder, run pip install ".[spark]"') from error

_ARROW_TYPES = {str: pa.string(), int: pa.int32()}
_CONFIDENCE = pa.struct([(name, pa.float64()) for name in Confidence._fields])
_TOKEN_TYPES = {"form": pa.string(), "start": pa.int32(), "end": pa.int32(), "confidence": _CONFIDENCE}
_TOKEN_TYPES |= {output.name: _ARROW_TYPES[output.type] for output in OUTPUTS}
_TOKEN = pa.struct([(name, _TOKEN_TYPES[name]) for name in Token._fields])
_ENTITY = pa.struct([(name, _ARROW_TYPES[kind]) for name, kind in get_type_hints(Entity).items()])
_SENTENCE = pa.struct([("tokens", pa.list_(_TOKEN)), ("confidence", pa.float64())])
_STRINGS = ("text", "normalized", "language")
_DOC = pa.struct(
    [
        *((name, pa.string()) for name in _STRINGS),
        ("entities", pa.list_(_ENTITY)),
        ("sentences", pa.list_(_SENTENCE)),
    ]
)

# Spark's batches have 10,000 rows. Docs that live only briefly cost the garbage collector far less.
ROWS_AT_ONCE = 100


def annotate(
    df: DataFrame,
    column: str | Column = "text",
    *,
    output: str = "khichdi",
    model: str | Path | Pipeline = "fast",
    script: Script = "mixed",
    conventions: Conventions | None = None,
) -> DataFrame:
    """Add `output`, a struct in the JSON Lines schema, which is null where the text is.

    `model` may be a loaded pipeline, with its lexicon. Every worker needs Khichdi installed, and a model
    folder at the path that it has on the driver.
    """
    texts = df[column] if isinstance(column, str) else column
    kind = df.select(texts).schema[0].dataType
    if not isinstance(kind, StringType | NullType):
        raise InputError(f"column {column} holds {kind.simpleString()}, not text; cast it to string")
    if output.lower() in map(str.lower, df.columns):
        raise InputError(f"there is already a column {output!r}; name another with output=")
    # A pipeline travels as its model's name, and each worker process loads the weights once.
    nlp = model if isinstance(model, Pipeline) else load(model, conventions=conventions)
    if conventions not in (None, nlp.conventions):
        raise InputError(f"this pipeline has {nlp.conventions} conventions; give conventions= to load")
    nlp.pipe((), script=script)  # refuses a wrong script here, and not in every task

    def analyse(batches: Iterator[pa.Array]) -> Iterator[pa.Array]:
        return _analyse(nlp, batches, script)

    udf = sql.arrow_udf(analyse, from_arrow_type(_DOC))  # type: ignore[attr-defined]
    analysis = udf(sql.make_valid_utf8(texts.cast("string")))
    # Spark copies a plain column's expression into each filter on it, and so would run the model twice.
    # A generator's is never copied and, unlike a nondeterministic one, lets other filters pass below it.
    return df.withColumn(output, sql.explode(sql.array(analysis)))


def _analyse(nlp: Pipeline, batches: Iterable[pa.Array], script: Script) -> Iterator[pa.Array]:
    for batch in batches:
        docs = nlp.pipe(batch.to_pylist(), script=script)
        for start in range(0, len(batch), ROWS_AT_ONCE):
            null = batch.slice(start, ROWS_AT_ONCE).is_null()
            yield _to_arrow(list(islice(docs, ROWS_AT_ONCE)), null)


def _to_arrow(docs: list[Doc], null: pa.Array) -> pa.Array:
    sentences = [sentence for doc in docs for sentence in doc.sentences]
    tokens = pa.array([token for sentence in sentences for token in sentence.tokens], _TOKEN)
    sentence_columns = [
        _lists(tokens, (sentence.tokens for sentence in sentences)),
        pa.array([sentence.confidence for sentence in sentences], pa.float64()),
    ]
    columns = [
        *(pa.array([getattr(doc, name) for doc in docs], pa.string()) for name in _STRINGS),
        pa.array([doc.entities for doc in docs], pa.list_(_ENTITY)),
        _lists(pa.StructArray.from_arrays(sentence_columns, fields=_SENTENCE), (d.sentences for d in docs)),
    ]
    return pa.StructArray.from_arrays(columns, fields=_DOC, mask=null)


def _lists(values: pa.Array, groups: Iterable[Sequence[Any]]) -> pa.Array:
    return pa.ListArray.from_arrays(pa.array(accumulate(map(len, groups), initial=0), pa.int32()), values)
