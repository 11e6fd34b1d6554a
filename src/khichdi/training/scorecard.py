"""Every figure that a shipped model's card reports, measured through the public pipeline."""

from collections.abc import Callable, Iterable

import regex

from khichdi.doc import Doc, Token
from khichdi.metrics.scores import Scores, score
from khichdi.normalize.candidates import key_of
from khichdi.pipeline import Pipeline
from khichdi.training.data.sources import Sources
from khichdi.training.data.treebanks import Tree, doc_of, hold_out, read_treebank
from khichdi.training.spelling.word_pairs import listed_pairs

Figures = dict[str, float]

_MAIN = ("lang", "norm:hi", "upos", "uas", "las")
_SPACE_NOBODY_TYPES = regex.compile(r" (?=(?:[.,!?;:]+|n't|'(?:s|m|re|ve|ll|d)|\))(?: |$))|(?<= \() ")


def scorecard(nlp: Pipeline, sources: Sources, *, monolingual: bool) -> dict[str, Figures]:
    """Percentages by test. A test whose data is not among the sources is left out."""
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
    if monolingual:
        for role in ("ewt", "hdtb"):
            if trees := read_treebank(sources, role, "dev"):
                card[f"{role.upper()} dev, converted"] = _monolingual(nlp, trees)
        card["LexNorm 2015 test"] = _lexnorm(nlp, list(sources.blocks("lexnorm", "test")))
        card["Dakshina dev, unseen pairs"] = _isolated_words(nlp, sources)
    return {test: {k: round(v, 2) for k, v in figures.items()} for test, figures in card.items() if figures}


def _figures(scores: Scores, names: Iterable[str] = _MAIN) -> Figures:
    return {name: scores[name] for name in names if name in scores}


def _score(nlp: Pipeline, trees: list[Tree]) -> Scores:
    gold = list(map(doc_of, trees))
    return score(gold, nlp.annotate(gold))


def _rewritten(trees: list[Tree], form_of: Callable[[Token], str]) -> list[Tree]:
    return [[word._replace(form=form_of(word)) for word in tree] for tree in trees]


def _in_devanagari(word: Token) -> str:
    return (word.norm or word.form).replace(" ", "") if word.lang == "hi" else word.form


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
    words = [token for doc in docs for token in doc.tokens if any(map(str.isalpha, token.form))]
    changed = _percent([token.norm != token.form for token in words])
    return _figures(score(gold, docs), ("upos", "uas", "las")) | {"words changed": changed}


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
