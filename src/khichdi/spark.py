"""Analyse a column of a Spark DataFrame: `khichdi.spark.annotate(df, "text")`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

from khichdi.doc import Confidence, Doc, Token
from khichdi.errors import InputError
from khichdi.fields import OUTPUTS
from khichdi.pipeline import Pipeline, load

try:
    import pyarrow as pa  # type: ignore[import-untyped]
    from pyspark.sql import Column, DataFrame
    from pyspark.sql.functions import arrow_udf  # type: ignore[attr-defined]
    from pyspark.sql.pandas.types import from_arrow_type
    from pyspark.sql.types import NullType, StringType
except ImportError as error:
    raise ImportError(f'{error}: in Khichdi\'s folder, run pip install ".[spark]"') from error

_CONFIDENCE = pa.struct([(name, pa.float64()) for name in Confidence._fields])
_ARROW_TYPES = {str: pa.string(), int: pa.int32()}
_TOKEN_TYPES = {"form": pa.string(), "start": pa.int32(), "end": pa.int32(), "confidence": _CONFIDENCE}
_TOKEN_TYPES |= {output.name: _ARROW_TYPES[output.type] for output in OUTPUTS}
_TOKEN = pa.struct([(name, _TOKEN_TYPES[name]) for name in Token._fields])
_SENTENCE = pa.struct([("tokens", pa.list_(_TOKEN))])
_DOC = pa.struct([("text", pa.string()), ("normalized", pa.string()), ("sentences", pa.list_(_SENTENCE))])

# Spark's batches have 10,000 rows, whose Python objects need not all exist at once.
ROWS_AT_ONCE = 1000


def annotate(
    df: DataFrame,
    column: str | Column = "text",
    *,
    output: str = "khichdi",
    model: str | Path | Pipeline = "fast",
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
    nlp = model if isinstance(model, Pipeline) else load(model)

    def analyse(batches: Iterator[pa.Array]) -> Iterator[pa.Array]:
        for batch in batches:
            for start in range(0, len(batch), ROWS_AT_ONCE):
                rows = batch.slice(start, ROWS_AT_ONCE)
                docs = nlp.pipe(text or "" for text in rows.to_pylist())
                yield _to_arrow(list(docs), rows.is_null())

    return df.withColumn(output, arrow_udf(analyse, from_arrow_type(_DOC))(texts.cast("string")))


def _to_arrow(docs: list[Doc], null: pa.Array) -> pa.Array:
    sentences = [sentence.tokens for doc in docs for sentence in doc.sentences]
    tokens = pa.array([token for sentence in sentences for token in sentence], _TOKEN)
    nested = pa.StructArray.from_arrays([_lists(tokens, sentences)], fields=_SENTENCE)
    columns = [
        pa.array([doc.text for doc in docs], pa.string()),
        pa.array([doc.normalized for doc in docs], pa.string()),
        _lists(nested, (doc.sentences for doc in docs)),
    ]
    return pa.StructArray.from_arrays(columns, fields=_DOC, mask=null)


def _lists(values: pa.Array, groups: Iterable[Sequence[Any]]) -> pa.Array:
    return pa.ListArray.from_arrays(pa.array(accumulate(map(len, groups), initial=0), pa.int32()), values)
