"""Posts that are labelled with languages, norms, entities and sentence starts."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from khichdi.doc import Token
from khichdi.fields import OUTSIDE
from khichdi.formats.conllu import read_conllu
from khichdi.text.scripts import canonical
from khichdi.training.data.sources import Source, Sources

_DEVANAGARI = re.compile(r"Devanagari=([^|]+)")


class Post(NamedTuple):
    """A token that its labeller did not understand has no language and no norm."""

    sentences: list[list[Token]]
    name_spellings: dict[str, str]  # the Devanagari of its names, by their forms

    @property
    def tokens(self) -> list[Token]:
        return [token for sentence in self.sentences for token in sentence]


def read_posts(sources: Sources, split: str = "train") -> list[Post]:
    return [post for source in sources.of("posts", split) for post in posts_of(source)]


def posts_of(source: Source) -> Iterator[Post]:
    post = Post([], {})
    for sentence in (sentence for doc in read_conllu(source.path) for sentence in doc.sentences):
        if post.sentences and any(line.startswith("# newdoc") for line in sentence.conllu):
            yield post
            post = Post([], {})
        post.sentences.append(list(map(_labelled, sentence.tokens)))
        for line in sentence.conllu:
            if not line.startswith("#") and (spelling := _DEVANAGARI.search(line)):
                post.name_spellings[canonical(line.split("\t")[1])] = spelling[1]
    if post.sentences:
        yield post


def _labelled(token: Token) -> Token:
    norm = canonical(token.norm or token.form) if token.lang else None
    return Token(canonical(token.form), lang=token.lang, norm=norm, entity=token.entity or OUTSIDE)
