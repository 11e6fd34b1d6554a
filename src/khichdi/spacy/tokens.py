"""Our tokeniser for spaCy, and the way back from a spaCy Doc's tokens to ours."""

import operator
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from spacy.tokens import Doc as SpacyDoc
from spacy.util import DummyTokenizer
from spacy.vocab import Vocab

from khichdi.doc import Doc, Sentence, Token
from khichdi.text.scripts import nfc
from khichdi.text.segment import segment
from khichdi.text.sentences import sentence_ends


class Source(NamedTuple):
    """What the pipeline is to analyse, and the place among spaCy's tokens of each one that is not space.

    The model finds the sentences of a text, and keeps those of a Doc.
    """

    text_or_doc: Any
    places: Sequence[int]


# The Docs that our tokeniser made, with their tokens at the time. While these are unchanged, the text alone
# gives the same answer, and faster.
_OURS: WeakKeyDictionary[SpacyDoc, tuple[bytes, Source]] = WeakKeyDictionary()
_TOKENS: list[int | str] = ["ORTH", "SPACY", "SENT_START"]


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
        _OURS[doc] = doc.to_array(_TOKENS).tobytes(), Source(text, places)
        return doc


def source_of(doc: SpacyDoc) -> Source:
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
    elif segment(text).forms == forms:  # as in a copy of a Doc that our tokeniser made
        return Source(text, places)
    else:
        bounds = sentence_ends(forms if text.isascii() else list(map(nfc, forms)), _gaps(text, starts, ends))
    tokens = list(map(Token, forms, starts, ends))
    return Source(Doc(text, [Sentence(tokens[start:end]) for start, end in pairwise([0, *bounds])]), places)


def _places(words: list[str]) -> list[int]:
    return [place for place, word in enumerate(words) if not word.isspace()]


def _gaps(text: str, starts: list[int], ends: list[int]) -> list[str]:
    """The white space before each token, and after the last."""
    return [text[end:start] for end, start in zip([0, *ends], [*starts, len(text)], strict=True)]
