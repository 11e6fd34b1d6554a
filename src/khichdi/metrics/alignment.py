"""Pairing two analyses of the same text token by token, as UD's scorer does: by the characters covered."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, pairwise
from os.path import commonprefix

from khichdi.doc import Doc, Token
from khichdi.errors import InputError
from khichdi.text.scripts import nfc, nfd

ROOT = -1


@dataclass(slots=True)
class Analysis:
    """Flat columns. Offsets count the characters of the forms alone, so spacing does not matter."""

    tokens: list[Token]
    sentences: list[tuple[int, int]]  # ranges of tokens
    heads: list[int | None]  # indices into tokens, or ROOT
    offsets: list[int]
    characters: str

    @classmethod
    def of(cls, docs: Iterable[Doc]) -> "Analysis":
        tokens: list[Token] = []
        sentences = []
        heads: list[int | None] = []
        for words in (sentence.tokens for doc in docs for sentence in doc.sentences if sentence.tokens):
            start = len(tokens)
            heads += [None if t.head is None else start + t.head - 1 if t.head else ROOT for t in words]
            tokens += words
            sentences.append((start, len(tokens)))
        forms = [nfd(nfc("".join(token.form.split()))) for token in tokens]
        return cls(tokens, sentences, heads, list(accumulate(map(len, forms), initial=0)), "".join(forms))


def align(gold: Analysis, system: Analysis) -> list[tuple[int, int]]:
    """The indices of each gold token and system token that cover the same characters."""
    if gold.characters != system.characters:
        at = len(commonprefix([gold.characters, system.characters]))  # noqa: RUF071 (these are not paths)
        number = 1 + sum(gold.offsets[end] <= at for _, end in gold.sentences)
        ours, theirs = (
            repr(text[at : at + 20]) if text[at:] else "nothing"
            for text in (gold.characters, system.characters)
        )
        raise InputError(
            f"the texts differ in gold sentence {number}: {ours} in the gold, {theirs} in the other"
        )
    by_span = {span: i for i, span in enumerate(pairwise(system.offsets))}
    return [(i, by_span[span]) for i, span in enumerate(pairwise(gold.offsets)) if span in by_span]
