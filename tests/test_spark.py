import os
import shutil
import sys
from pathlib import Path

import pytest
from fakes import FakeStage
from pyspark.sql import SparkSession
from shell_fakes import ScriptedPipeline

import khichdi
from khichdi.languages import TAGS
from khichdi.lexicon import Lexicon
from khichdi.spark import ROWS_AT_ONCE, annotate

pytestmark = [
    pytest.mark.skipif(not (shutil.which("java") or os.getenv("JAVA_HOME")), reason="Spark needs Java"),
    pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas:FutureWarning"),
]

TEXTS = [
    "yaar kal ka match dekha? it ws amazing",
    None,
    "",
    " ",
    "😂 घर chalo\nzomato krdo",
    "Asha Rao phir pune",
]


@pytest.fixture(scope="module")
def spark():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": False,
            "spark.ui.showConsoleProgress": False,
            "spark.executorEnv.PYTHONPATH": str(Path(__file__).parent),
        }
        with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as session:
            yield session


def check(spark, texts, nlp, **options):
    table = spark.createDataFrame(list(enumerate(texts)), "id int, text string")
    assert [row.asDict(recursive=True) for row in annotate(table, "text", **options).collect()] == [
        {"id": number, "text": text, "khichdi": None if text is None else nlp(text).to_dict()}
        for number, text in enumerate(texts)
    ]


def test_the_shipped_model_gives_the_pipelines_answers_and_passes_nulls(spark):
    check(spark, TEXTS, khichdi.load(conventions="treebank"), conventions="treebank")


def test_many_rows_keep_their_places_and_a_lexicon_reaches_the_workers(spark):
    nlp = ScriptedPipeline(lexicon=Lexicon({"zomato": "ne"}, TAGS))
    check(spark, [None] * ROWS_AT_ONCE + TEXTS + [f"kal {n}" for n in range(ROWS_AT_ONCE)], nlp, model=nlp)


def test_the_column_is_typed_and_can_be_queried(spark):
    table = annotate(
        spark.sql("select 'kal ws' as post"), "post", output="p", model=khichdi.Pipeline([FakeStage()])
    )
    tokens = table.selectExpr("inline(flatten(p.sentences.tokens))")
    assert dict(tokens.dtypes)["head"] == "int"
    assert [tuple(row) for row in tokens.select("lang", "norm").collect()] == [("hi", "कल"), ("en", "was")]


def test_mistakes_are_refused_on_the_driver(spark):
    table = spark.sql("select 1 as id, 'kal' as text")
    with pytest.raises(khichdi.InputError, match="holds int"):
        annotate(table, "id")
    with pytest.raises(khichdi.InputError, match="already a column"):
        annotate(table, "text", output="ID")
    with pytest.raises(khichdi.InputError, match="unknown script"):
        annotate(table, script="latin")
    with pytest.raises(khichdi.InputError, match="has treebank conventions"):
        annotate(table, model=ScriptedPipeline(), conventions="ud")
    with pytest.raises(khichdi.ModelError, match="not a model"):
        annotate(table, "text", model="no-such-model")


def test_the_script_reaches_the_workers(spark):
    table = annotate(spark.sql("select 'kal' as text"), model=ScriptedPipeline(), script="roman")
    assert table.first().khichdi.normalized == "roman"


def test_a_byte_that_is_not_utf8_spoils_one_character_and_the_column_stays(spark):
    table = spark.sql("select cast(unhex('6b616c20ff') as string) as text")
    row = annotate(table, model=ScriptedPipeline()).selectExpr("hex(text)", "khichdi.normalized").first()
    assert tuple(row) == ("6B616C20FF", "कल \ufffd")


def test_the_model_sees_a_row_once_and_only_if_other_filters_keep_it(spark):
    seen = spark.sparkContext.accumulator(0)

    class CountingStage(FakeStage):
        def __call__(self, batch, wanted):
            seen.add(len(batch.forms))
            super().__call__(batch, wanted)

    table = spark.range(10).selectExpr("id", "if(id % 2 = 0, 'kal', 'match') as text")
    parsed = annotate(table, model=khichdi.Pipeline([CountingStage()]))
    hindi = parsed.filter("khichdi.language = 'hi'").filter("id < 6")
    rows = hindi.selectExpr("id", "inline(flatten(khichdi.sentences.tokens))").collect()
    assert ([row.id for row in rows], seen.value) == ([0, 2, 4], 6)
