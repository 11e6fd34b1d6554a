"""What the shipped model must do. In cases.jsonl, null is unchecked and `sentences` is a count."""

import json
import pickle
import random
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from fakes import is_tree

from khichdi import Doc, Sentence
from khichdi.formats.conllu import to_conllu

CASES = list(map(json.loads, (Path(__file__).parent / "cases.jsonl").read_text("utf-8").rstrip().split("\n")))
TEXTS = [case["text"] for case in CASES]
AWKWARD = [
    "_",
    "#",
    "| = \\",
    "a\x00b\x1b",
    "\u200b",
    "\u0301",
    "\u095bरा cafe\u0301",
    "...",
    "草 Рази",
    "a\r\nb\x85c",
]


@pytest.fixture(scope="module")
def posts():
    rng = random.Random(0)
    words = " ".join(TEXTS + AWKWARD).split(" ")
    return TEXTS + AWKWARD + [" ".join(rng.choices(words, k=rng.randint(1, 30))) for _ in range(150)]


@pytest.mark.parametrize("case", CASES, ids=range(1, len(CASES) + 1))
def test_case(nlp, case):
    doc = nlp(case["text"])
    assert all(doc.text[token.start : token.end] == token.form for token in doc.tokens)
    assert len(doc.sentences) == case.get("sentences", len(doc.sentences))
    for key, field in (("forms", "form"), ("lang", "lang"), ("norm", "norm")):
        if key in case:
            found = [
                wanted and getattr(token, field) for wanted, token in zip(case[key], doc.tokens, strict=True)
            ]
            assert found == case[key]


def test_an_answer_depends_on_neither_batch_nor_thread(nlp, posts):
    batched = list(nlp.pipe(posts))
    assert list(nlp.pipe(posts[::-1]))[::-1] == batched
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(pickle.loads(pickle.dumps(nlp)), posts)) == batched


def test_fewer_fields_give_the_same_values(nlp, posts):
    whole = list(nlp.pipe(posts))
    for field in ("lang", "norm", "upos", "head", "deprel", "lemma", "feats", "entity"):
        values = [
            [getattr(t, field) for doc in docs for t in doc.tokens]
            for docs in (whole, nlp.pipe(posts, fields=[field]))
        ]
        assert values[0] == values[1], field


def test_equivalent_unicode_gets_the_same_analysis(nlp):
    text = "\u095bरा café में आ\u0929ा"
    analyses = [
        [(t.lang, unicodedata.normalize("NFC", t.norm), *t[5:]) for t in nlp(variant).tokens]
        for variant in (text, unicodedata.normalize("NFD", text), unicodedata.normalize("NFC", text))
    ]
    assert analyses[0] == analyses[1] == analyses[2]


def test_output_passes_uds_validator(nlp, posts, tmp_path):
    docs = list(nlp.pipe([*posts, "kal milte hain " * 120]))
    assert all(is_tree(sentence.tokens) for doc in docs for sentence in doc.sentences)
    docs[0].meta = {"user": "e\u0301\n"}
    path = tmp_path / "out.conllu"
    path.write_text("".join(to_conllu(doc, number) for number, doc in enumerate(docs, 1)), "utf-8")
    validator = [Path(sys.executable).with_name("udvalidate"), "--lang", "ud", "--level", "3", path]
    done = subprocess.run(validator, capture_output=True, encoding="utf-8")
    assert done.returncode == 0 and "PASSED" in done.stdout + done.stderr, done.stderr


@pytest.mark.parametrize("text", ["kal milte hain yaar " * 2500, "ha" * 50_000], ids=["words", "token"])
def test_nothing_is_dropped_from_huge_input(nlp, text):
    doc = nlp(text)
    assert [token.form for token in doc.tokens] == text.split()
    assert all(is_tree(sentence.tokens) for sentence in doc.sentences)


def test_any_part_of_a_tree_can_be_kept(nlp, posts):
    rng = random.Random(0)
    partial = []
    for doc in nlp.pipe(posts):
        for sentence in doc.sentences:
            order = rng.sample(range(len(sentence.tokens)), len(sentence.tokens))
            tokens = list(sentence.tokens)
            for place, i in enumerate(order):
                head = rng.choice(order[:place]) + 1 if place else 0
                values = {
                    "head": head,
                    "deprel": "my:own" if head else "root",
                    "upos": "X",
                    "lang": "mixed",
                    "norm": "N",
                }
                tokens[i] = tokens[i]._replace(
                    **{k: v if rng.random() < 0.4 else None for k, v in values.items()}
                )
            partial.append(Doc(doc.text, [Sentence(tokens)]))
    for before, after in zip(partial, nlp.annotate(partial, keep=values), strict=True):
        assert is_tree(after.tokens)
        for old, new in zip(before.tokens, after.tokens, strict=True):
            assert all(b is not None and a in (None, b) for a, b in zip(old[:8], new[:8], strict=True))


def test_the_default_path_imports_no_training_code():
    script = "import khichdi, sys; khichdi.load()('kal aana'); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert not {"torch", "khichdi.training", "khichdi.papers"} & set(modules.split())
