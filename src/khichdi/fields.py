"""The table of outputs. Writers, schemas, options, scoring, output layers, losses and export follow it.

A new tag is a row here, its attributes on `Token` and `Confidence`, and training data that has it.
"""

from typing import Literal, NamedTuple

Field = Literal["lang", "norm", "upos", "head", "deprel", "lemma", "feats", "entity"]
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
    Output("lang", "tag", "CSID=", "hi, en, mixed, other (language), ne (name), acro or univ."),
    Output("norm", "string", "Norm=", "Devanagari for Hindi, and standard spelling for English."),
    Output("upos", "tag", "UPOS", "The universal part of speech."),
    Output("head", "arc", "HEAD", "Counts from 1 within the sentence; 0 is the root."),
    Output("deprel", "relation", "DEPREL", "The relation to the head."),
    Output("lemma", "string", "LEMMA", "The dictionary form of the norm."),
    Output("feats", "tag", "FEATS", "UD's features, as in CoNLL-U; empty for a word that has none."),
    Output("entity", "span", "NER=", "B- or I- and then PER, LOC, ORG or MISC; O outside entities."),
)

FIELDS: frozenset[Field] = frozenset(output.name for output in OUTPUTS)
WITH_CONFIDENCE: tuple[Field, ...] = tuple(output.name for output in OUTPUTS if output.has_confidence)
# The outputs that a network scores with one linear layer over each word.
TAGGED: tuple[Field, ...] = tuple(output.name for output in OUTPUTS if output.kind in ("tag", "span"))

ENTITY_TYPES = ("PER", "LOC", "ORG", "MISC")
OUTSIDE = "O"
# "ud" is valid, standard UD, and "treebank" is as the training trees have it.
Conventions = Literal["ud", "treebank"]
# How norms are written: Hindi in Devanagari and English in Roman, or everything in one of them.
Script = Literal["mixed", "devanagari", "roman"]
# What a network tags beside the tokens' fields: whether a sentence starts at a word.
START = "start"
