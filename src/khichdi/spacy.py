"""The spaCy component: `spacy.blank("xx").add_pipe("khichdi")`."""

import operator
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from spacy.language import Language
from spacy.parts_of_speech import IDS as POS_IDS  # type: ignore[import-not-found]
from spacy.tokens import Doc as SpacyDoc
from spacy.tokens import Token as SpacyToken
from spacy.util import DummyTokenizer
from spacy.vocab import Vocab

from khichdi.doc import Doc, Sentence, Token
from khichdi.pipeline import Pipeline, load
from khichdi.text.scripts import nfc
from khichdi.text.segment import segment
from khichdi.text.sentences import sentence_ends


@Language.factory(
    "khichdi",
    default_config={"model": "fast", "lexicon": None, "tokenize": True},
    assigns=["token.pos", "token.tag", "token.head", "token.dep", "token.norm", "token.is_sent_start"],
)
def make_component(nlp: Language, name: str, model: str, lexicon: str | None, tokenize: bool) -> "Component":
    """`tokenize` puts our tokeniser in the pipeline, so that the answers are those of `nlp(text)`."""
    component = Component(load(model, lexicon=lexicon))
    if tokenize:
        nlp.tokenizer = Tokenizer(nlp.vocab)
    return component


class _Source(NamedTuple):
    """What the pipeline is to analyse, and the place among spaCy's tokens of each one that is not space."""

    text_or_doc: Any
    places: Sequence[int]


# The Docs that our tokeniser made, with their tokens at the time. While these are unchanged, the text alone
# gives the same answer, and faster.
_OURS: WeakKeyDictionary[SpacyDoc, tuple[bytes, _Source]] = WeakKeyDictionary()
_TOKENS: list[int | str] = ["ORTH", "SPACY", "SENT_START"]
_WRAP = 2**64  # spaCy's arrays are unsigned


class Tokenizer(DummyTokenizer):
    def __init__(self, vocab: Vocab) -> None:
        self.vocab = vocab

    def __call__(self, text: str) -> SpacyDoc:
        words, starts, ends, _ = segment(text)
        gaps = _gaps(text, starts, ends)
        spaces = [gap[:1] == " " for gap in gaps[1:]]
        places: Sequence[int] = range(len(words))
        # spaCy keeps one space after a token. Any other white space has to be a token itself.
        if gaps[0] or not {"", " "}.issuperset(gaps):
            turns = [(gaps[0], False)]
            for word, space, gap in zip(words, spaces, gaps[1:], strict=True):
                turns += (word, space), (gap[space:], False)
            words, spaces = [word for word, _ in turns if word], [space for word, space in turns if word]
            places = _places(words)
        doc = SpacyDoc(self.vocab, words, spaces)
        _OURS[doc] = doc.to_array(_TOKENS).tobytes(), _Source(text, places)
        return doc


class Component:
    """Analyses the tokens of a spaCy Doc in place, within its sentences where it already has some."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        for owner, name in ((SpacyToken, "lang"), (SpacyToken, "confidence"), (SpacyDoc, "normalized")):
            if not owner.has_extension(name):
                owner.set_extension(name, default=None)

    def __call__(self, doc: SpacyDoc) -> SpacyDoc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[SpacyDoc], *, batch_size: int | None = None) -> Iterator[SpacyDoc]:
        """`batch_size` is spaCy's to pass. The pipeline sizes its batches itself, by their tokens."""
        # Unlike itertools.tee, this lets go of each Doc at once, which spares the garbage collector.
        waiting: deque[tuple[SpacyDoc, Sequence[int]]] = deque()

        def hand_over(pair: tuple[SpacyDoc, _Source]) -> Any:
            waiting.append((pair[0], pair[1].places))
            return pair[1].text_or_doc

        pairs = ((doc, _source(doc)) for doc in docs)
        for ours, group in groupby(pairs, lambda pair: isinstance(pair[1].text_or_doc, str)):
            analyse = self.pipeline.pipe if ours else self.pipeline.annotate
            for analysis in analyse(map(hand_over, group)):
                doc, places = waiting.popleft()
                _write(analysis, places, doc)
                yield doc


def _source(doc: SpacyDoc) -> _Source:
    # Arrays, since `doc.text` and each `doc[i]` make a Python object for every token.
    columns = doc.to_array(_TOKENS)
    if (made := _OURS.pop(doc, None)) and made[0] == columns.tobytes():
        return made[1]
    orths, spaces, marks = columns.T.tolist()
    strings = doc.vocab.strings
    words: list[str] = [strings[orth] for orth in orths]
    pieces = [word + " " if space else word for word, space in zip(words, spaces, strict=True)]
    text = "".join(pieces)
    offsets = list(accumulate(map(len, pieces), initial=0))
    places = _places(words)
    forms = [words[place] for place in places]
    starts = [offsets[place] for place in places]
    ends = list(map(operator.add, starts, map(len, forms)))
    if any(marks[1:]):
        firsts = {bisect_left(places, place) for place, mark in enumerate(marks) if mark == 1}
        bounds = sorted((firsts | {len(places)}) - {0})
    else:
        bounds = sentence_ends(forms if text.isascii() else list(map(nfc, forms)), _gaps(text, starts, ends))
    tokens = list(map(Token, forms, starts, ends))
    return _Source(Doc(text, [Sentence(tokens[start:end]) for start, end in pairwise([0, *bounds])]), places)


def _places(words: list[str]) -> list[int]:
    return [place for place, word in enumerate(words) if not word.isspace()]


def _gaps(text: str, starts: list[int], ends: list[int]) -> list[str]:
    """The white space before each token, and after the last."""
    return [text[end:start] for end, start in zip([0, *ends], [*starts, len(text)], strict=True)]


def _write(analysis: Doc, places: Sequence[int], doc: SpacyDoc) -> None:
    # Where spaCy keeps `token._.name`. Going through `token._` would cost about as much as the parsing.
    extensions: dict[Any, Any] = doc.user_data
    extensions["._.", "normalized", None, None] = analysis.normalized
    if not len(doc):
        return
    add = doc.vocab.strings.add
    # As in spaCy's own models, white space hangs from the token before it, or else from the first word.
    rows = [(POS_IDS["SPACE"], add("_SP"), 0, add("dep"), -1 % _WRAP)] * len(doc)
    rows[0] = (*rows[0][:4], places[0] if places else 0)
    first = 0
    starts = []
    for sentence in analysis.sentences:
        own = places[first : first + len(sentence.tokens)]
        starts.append(own[0] if first else 0)
        first += len(own)
        for place, token in zip(own, sentence.tokens, strict=True):
            relation = add("ROOT" if token.head == 0 else token.deprel or "")
            offset = (own[token.head - 1] - place) % _WRAP if token.head else 0
            upos = token.upos or ""
            rows[place] = POS_IDS.get(upos, 0), add(upos), add(token.norm or ""), relation, offset
            extensions["._.", "lang", token.start, None] = token.lang
            extensions["._.", "confidence", token.start, None] = token.confidence
    columns: Any = np.array(rows, np.uint64)
    if places and analysis.sentences[0].tokens[0].head is None:  # a model without a parser
        columns[:, 3] = -1 % _WRAP
        columns[starts, 3] = 1
        doc.from_array(["POS", "TAG", "NORM", "SENT_START"], columns[:, :4].copy())
    else:
        doc.from_array(["POS", "TAG", "NORM", "DEP", "HEAD"], columns)
