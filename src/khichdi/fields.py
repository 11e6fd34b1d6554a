"""The table of outputs. Writers, schemas, options, scoring, output layers, losses and export follow it.

A new tag is a row here, its attributes on `Token` and `Confidence`, and training data that has it.
"""

from typing import Literal, NamedTuple

Field = Literal["lang", "norm", "upos", "head", "deprel"]
# A tag is one of a model's labels, a relation is such a label on an arc, and a span is a BIO tag.
Kind = Literal["tag", "string", "arc", "relation", "span"]


class Output(NamedTuple):
    """`conllu` is the name of its column in CoNLL-U or, if it ends in "=", its key in MISC."""

    name: Field
    kind: Kind
    conllu: str
    description: str
    has_confidence: bool = True

    @property
    def type(self) -> type[int | str]:
        return int if self.kind == "arc" else str


OUTPUTS = (
    Output("lang", "tag", "CSID=", "hi, en, ne (name), acro or univ."),
    Output("norm", "string", "Norm=", "Devanagari for Hindi, and standard spelling for English."),
    Output("upos", "tag", "UPOS", "The universal part of speech."),
    Output("head", "arc", "HEAD", "Counts from 1 within the sentence; 0 is the root."),
    Output("deprel", "relation", "DEPREL", "The relation to the head.", has_confidence=False),
)

FIELDS: frozenset[Field] = frozenset(output.name for output in OUTPUTS)
WITH_CONFIDENCE: tuple[Field, ...] = tuple(output.name for output in OUTPUTS if output.has_confidence)
# The outputs that a network scores with one linear layer over each word.
TAGGED: tuple[Field, ...] = tuple(output.name for output in OUTPUTS if output.kind in ("tag", "span"))
