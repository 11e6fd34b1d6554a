"""Every figure that a shipped model's card reports, measured through the public pipeline."""

from collections.abc import Callable, Iterable
from pathlib import Path
from random import Random
from typing import TypeVar

import regex

from khichdi.doc import Doc, Token
from khichdi.formats.conllu import read_conllu
from khichdi.languages import HINDI, OTHER
from khichdi.metrics.scores import Scores, score
from khichdi.normalize.keys import key_of
from khichdi.normalize.variants import fold
from khichdi.pipeline import Pipeline, load
from khichdi.text.scripts import has_devanagari
from khichdi.training.data.noise import romanise
from khichdi.training.data.posts import read_posts
from khichdi.training.data.sources import Source, Sources
from khichdi.training.data.treebanks import Tree, doc_of, hold_out, read_treebank
from khichdi.training.data.vocabulary import DEVANAGARI_WORD
from khichdi.training.networks.corpora import treebank_with_morphology
from khichdi.training.spelling.word_pairs import listed_pairs

Figures = dict[str, float]
T = TypeVar("T")

_MAIN = ("lang", "norm:hi", "upos", "uas", "las")
_MORPHOLOGY = ("lemma", "feats", "upos", "uas", "las")
_OF_POSTS = ("posts", "hindi-words", "words-kept", "english-repairs", "entities", "sentence-starts")
_SPACE_NOBODY_TYPES = regex.compile(r" (?=(?:[.,!?;:]+|n't|'(?:s|m|re|ve|ll|d)|\))(?: |$))|(?<= \() ")


def scorecard(model: Path, sources: Sources, most_sentences: int | None = None) -> dict[str, Figures]:
    """Percentages by test. A test whose data is not among the sources is left out.

    A slow model is scored on an even sample of `most_sentences` of each monolingual test.
    """
    nlp = load(model)
    card = {
        f"{source.path.name.partition('.conllu')[0]}, raw text": _posts(nlp, source)
        for source in sources.of("posts", "dev")
    }
    if sources.of("text-other", "dev"):
        card["Other languages dev, raw text"] = _other_languages(nlp, sources, most_sentences)
    del nlp
    card |= _treebanks(load(model, conventions="treebank"), sources, most_sentences)
    return {test: {k: round(v, 2) for k, v in figures.items()} for test, figures in card.items() if figures}


def _sample(items: list[T], most: int | None) -> list[T]:
    return items[:: -(-len(items) // most)] if most and items else items


def _posts(nlp: Pipeline, source: Source) -> Figures:
    gold = list(read_conllu(source.path))
    texts: list[str] = []
    for doc in gold:
        if not texts or any(line.startswith("# newdoc") for line in doc.sentences[0].conllu):
            texts.append("")
        ends_in_space = "SpaceAfter=No" not in doc.sentences[0].conllu[-1]
        texts[-1] += doc.text + " " * ends_in_space
    scores = score(gold, nlp.pipe(map(str.rstrip, texts)))
    errors = scores.calibration_error()
    return _figures(scores, _OF_POSTS) | {"norm calibration error": 100 * errors.get("accepted-norm", 0)}


def _other_languages(nlp: Pipeline, sources: Sources, most: int | None) -> Figures:
    docs = list(nlp.pipe(_sample([row[-1] for row in sources.rows("text-other", "dev")], most)))
    hinglish = [post for post in read_posts(sources, "dev") if any(t.lang == HINDI.tag for t in post.tokens)]
    texts = [" ".join(token.form for token in post.tokens) for post in _sample(hinglish, most)]
    return {
        "gain no Devanagari": _percent(
            [has_devanagari(d.text) or not has_devanagari(d.normalized) for d in docs]
        ),
        "called other": _percent([doc.language == OTHER for doc in docs]),
        "Hinglish called other": _percent([doc.language == OTHER for doc in nlp.pipe(texts)]),
    }


def _treebanks(nlp: Pipeline, sources: Sources, most: int | None) -> dict[str, Figures]:
    dev = read_treebank(sources, "hiencs", "dev")
    held_out = hold_out(read_treebank(sources, "hiencs"))[1]
    card = {"HIENCS train, held-out tenth": _figures(_score(nlp, held_out))}
    if dev:
        scores = _score(nlp, dev)
        card["HIENCS dev"] = _figures(scores)
        card["HIENCS dev, calibration error"] = {k: 100 * v for k, v in scores.calibration_error().items()}
        gold = list(map(doc_of, dev))
        raw = score(gold, nlp.pipe(_SPACE_NOBODY_TYPES.sub("", doc.text) for doc in gold))
        card["HIENCS dev, raw text"] = _figures(raw, ("tokens", "sentences", *_MAIN))
        card["HIENCS dev, Hindi in Devanagari"] = _figures(_score(nlp, _rewritten(dev, _in_devanagari)))
        card["HIENCS dev, in capitals"] = _figures(_score(nlp, _rewritten(dev, lambda w: w.form.upper())))
        card["HIENCS dev, a mention before and a link after"] = _with_mention_and_link(nlp, dev)
        gold_tags = score(gold, nlp.annotate(gold, keep=["upos"]))
        card["HIENCS dev, given UPOS"] = _figures(gold_tags, ("uas", "las"))
    for role in ("ewt", "hdtb"):
        if trees := _sample(treebank_with_morphology(sources, role, "dev"), most):
            card[f"{role.upper()} dev, converted"] = _monolingual(nlp, trees)
    if trees:
        card["HDTB dev, romanised by rule"] = _monolingual(
            nlp, [list(map(_in_roman, tree)) for tree in trees]
        )
    card["LexNorm 2015 test"] = _lexnorm(nlp, _sample(list(sources.blocks("lexnorm", "test")), most))
    card["Dakshina dev, unseen pairs"] = _isolated_words(nlp, sources)
    return card


def _figures(scores: Scores, names: Iterable[str] = _MAIN) -> Figures:
    return {name: scores[name] for name in names if name in scores}


def _score(nlp: Pipeline, trees: list[Tree]) -> Scores:
    gold = list(map(doc_of, trees))
    return score(gold, nlp.annotate(gold))


def _rewritten(trees: list[Tree], form_of: Callable[[Token], str]) -> list[Tree]:
    return [[word._replace(form=form_of(word)) for word in tree] for tree in trees]


def _in_devanagari(word: Token) -> str:
    return (word.norm or word.form).replace(" ", "") if word.lang == "hi" else word.form


def _in_roman(word: Token) -> Token:
    """A Roman name stays as it is typed, so its Devanagari lemma is not asked for."""
    if not DEVANAGARI_WORD.fullmatch(word.form):
        return word
    form = romanise(word.form, Random(word.form)) or word.form
    return word._replace(form=form, lemma=None if word.upos == "PROPN" else word.lemma)


def _with_mention_and_link(nlp: Pipeline, trees: list[Tree]) -> Figures:
    """Only the tweet's own words are scored; one that attaches to an added token is wrong."""
    docs = (
        Doc.from_words([["@dost_99", *(word.form for word in tree), "https://t.co/Ab3xYz"]]) for tree in trees
    )
    right = [
        (token.head, token.deprel) == (word.head and word.head + 1, word.deprel)
        for tree, doc in zip(trees, nlp.annotate(docs), strict=True)
        for word, token in zip(tree, doc.tokens[1:-1], strict=True)
    ]
    return {"las": _percent(right)}


def _monolingual(nlp: Pipeline, trees: list[Tree]) -> Figures:
    gold = list(map(doc_of, trees))
    docs = list(nlp.annotate(gold))
    pairs = [
        pair
        for wanted, doc in zip(gold, docs, strict=True)
        for pair in zip(wanted.tokens, doc.tokens, strict=True)
    ]
    lemmas = [fold(wanted.lemma) == fold(token.lemma or "") for wanted, token in pairs if wanted.lemma]
    changed = [token.norm != token.form for _, token in pairs if any(map(str.isalpha, token.form))]
    figures = {"lemma in any spelling": _percent(lemmas), "words changed": _percent(changed)}
    return _figures(score(gold, docs), _MORPHOLOGY) | figures


def _lexnorm(nlp: Pipeline, tweets: list[list[list[str]]]) -> Figures:
    """The shared task's measure, with the model's own language tags: F1 over the tokens that change."""
    docs = nlp.annotate(Doc.from_words([[form for form, _ in tweet]]) for tweet in tweets)
    right = changed = noisy = 0
    for tweet, doc in zip(tweets, docs, strict=True):
        for (form, norm), token in zip(tweet, doc.tokens, strict=True):
            typed, wanted, given = key_of(form), key_of(norm), key_of(token.norm or form)
            right += typed != given == wanted
            changed += typed != given
            noisy += typed != wanted
    if not (changed and noisy):
        return {}
    return {
        "precision": 100 * right / changed,
        "recall": 100 * right / noisy,
        "f1": 200 * right / (changed + noisy),
    }


def _isolated_words(nlp: Pipeline, sources: Sources) -> Figures:
    seen = {(row[0], row[1]) for role in ("word-pairs", "lexicon-en-hi") for row in sources.rows(role)}
    seen |= {(key_of(w.form), w.norm or "") for tree in read_treebank(sources, "hiencs") for w in tree}
    pairs = [pair for pair in listed_pairs(sources, "dev") if pair not in seen]
    ranked = [[c.form for c in found] for found in nlp.transliterate_many(form for form, _ in pairs)]
    return {
        f"top-{n}": _percent([word in found[:n] for (_, word), found in zip(pairs, ranked, strict=True)])
        for n in (1, 5)
        if pairs
    }


def _percent(flags: list[bool]) -> float:
    return 100 * sum(flags) / max(1, len(flags))
