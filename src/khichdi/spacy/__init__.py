"""The spaCy component: `spacy.blank("xx").add_pipe("khichdi")`."""

from functools import partial
from typing import cast

from spacy.language import Language

from khichdi.fields import Conventions, Script
from khichdi.pipeline import load
from khichdi.spacy.component import Component, LexiconFileComponent
from khichdi.spacy.tokens import Tokenizer

__all__ = ["Component", "Tokenizer", "make_component"]

_ASSIGNS = "pos tag morph lemma head dep norm is_sent_start ent_iob ent_type".split()


@Language.factory(
    "khichdi",
    default_config={
        "model": "fast",
        "lexicon": None,
        "tokenize": True,
        "script": "mixed",
        "conventions": None,
    },
    assigns=["doc.ents", *(f"token.{name}" for name in _ASSIGNS)],
)
def make_component(
    nlp: Language,
    name: str,
    model: str,
    lexicon: str | None,
    tokenize: bool,
    script: str,
    conventions: str | None,
) -> Component:
    """`tokenize` puts our tokeniser in the pipeline, so that the answers are those of `nlp(text)`."""
    # The pipeline checks both names, and its errors list the right ones.
    load_model = partial(load, model, conventions=cast(Conventions | None, conventions))
    if lexicon is None:
        component = Component(load_model(), cast(Script, script))
    else:
        component = LexiconFileComponent(load_model, lexicon, cast(Script, script))
    if tokenize:
        nlp.tokenizer = Tokenizer(nlp.vocab)
    return component
