"""The spaCy component: `spacy.blank("xx").add_pipe("khichdi")`."""

from collections.abc import Iterable, Iterator
from itertools import pairwise, tee
from typing import Any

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


class Tokenizer(DummyTokenizer):
    def __init__(self, vocab: Vocab) -> None:
        self.vocab = vocab

    def __call__(self, text: str) -> SpacyDoc:
        found = segment(text)
        gaps = [
            text[end:start] for end, start in zip([0, *found.ends], [*found.starts, len(text)], strict=True)
        ]
        # spaCy keeps one space after a token. Any other white space has to be a token itself.
        words, spaces = ([gaps[0]], [False]) if gaps[0] else ([], [])
        for form, gap in zip(found.forms, gaps[1:], strict=True):
            words.append(form)
            spaces.append(gap[:1] == " ")
            if gap and gap != " ":
                words.append(gap.removeprefix(" "))
                spaces.append(False)
        return SpacyDoc(self.vocab, words, spaces)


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
        ahead, behind = tee((doc, *_read(doc)) for doc in docs)
        analysed = self.pipeline.annotate(bare for _, bare, _ in ahead)
        for analysis, (doc, _, places) in zip(analysed, behind, strict=True):
            _write(analysis, places, doc)
            yield doc


def _read(doc: SpacyDoc) -> tuple[Doc, list[int]]:
    """The Doc without its white-space tokens, and the place among spaCy's tokens of each one that is left."""
    text = doc.text
    columns = doc.to_array(["IDX", "LENGTH", "SENT_START", "IS_SPACE"]).astype(np.int64)
    places = np.flatnonzero(columns[:, 3] == 0)
    starts, ends = columns[places, 0].tolist(), (columns[places, 0] + columns[places, 1]).tolist()
    forms = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    if columns[1:, 2].any():
        sentence = np.cumsum(columns[:, 2] == 1)[places]
        bounds = (np.flatnonzero(np.diff(sentence, append=-1)) + 1).tolist()
    else:
        gaps = [text[end:start] for end, start in zip([0, *ends], [*starts, len(text)], strict=True)]
        bounds = sentence_ends(forms if text.isascii() else list(map(nfc, forms)), gaps)
    tokens = list(map(Token, forms, starts, ends))
    return Doc(text, [Sentence(tokens[start:end]) for start, end in pairwise([0, *bounds])]), places.tolist()


def _write(analysis: Doc, places: list[int], doc: SpacyDoc) -> None:
    doc.user_data[_extension("normalized", None)] = analysis.normalized
    if not len(doc):
        return
    add = doc.vocab.strings.add
    # As in spaCy's own models, white space hangs from the token before it, or else from the first word.
    space = (POS_IDS["SPACE"], add("_SP"), 0, add("dep"))
    rows = [space] * len(doc)
    heads = [-1] * len(doc)
    heads[0] = places[0] if places else 0
    sentence_starts = [-1] * len(doc)
    first = 0
    for sentence in analysis.sentences:
        sentence_starts[places[first] if first else 0] = 1
        for index, token in enumerate(sentence.tokens, first):
            place = places[index]
            relation = "ROOT" if token.head == 0 else token.deprel
            upos = token.upos or ""
            rows[place] = (POS_IDS.get(upos, 0), add(upos), add(token.norm or ""), add(relation or ""))
            heads[place] = places[first + token.head - 1] - place if token.head else 0
            doc.user_data[_extension("lang", token.start)] = token.lang
            doc.user_data[_extension("confidence", token.start)] = token.confidence
        first += len(sentence.tokens)
    columns = np.array(rows, np.uint64)
    if places and analysis.sentences[0].tokens[0].head is None:  # a model without a parser
        doc.from_array(["POS", "TAG", "NORM", "SENT_START"], _beside(columns[:, :3], sentence_starts))
    else:
        doc.from_array(["POS", "TAG", "NORM", "DEP", "HEAD"], _beside(columns, heads))


def _beside(columns: Any, signed: list[int]) -> Any:
    return np.column_stack([columns, np.array(signed, np.int64).view(np.uint64)])


def _extension(name: str, start: int | None) -> Any:
    """The key under which spaCy keeps `token._.name`. Going through `token._` costs more than the parsing."""
    return "._.", name, start, None
