"""The data model: a Doc holds sentences, and a sentence holds tokens."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from khichdi.errors import InputError
from khichdi.fields import OUTSIDE
from khichdi.languages import language_of


class Confidence(NamedTuple):
    """The probability that each decision is right; None where the model gives none."""

    lang: float | None = None
    norm: float | None = None
    upos: float | None = None
    head: float | None = None
    deprel: float | None = None
    lemma: float | None = None
    feats: float | None = None
    entity: float | None = None


class Token(NamedTuple):
    """One token, with `doc.text[start:end] == form`. A field that nothing has filled in is None.

    `head` counts from 1 within the sentence, and 0 is the root.
    """

    form: str
    start: int = 0
    end: int = 0
    lang: str | None = None
    norm: str | None = None
    upos: str | None = None
    head: int | None = None
    deprel: str | None = None
    lemma: str | None = None
    feats: str | None = None
    entity: str | None = None
    confidence: Confidence = Confidence()


class Entity(NamedTuple):
    """A name, with `doc.text[start:end] == text`. Its tokens have its confidence."""

    text: str
    start: int
    end: int
    label: str


class Candidate(NamedTuple):
    """A possible standard spelling, with its probability."""

    form: str
    score: float


@dataclass(slots=True)
class Sentence:
    """`conllu` holds the lines that the sentence was read from, if any, so that writing loses none.

    `confidence` is the probability that a sentence starts here; None where no model decided that.
    """

    tokens: list[Token]
    conllu: Sequence[str] = field(default=(), repr=False, compare=False)
    confidence: float | None = field(default=None, compare=False)


@dataclass(slots=True)
class Doc:
    """One text and its analysis. `meta` holds the other fields of the record that it came from."""

    text: str
    sentences: list[Sentence]
    meta: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_words(cls, sentences: Iterable[Sequence[str]]) -> "Doc":
        """An unanalysed Doc whose text is the given tokens, joined by spaces."""
        forms: list[str] = []
        built = []
        start = 0
        for words in sentences:
            if isinstance(words, str):
                raise InputError('from_words takes sentences, each a list of words: [["kal", "aana"]]')
            tokens = []
            for word in words:
                tokens.append(Token(word, start, start + len(word)))
                start += len(word) + 1
            forms += words
            built.append(Sentence(tokens))
        return cls(" ".join(forms), built)

    @property
    def tokens(self) -> list[Token]:
        return [token for sentence in self.sentences for token in sentence.tokens]

    @property
    def normalized(self) -> str:
        """The text with each token replaced by its norm, and its spacing kept."""
        parts: list[str] = []
        position = 0
        for token in self.tokens:
            parts += (self.text[position : token.start], token.norm or token.form)
            position = token.end
        parts.append(self.text[position:])
        return "".join(parts)

    @property
    def language(self) -> str | None:
        """ "hi-en", "hi", "en" or "other"; None with no words."""
        return language_of([token.lang for token in self.tokens])

    @property
    def entities(self) -> list[Entity]:
        found: list[Entity] = []
        for sentence in self.sentences:
            open_label = None
            for token in sentence.tokens:
                if token.entity is None or token.entity == OUTSIDE:
                    open_label = None
                    continue
                position, _, label = token.entity.partition("-")
                start = found.pop().start if position == "I" and label == open_label else token.start
                found.append(Entity(self.text[start : token.end], start, token.end, label))
                open_label = label
        return found

    def _repr_html_(self) -> str:
        """Jupyter draws the trees."""
        from khichdi.formats.html import fragment

        return fragment(self)

    def to_dict(self) -> dict[str, Any]:
        """The Doc in the JSON Lines schema."""
        result = {
            "text": self.text,
            "normalized": self.normalized,
            "language": self.language,
            "entities": [entity._asdict() for entity in self.entities],
            "sentences": [
                {"tokens": list(map(_token_dict, sentence.tokens)), "confidence": sentence.confidence}
                for sentence in self.sentences
            ],
        }
        return result | {"meta": self.meta} if self.meta else result


def _token_dict(token: Token) -> dict[str, Any]:
    """Spelled out, since zipping the names with the values takes over twice as long."""
    form, start, end, lang, norm, upos, head, deprel, lemma, feats, entity, confidence = token
    return {
        "form": form,
        "start": start,
        "end": end,
        "lang": lang,
        "norm": norm,
        "upos": upos,
        "head": head,
        "deprel": deprel,
        "lemma": lemma,
        "feats": feats,
        "entity": entity,
        "confidence": _confidence_dict(confidence),
    }


def _confidence_dict(confidence: Confidence) -> dict[str, float | None]:
    lang, norm, upos, head, deprel, lemma, feats, entity = confidence
    return {
        "lang": lang,
        "norm": norm,
        "upos": upos,
        "head": head,
        "deprel": deprel,
        "lemma": lemma,
        "feats": feats,
        "entity": entity,
    }
