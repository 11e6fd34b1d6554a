"""Pairing two analyses of the same text token by token, as UD's scorer does: by the characters covered."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from os.path import commonprefix

from khichdi.doc import Doc, Token
from khichdi.errors import InputError
from khichdi.text.scripts import nfc, nfd

ROOT = -1

Span = tuple[int, int]


def group_posts(docs: Iterable[Doc]) -> Iterator[list[Doc]]:
    """The sentences of each post, as `# newdoc` and `# newpar` mark them. Without those, a Doc is a post."""
    post: list[Doc] = []
    marked = False
    for doc in docs:
        lines = doc.sentences[0].conllu if doc.sentences else ()
        starts = any(line.startswith(("# newdoc", "# newpar")) for line in lines)
        marked = marked or starts
        if post and (starts or not marked or not lines):
            yield post
            post = []
        post.append(doc)
    if post:
        yield post


@dataclass(slots=True)
class Analysis:
    """Flat columns. Offsets count the characters of the forms alone, so spacing does not matter."""

    tokens: list[Token] = field(default_factory=list)
    sentences: list[Span] = field(default_factory=list)  # ranges of tokens
    posts: list[int] = field(default_factory=list)  # the first token of each
    sentence_ids: list[str] = field(default_factory=list)
    misc: list[str] = field(default_factory=list)  # each token's MISC, if it was read from CoNLL-U
    spans: list[Span] = field(default_factory=list)  # each token's offsets
    # From 1 in a multiword token whose words do not spell it, and so share its span; otherwise 0.
    parts: list[int] = field(default_factory=list)
    characters: str = ""

    @classmethod
    def of(cls, docs: Iterable[Doc]) -> "Analysis":
        result = cls()
        pieces: list[str] = []
        for post in group_posts(docs):
            first = len(result.tokens)
            for doc in post:
                for sentence in doc.sentences:
                    if sentence.tokens:
                        result._add(doc, sentence.tokens, sentence.conllu, pieces)
            if len(result.tokens) > first:
                result.posts.append(first)
        result.characters = "".join(pieces)
        return result

    def _add(self, doc: Doc, tokens: list[Token], lines: Iterable[str], pieces: list[str]) -> None:
        self.sentences.append((len(self.tokens), len(self.tokens) + len(tokens)))
        self.sentence_ids.append(str(doc.meta.get("sent_id", len(self.sentences))))
        self.tokens += tokens
        misc = [line.rpartition("\t")[2] for line in lines if line.partition("\t")[0].isdecimal()]
        self.misc += misc if len(misc) == len(tokens) else [""] * len(tokens)
        # A token made by hand may have no offsets, and then shares nothing.
        for _, group in groupby(enumerate(tokens), lambda t: (t[1].start, t[1].end) if t[1].end else t[0]):
            words = [token for _, token in group]
            shared = len(words) > 1
            surface = doc.text[words[0].start : words[0].end] if shared else words[0].form
            pieces.append(nfd(nfc("".join(surface.split()))))
            start = self.spans[-1][1] if self.spans else 0
            self.spans += [(start, start + len(pieces[-1]))] * len(words)
            self.parts += range(1, len(words) + 1) if shared else [0]

    @property
    def heads(self) -> list[int | None]:
        """Indices into the tokens, or ROOT."""
        heads: list[int | None] = []
        for start, end in self.sentences:
            for token in self.tokens[start:end]:
                if token.head is None:
                    heads.append(None)
                else:
                    heads.append(start + token.head - 1 if token.head else ROOT)
        return heads

    @property
    def sentence_spans(self) -> list[Span]:
        return [(self.spans[start][0], self.spans[end - 1][1]) for start, end in self.sentences]


def align(gold: Analysis, system: Analysis) -> list[tuple[int, int]]:
    """The indices of each gold token and system token that cover the same characters."""
    if gold.characters != system.characters:
        at = len(commonprefix([gold.characters, system.characters]))  # noqa: RUF071 (these are not paths)
        number = 1 + bisect_right([end for _, end in gold.sentence_spans], at)
        ours, theirs = (
            repr(text[at : at + 20]) if text[at:] else "nothing"
            for text in (gold.characters, system.characters)
        )
        raise InputError(
            f"the texts differ in gold sentence {number}: {ours} in the gold, {theirs} in the other"
        )
    by_place = {place: i for i, place in enumerate(zip(system.spans, system.parts, strict=True))}
    places = enumerate(zip(gold.spans, gold.parts, strict=True))
    return [(i, by_place[place]) for i, place in places if place in by_place]
