"""Scores of the two scripts and of search: `python -m khichdi.training.scripts.scores DATA`."""

import argparse
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import accumulate, pairwise
from pathlib import Path
from statistics import fmean

import regex

from khichdi.doc import Doc, Sentence, Token
from khichdi.fields import Script
from khichdi.languages import HINDI, NAME, OTHER, PAIR
from khichdi.normalize.variants import fold
from khichdi.pipeline import Pipeline, load
from khichdi.search import Search
from khichdi.text.scripts import has_devanagari
from khichdi.training.data.posts import Post, posts_of
from khichdi.training.data.sources import Sources

_NOT_A_WORD = regex.compile(r"[^\p{L}\p{M}\p{N}]")
_CONTENT_TAGS = ("NOUN", "VERB", "ADJ", "ADV")
TARGETS = {
    "words to Roman": 81,
    "Hindi to Roman as typed, gold norms": 62,
    "Hindi to Roman and back": 97.5,
    "sentences to Devanagari": 93,
    "names to Devanagari": 85,
    "search, standard spelling": 95,
    "search, every spelling": 95,
}


def score_scripts(nlp: Pipeline, sources: Sources) -> dict[str, float]:
    """Percentages, which docs/scripts.md and docs/search.md define. One with no data is left out."""
    real = [source for source in sources.of("posts", "dev") if source.register == "tweets"]
    posts = [post for source in real for post in posts_of(source)]
    in_roman = _written_from_labels(nlp, posts, "roman")
    typed = [[token.form for token in post.tokens] for post in posts]
    outcomes = {
        "words to Roman": _first_answers(nlp, sources),
        "Hindi to Roman as typed, gold norms": _as_typed(posts, in_roman),
        "Hindi to Roman and back": _read_back(posts, _written(nlp, in_roman, "mixed")),
        "sentences to Devanagari": _sentence_words(nlp, sources),
        "names to Devanagari": _names(posts, _written(nlp, typed, "devanagari")),
        "names to Devanagari, gold tags": _names(posts, _written_from_labels(nlp, posts, "devanagari")),
        **_search_outcomes(nlp, posts),
    }
    listed = {name: list(values) for name, values in outcomes.items()}
    return {name: round(100 * fmean(values), 2) for name, values in listed.items() if values}


def _same(gold: str, written: str) -> bool:
    return fold(_NOT_A_WORD.sub(" ", gold)) == fold(_NOT_A_WORD.sub(" ", written))


def _written(nlp: Pipeline, texts: Sequence[Sequence[str]], script: Script) -> list[list[str]]:
    """What becomes of each word of each text, which is parsed raw."""
    results = []
    for words, doc in zip(texts, nlp.pipe(map(" ".join, texts), fields=["norm"], script=script), strict=True):
        starts, tokens = [0, *accumulate(len(word) + 1 for word in words)], doc.tokens
        spans = pairwise(starts)
        results.append([" ".join(t.norm or "" for t in tokens if a <= t.start < b) for a, b in spans])
    return results


def _written_from_labels(nlp: Pipeline, posts: Sequence[Post], script: Script) -> list[list[str]]:
    """What becomes of each token, given its gold tag and norm."""
    docs = map(_gold_doc, posts)
    written = nlp.annotate(docs, fields=["norm"], keep=["lang", "norm"], script=script)
    return [[token.norm or "" for token in doc.tokens] for doc in written]


def _gold_doc(post: Post) -> Doc:
    sentences = [
        [t if t.lang else t._replace(lang=OTHER, norm=t.form) for t in each] for each in post.sentences
    ]
    return Doc("", list(map(Sentence, sentences)))


def _as_typed(posts: Sequence[Post], written: Sequence[Sequence[str]]) -> Iterator[bool]:
    return (token.form.lower() == word.lower() for token, word in _hindi_words(posts, written))


def _read_back(posts: Sequence[Post], written: Sequence[Sequence[str]]) -> Iterator[bool]:
    return (_same(token.norm or "", word) for token, word in _hindi_words(posts, written))


def _hindi_words(posts: Sequence[Post], written: Sequence[Sequence[str]]) -> Iterator[tuple[Token, str]]:
    for post, words in zip(posts, written, strict=True):
        for token, word in zip(post.tokens, words, strict=True):
            if token.lang == HINDI.tag and token.form.isascii():
                yield token, word


def _first_answers(nlp: Pipeline, sources: Sources) -> Iterator[bool]:
    typed = defaultdict(set)
    for roman, word, *_ in sources.rows("word-pairs", "dev"):
        typed[word].add(roman)
    for spellings, found in zip(typed.values(), nlp.transliterate_many(typed, 1), strict=True):
        yield bool(found) and found[0].form.lower() in spellings


def _sentence_words(nlp: Pipeline, sources: Sources) -> Iterator[bool]:
    sentences = list(sources.blocks("sentence-pairs", "dev"))
    written = _written(nlp, [[row[0] for row in rows] for rows in sentences], "devanagari")
    for rows, words in zip(sentences, written, strict=True):
        yield from (
            _same(row[-1], word) for row, word in zip(rows, words, strict=True) if has_devanagari(row[-1])
        )


def _names(posts: Sequence[Post], written: Sequence[Sequence[str]]) -> Iterator[bool]:
    for post, words in zip(posts, written, strict=True):
        for token, word in zip(post.tokens, words, strict=True):
            if token.lang == NAME and token.form in post.name_spellings:
                yield _same(post.name_spellings[token.form], word)


def _search_outcomes(nlp: Pipeline, posts: Sequence[Post]) -> dict[str, list[float]]:
    """Ask for each content word in its standard spelling, and in each way that the posts spell it."""
    # The posts have no POS tags or lemmas, so the model gives those of their gold norms.
    gold = list(nlp.annotate(map(_gold_doc, posts), fields=["upos", "lemma"], keep=["lang", "norm"]))
    words, lemmas, spellings = defaultdict(list), defaultdict(list), defaultdict(set)
    holders = defaultdict(set)
    for number, doc in enumerate(gold):
        for token in doc.tokens:
            norm = token.norm or token.form
            word, lemma = fold(norm), fold(token.lemma or norm)
            for part in (lemma, *map(fold, norm.split())):
                holders[part].add(number)
            if token.lang in PAIR and token.upos in _CONTENT_TAGS and " " not in norm:
                words[word].append(number)
                lemmas[lemma].append(number)
                spellings[word].add((token.form.lower(), norm.lower(), lemma))

    search = Search(nlp)
    raw = (" ".join(token.form for token in post.tokens) for post in posts)
    outcomes: dict[str, list[float]] = defaultdict(list)
    with closing(_index(search.terms(raw))) as parsed, closing(_index(search.terms_of(gold))) as labelled:
        for word, uses in words.items():
            forms, norms, own_lemmas = map(sorted, map(set, zip(*spellings[word], strict=True)))
            related = holders[word].union(*(holders[lemma] for lemma in own_lemmas))
            for query in dict.fromkeys([*norms, *forms]):
                match = search.fts5(query)
                hits, gold_hits = _hits(parsed, match), _hits(labelled, match)
                outcomes["search, every spelling"] += [number in hits for number in uses]
                outcomes["search, every spelling, gold norms"] += [number in gold_hits for number in uses]
                if query == norms[0]:
                    outcomes["search, standard spelling"] += [number in hits for number in uses]
                    outcomes["search, standard spelling, gold norms"] += [
                        number in gold_hits for number in uses
                    ]
                    outcomes["search, precision"] += [len(hits & related) / len(hits)] if hits else []
                    if "lemma" in nlp.provides:
                        inflected = [number for lemma in own_lemmas for number in lemmas[lemma]]
                        outcomes["search, any inflection"] += [number in hits for number in inflected]
    return outcomes


def _index(terms: Iterable[str]) -> sqlite3.Connection:
    index = sqlite3.connect(":memory:")
    index.execute("CREATE VIRTUAL TABLE posts USING fts5(terms)")
    index.executemany("INSERT INTO posts(rowid, terms) VALUES (?, ?)", enumerate(terms))
    return index


def _hits(index: sqlite3.Connection, match: str) -> set[int]:
    return {number for (number,) in index.execute("SELECT rowid FROM posts(?)", [match])}


def main() -> None:
    parser = argparse.ArgumentParser(description="Score the two scripts and search on the dev splits.")
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--model", default="fast")
    arguments = parser.parse_args()
    for name, score in score_scripts(load(arguments.model), Sources.open(arguments.data)).items():
        target = TARGETS.get(name)
        verdict = "" if target is None else f"  target {target}: {'met' if score >= target else 'missed'}"
        print(f"{name:40}{score:6.1f}{verdict}")


if __name__ == "__main__":
    main()
