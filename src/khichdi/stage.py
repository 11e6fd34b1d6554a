"""What a stage is: something that fills in columns of a batch of sentences."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, Protocol, runtime_checkable

from khichdi.doc import Candidate
from khichdi.fields import Field

# The pipeline cuts longer sentences into pieces, so that no stage's quadratic work is unbounded.
MAX_SENTENCE_TOKENS = 160
MAX_TRAINING_LENGTH = 128
# Sentences of one text are read together up to this length. Most posts fit, and attention costs little.
PASSAGE_TOKENS = 64
# Stages see only this much of a longer token, whose norm is then its form.
MAX_FORM_CHARACTERS = 256


@dataclass(slots=True)
class Batch:
    """Many sentences as flat columns: sentence i is `forms[bounds[i]:bounds[i + 1]]`.

    Forms are in NFC, and a sentence has 1 to MAX_SENTENCE_TOKENS of them. A column that is absent
    from `columns` is wholly unknown, and None marks one unknown value. Known values came from the
    user or from an earlier stage: a stage keeps them, and decides the rest to fit them.
    Heads count from 1 within the sentence. Confidences are rounded already.

    Where the sentences were found by rule, `passages` bounds the runs of them that belong together, of at
    most MAX_SENTENCE_TOKENS. A stage that `finds_sentences` then adds to `bounds`, and fills in
    `start_confidence`.
    """

    forms: list[str]
    bounds: list[int]
    columns: dict[Field, list[Any]] = field(default_factory=dict)
    confidence: dict[Field, list[float]] = field(default_factory=dict)
    passages: list[int] | None = None
    start_confidence: list[float] = field(default_factory=list)

    @classmethod
    def of(cls, sentences: Iterable[Sequence[str]]) -> "Batch":
        listed = list(sentences)
        forms = [form for sentence in listed for form in sentence]
        return cls(forms, [0, *accumulate(map(len, listed))])


class Stage(Protocol):
    """One step of a model. It may be called from several threads at once."""

    @property
    def needs(self) -> frozenset[Field]: ...

    @property
    def provides(self) -> frozenset[Field]: ...

    def __call__(self, batch: Batch, wanted: frozenset[Field]) -> None:
        """Complete the `wanted` columns, which are among those it provides."""


def finds_sentences(stage: Stage) -> bool:
    return getattr(stage, "finds_sentences", False)


@runtime_checkable
class Transliterator(Protocol):
    """A stage that can also rank Devanagari spellings for words that have no context."""

    def transliterate(self, words: Sequence[str], n: int) -> list[list[Candidate]]: ...
