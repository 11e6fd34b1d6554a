"""What is timed inside a fresh process. A timer loads its system, untimed, and returns seconds."""

import os
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

from harness import SHORT_POST

ENCODER = "FacebookAI/xlm-roberta-large"
# The whole pipeline: tagger, parser, lemmatiser and entities.
# spaCy imports every installed plug-in. Ours is stubbed out, so that the peer is not charged for it.
LOAD_SPACY = """
import sys, types
sys.modules["khichdi.spacy"] = types.SimpleNamespace(make_component=None, __name__="khichdi.spacy")
import spacy
nlp = spacy.load("en_core_web_sm")
"""


def _load_spacy() -> Any:
    names: dict[str, Any] = {}
    exec(LOAD_SPACY, names)
    return names["nlp"]


def _load_khichdi(model: str) -> Any:
    import khichdi

    return khichdi.load(model)


def _read_spacy(docs: Iterable[Any]) -> None:
    for doc in docs:
        for t in doc:
            _ = t.text, t.idx, t.norm_, t.lemma_, t.pos_, t.morph, t.head.i, t.dep_, t.ent_type_
        _ = doc.ents


def _read_khichdi(docs: Iterable[Any]) -> None:
    for doc in docs:
        for sentence in doc.sentences:
            for t in sentence.tokens:
                _ = t.form, t.start, t.lang, t.norm, t.lemma, t.upos, t.feats, t.head, t.deprel, t.entity
        _ = doc.entities


def _seconds(run: Callable[[list[str]], object], posts: list[str]) -> float:
    run([SHORT_POST])  # finishes any loading that was put off
    start = time.process_time()
    run(posts)
    return time.process_time() - start


def _median_seconds(run: Callable[[str], object], posts: list[str]) -> float:
    """The first half of the posts warms the system up, and the second half is new to it."""
    times = []
    for post in posts:
        start = time.perf_counter()
        run(post)
        times.append(time.perf_counter() - start)
    return statistics.median(times[len(times) // 2 :])


def khichdi_pipe(posts: list[str], model: str) -> float:
    nlp = _load_khichdi(model)
    return _seconds(lambda texts: _read_khichdi(nlp.pipe(texts)), posts)


def spacy_pipe(posts: list[str], batch_size: int) -> float:
    nlp = _load_spacy()
    return _seconds(lambda texts: _read_spacy(nlp.pipe(texts, batch_size=batch_size)), posts)


def component_pipe(posts: list[str], model: str) -> float:
    import spacy

    nlp = spacy.blank("xx")
    nlp.add_pipe("khichdi", config={"model": model})
    return _seconds(lambda texts: _read_spacy(nlp.pipe(texts)), posts)


def khichdi_single(posts: list[str], model: str) -> float:
    nlp = _load_khichdi(model)
    return _median_seconds(lambda post: _read_khichdi([nlp(post)]), posts)


def spacy_single(posts: list[str]) -> float:
    nlp = _load_spacy()
    return _median_seconds(lambda post: _read_spacy([nlp(post)]), posts)


def model_megabytes(model: str) -> float:
    from khichdi.storage.folder import ModelFolder

    return sum(path.stat().st_size for path in ModelFolder.open(model).path.rglob("*")) / 1e6


def plain_encoder(posts: list[str], batch_size: int) -> float:
    """The encoder alone in fp32, on posts sorted by length so that it spends little on padding."""
    import torch
    from transformers import AutoModel, AutoTokenizer, logging

    logging.set_verbosity_error()
    tokenizer = AutoTokenizer.from_pretrained(ENCODER)
    encoder = AutoModel.from_pretrained(ENCODER, dtype=torch.float32).eval()

    @torch.inference_mode()
    def run(texts: list[str]) -> None:
        texts = sorted(texts, key=lambda text: len(tokenizer.tokenize(text)))
        for start in range(0, len(texts), batch_size):
            batch = texts[start : start + batch_size]
            encoder(**tokenizer(batch, padding=True, truncation=True, return_tensors="pt"))

    return _seconds(run, posts)


def spark_annotate(posts: list[str], model: str) -> float:
    """Wall time on one local worker, with Spark reading every token of the result."""
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    from pyspark.sql import SparkSession

    from khichdi.spark import annotate

    settings = {"spark.driver.host": "127.0.0.1", "spark.ui.enabled": False, "spark.log.level": "ERROR"}
    settings["spark.ui.showConsoleProgress"] = False
    with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as spark:

        def run(texts: list[str]) -> float:
            table = spark.createDataFrame([(text,) for text in texts], "text string").cache()
            table.count()
            start = time.perf_counter()
            annotate(table, "text", model=model).selectExpr("max(hash(khichdi))").collect()
            return time.perf_counter() - start

        run([SHORT_POST] * 100)
        return run(posts)
