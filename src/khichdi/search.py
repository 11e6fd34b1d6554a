"""Terms for a full-text index, so that a query finds a word in any spelling, inflection or script.

A word's terms are its form, its norm and its lemma, all in lower-case Roman, which any engine's default
tokeniser keeps whole. A query has no context to choose a reading by, so it asks for all the likely ones.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import regex

from khichdi.analysis import BATCH_TOKENS
from khichdi.batching import batched
from khichdi.doc import Doc, Sentence, Token
from khichdi.errors import InputError
from khichdi.fields import Field
from khichdi.languages import HINDI, NAME
from khichdi.normalize.speller import TO_ROMAN, can_spell
from khichdi.pipeline import Pipeline
from khichdi.text.scripts import canonical
from khichdi.text.segment import check_text

MAX_QUERY_CHARACTERS = 500

_FIELDS: tuple[Field, ...] = ("lang", "norm", "lemma")
_TERM = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*")
_CANDIDATES = 4
_LEAST_READING, _LEAST_SPELLING = 0.05, 0.04


class Search:
    """Store each text's `terms` in the index, and ask it for `fts5(query)` or `alternatives(query)`."""

    def __init__(self, nlp: Pipeline) -> None:
        self._nlp = nlp
        self._roman, self._devanagari = nlp.writer("roman"), nlp.writer("devanagari")

    def terms(self, texts: Iterable[str | None]) -> Iterator[str]:
        """Lazily yield each text's terms, separated by spaces."""
        return self.terms_of(self._nlp.pipe(texts, fields=_FIELDS))

    def terms_of(self, docs: Iterable[Doc]) -> Iterator[str]:
        """The same, for Docs that are already analysed."""
        for batch in batched((doc.tokens for doc in docs), len, BATCH_TOKENS):
            yield from map(" ".join, self._grouped_keys(batch))

    def alternatives(self, query: str) -> list[list[str]]:
        """For each word of the query, the terms of which a text needs any one.

        An alternative with spaces, as "kar do" for krdo, needs all of its terms.
        """
        if len(check_text(query)) > MAX_QUERY_CHARACTERS:
            raise InputError(
                f"a query of {len(query):,} characters is over the limit of {MAX_QUERY_CHARACTERS}"
            )
        tokens = [token for token in next(self._nlp.pipe([query], fields=_FIELDS)).tokens if _key(token.form)]
        readings = self._readings(tokens)
        spellings = self._spellings(tokens)
        alternatives = []
        for keys, typed in zip(self._grouped_keys(readings), spellings, strict=True):
            alternatives.append(list(dict.fromkeys(keys + typed)))
        return alternatives

    def fts5(self, query: str) -> str:
        """The query for SQLite's MATCH: all of its words, in any order. Nothing in it acts as an operator."""
        words = [" OR ".join(map(_all_of, alternatives)) for alternatives in self.alternatives(query)]
        return " AND ".join(f"({word})" for word in words) or '""'

    def _readings(self, tokens: Sequence[Token]) -> list[list[Token]]:
        """Each token, with each Hindi word that it may well be."""
        others = self._candidates([token.form.lower() for token in tokens], HINDI.tag, _LEAST_READING)
        docs = []
        for token, norms in zip(tokens, others, strict=True):
            words = [Token(token.form, lang=token.lang, norm=token.norm)]
            words += [Token(token.form, lang=HINDI.tag, norm=norm) for norm in norms]
            # Alone, a noun or a verb is often taken for a name, which has no other form.
            words += [word._replace(upos=upos) for upos in ("NOUN", "VERB") for word in words]
            docs.append(Doc("", [Sentence([word]) for word in words]))
        lemmatised = self._nlp.annotate(docs, fields=_FIELDS, keep=("lang", "norm", "upos"))
        return [[token, *doc.tokens] for token, doc in zip(tokens, lemmatised, strict=True)]

    def _spellings(self, tokens: Sequence[Token]) -> list[list[str]]:
        """How else people type each Hindi word. These find the texts in which it was misread."""
        spellings = self._candidates([token.norm or "" for token in tokens], TO_ROMAN, _LEAST_SPELLING)
        return [list(map(_key, each)) for each in spellings]

    def _candidates(self, words: Sequence[str], speller: str, least: float) -> list[list[str]]:
        spellable = [word if can_spell(word, speller) else "" for word in words]
        ranked = self._nlp.transliterate_many(spellable, _CANDIDATES)
        return [[form for form, score in found if score >= least] for found in ranked]

    def _grouped_keys(self, groups: Sequence[Sequence[Token]]) -> list[list[str]]:
        keys = iter(self._keys(list(chain.from_iterable(groups))))
        return [list(chain.from_iterable(islice(keys, len(group)))) for group in groups]

    def _keys(self, tokens: Sequence[Token]) -> list[list[str]]:
        """Each token's distinct terms."""
        rows = [(token.form, token.lang, token.norm, token.lemma) for token in tokens]
        if not rows:
            return []
        distinct = list(dict.fromkeys(rows))
        forms, langs, norms, lemmas = zip(*distinct, strict=True)
        # A name keeps its typed spelling, so Dilli meets Delhi by way of Devanagari.
        typed_names = [form if lang == NAME else None for form, lang in zip(forms, langs, strict=True)]
        names = self._devanagari.rewrite(forms, langs, typed_names)
        # With no tags, a word has one spelling whether or not it was taken for a name.
        untagged = [None] * len(distinct)
        columns = [self._roman.rewrite(forms, untagged, column) for column in (forms, norms, lemmas, names)]
        keys = {
            row: list(filter(None, dict.fromkeys(map(_key, spellings))))
            for row, *spellings in zip(distinct, *columns, strict=True)
        }
        return [keys[row] for row in rows]


def _key(spelling: str | None) -> str:
    if spelling is None:
        return ""
    if spelling.isascii() and spelling.isalnum():
        return spelling.lower()
    return " ".join(_TERM.findall(canonical(spelling).lower().replace("'", "").replace("’", "")))


def _all_of(alternative: str) -> str:
    return " AND ".join(f'"{term}"' for term in alternative.split())
