"""Posts that are labelled with languages, norms, entities and sentence starts."""

import re
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import NamedTuple

from khichdi.doc import Token
from khichdi.fields import OUTSIDE
from khichdi.formats.conllu import read_conllu
from khichdi.normalize.variants import fold
from khichdi.text.scripts import canonical
from khichdi.training.data.sources import Source, Sources

_DEVANAGARI = re.compile(r"Devanagari=([^|]+)")
_ALSO_RIGHT = re.compile(r"AlsoNorm=([^|]+)")
_HELD_OUT_STEP = 13


class Post(NamedTuple):
    """A token that its labeller did not understand has no language and no norm."""

    sentences: list[list[Token]]
    name_spellings: dict[str, str]  # the Devanagari of its names, by their forms
    other_norms: Mapping[str, list[str]] = MappingProxyType({})  # that are also right, by form

    @property
    def tokens(self) -> list[Token]:
        return [token for sentence in self.sentences for token in sentence]

    def accepted(self, token: Token) -> set[str]:
        """Each norm that is right for a labelled token, with its variants folded."""
        norms = (token.norm, self.name_spellings.get(token.form), *self.other_norms.get(token.form, ()))
        return {fold(norm) for norm in norms if norm}


def read_posts(sources: Sources, split: str = "train") -> list[Post]:
    return [post for source in sources.of("posts", split) for post in posts_of(source)]


def posts_of(source: Source) -> Iterator[Post]:
    other_norms: dict[str, list[str]] = {}
    post = Post([], {}, other_norms)
    for sentence in (sentence for doc in read_conllu(source.path) for sentence in doc.sentences):
        if post.sentences and any(line.startswith("# newdoc") for line in sentence.conllu):
            yield post
            other_norms = {}
            post = Post([], {}, other_norms)
        post.sentences.append(list(map(_labelled, sentence.tokens)))
        for line in sentence.conllu:
            if not line.startswith("#") and (others := _ALSO_RIGHT.search(line)):
                other_norms[canonical(line.split("\t")[1])] = others[1].split(",")
            if not line.startswith("#") and (spelling := _DEVANAGARI.search(line)):
                post.name_spellings[canonical(line.split("\t")[1])] = spelling[1]
    if post.sentences:
        yield post


def _labelled(token: Token) -> Token:
    norm = canonical(token.norm or token.form) if token.lang else None
    return Token(canonical(token.form), lang=token.lang, norm=norm, entity=token.entity or OUTSIDE)


def held_out(posts: list[Post]) -> list[Post]:
    return [posts[number] for number in held_out_numbers(len(posts))]


def held_out_numbers(count: int) -> range:
    """A fixed few of the training posts, which no network learns from, for weighing and calibration."""
    return range(0, count, _HELD_OUT_STEP)
