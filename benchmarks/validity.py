"""How valid a model's UD is, what the rules cost, and how right its lemmas and features are.

python benchmarks/validity.py POSTS_FOLDER DATA_FOLDER [--model fast] [--posts 3000]
"""

import argparse
import time
import timeit
from collections import Counter
from collections.abc import Iterator
from io import StringIO
from pathlib import Path
from random import Random
from unittest.mock import patch

from harness import read_posts
from udtools import Validator
from udtools.incident import Error

import khichdi
from khichdi.doc import Doc, Token
from khichdi.formats.conllu import to_conllu
from khichdi.grammar.decoder import obey_rules
from khichdi.grammar.lemmas import Lemmatizer
from khichdi.grammar.paradigms import spelling_key
from khichdi.metrics.scores import score
from khichdi.storage.folder import ModelFolder
from khichdi.text.scripts import has_devanagari
from khichdi.training.data.morphology import convert_morphology
from khichdi.training.data.noise import romanise
from khichdi.training.data.sources import Sources
from khichdi.training.data.treebanks import Tree, doc_of, read_treebank

COMMONEST = 8


def validity(docs: list[Doc], lang: str, level: int) -> Iterator[str]:
    validator = Validator(lang=lang, level=level, output=None)
    sentences = "".join(to_conllu(doc, number) for number, doc in enumerate(docs, 1)).split("\n\n")[:-1]
    passed, counts, examples = 0, Counter[str](), {}
    for sentence in sentences:
        state = validator.validate_end(validator.validate_file_handle(StringIO(sentence + "\n\n")))
        errors = {error.testid: error for error in state.error_tracker if isinstance(error, Error)}
        passed += not errors
        counts.update(errors.keys())
        examples = errors | examples
    share = passed / len(sentences)
    yield f"--lang {lang} --level {level}: {passed:,} of {len(sentences):,} sentences pass ({share:.2%})"
    for name, count in counts.most_common(COMMONEST):
        yield f"  {count:6,} {name}, as in {examples[name].sentid}: {examples[name].message}"


def time_of_rules(nlp: khichdi.Pipeline, posts: list[str]) -> tuple[list[Doc], str]:
    seconds = []

    def timed(*arguments: object) -> None:
        start = time.process_time()
        obey_rules(*arguments)
        seconds.append(time.process_time() - start)

    with patch("khichdi.stages.syntax.obey_rules", timed):
        start = time.process_time()
        docs = list(nlp.pipe(posts))
        total = time.process_time() - start
    microseconds = 1e6 / sum(len(doc.tokens) for doc in docs)
    return docs, f"the rules take {sum(seconds) * microseconds:.2f} of {total * microseconds:.1f} µs a token"


def cost_of_rules(ruled: khichdi.Pipeline, free: khichdi.Pipeline, sources: Sources) -> str:
    """The gold trees, and those decoded with no rules, are relabelled to the same conventions."""
    gold = list(map(doc_of, read_treebank(sources, "hiencs", "dev")))
    with_rules, without = (score(gold, nlp.annotate(gold), conventions="ud")["las"] for nlp in (ruled, free))
    return f"HIENCS dev LAS: {with_rules:.2f} with the rules, {without:.2f} without"


def morphology(nlp: khichdi.Pipeline, lemmatizer: Lemmatizer, sources: Sources) -> Iterator[str]:
    ewt, hdtb = (
        [convert_morphology(tree, role) for tree in read_treebank(sources, role, "dev")]
        for role in ("ewt", "hdtb")
    )
    for name, trees in {"EWT dev": ewt, "HDTB dev": hdtb}.items():
        tokens = [token for tree in trees for token in tree if token.lemma]
        ours = [lemmatizer.lemma(token.form, token.upos, token.lang, token.feats)[0] for token in tokens]
        pairs = [(token.lemma, lemma) for token, lemma in zip(tokens, ours, strict=True)]
        yield f"{name}, gold tags: {_lemma_scores(pairs)}"
    random = Random(0)
    romanised = [[_romanised(token, random) for token in tree] for tree in hdtb]
    for name, trees in {"EWT dev": ewt, "HDTB dev": hdtb, "HDTB dev, romanised by rule": romanised}.items():
        yield f"{name}: {_morphology_scores(nlp, trees)}"


def _romanised(token: Token, random: Random) -> Token:
    spelling = romanise(token.form, random) if has_devanagari(token.form) else ""
    return token._replace(form=spelling or token.form)


def _morphology_scores(nlp: khichdi.Pipeline, trees: list[Tree]) -> str:
    docs = nlp.annotate(map(doc_of, trees))
    pairs = [
        pair for tree, doc in zip(trees, docs, strict=True) for pair in zip(tree, doc.tokens, strict=True)
    ]
    # A name's norm is its form, so a romanised name may be its own lemma.
    lemmas = [
        (
            gold.form if gold.upos == "PROPN" and ours.lemma == gold.form != gold.norm else gold.lemma,
            ours.lemma,
        )
        for gold, ours in pairs
        if gold.lemma
    ]
    feats = sum(gold.feats == ours.feats for gold, ours in pairs) / len(pairs)
    return f"{_lemma_scores(lemmas)}; all features {feats:.2%}"


def _lemma_scores(pairs: list[tuple[str, str]]) -> str:
    exact = sum(gold == ours for gold, ours in pairs) / len(pairs)
    alike = sum(spelling_key(gold) == spelling_key(ours) for gold, ours in pairs) / len(pairs)
    return f"lemmas {alike:.2%} in any spelling, {exact:.2%} exact"


def time_of_lemmas(lemmatizer: Lemmatizer, docs: list[Doc]) -> str:
    rows = [(token.norm, token.upos, token.lang, token.feats) for doc in docs[:2000] for token in doc.tokens]
    columns = list(zip(*rows, strict=True))
    seconds = timeit.repeat(lambda: lemmatizer(*columns), timer=time.process_time, number=1)
    cold, warm = (1e6 * taken / len(rows) for taken in (seconds[0], min(seconds)))
    return f"lemmas take {cold:.2f} µs a token on cold caches, and {warm:.2f} on warm ones"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts_folder", type=Path, help="text files with a post a line")
    parser.add_argument("data_folder", type=Path, help="the training data, for its dev splits")
    parser.add_argument("--model", default="fast")
    parser.add_argument("--posts", type=int, help="how many posts to sample (default: all)")
    options = parser.parse_args()

    nlp, sources = khichdi.load(options.model, conventions="ud"), Sources.open(options.data_folder)
    docs, timing = time_of_rules(nlp, read_posts(options.posts_folder)[: options.posts])
    print(timing)
    print(cost_of_rules(nlp, khichdi.load(options.model, conventions="treebank"), sources))
    print(*validity(docs, "ud", 3), sep="\n")
    if "lemma" in nlp.provides:
        print(*validity(docs, "qhe", 5), sep="\n")
        lemmatizer = Lemmatizer.open(ModelFolder.open(options.model))
        print(time_of_lemmas(lemmatizer, docs))
        print(*morphology(nlp, lemmatizer, sources), sep="\n")


if __name__ == "__main__":
    main()
