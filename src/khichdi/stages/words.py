"""Choosing each word's reading, and a language tag that agrees with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from khichdi.doc import Candidate
from khichdi.fields import Conventions
from khichdi.languages import ENGLISH, HINDI, NAME, PAIR
from khichdi.normalize.evidence import log_softmax
from khichdi.normalize.guard import doubtful_loners, drop_weak_repairs, list_markers
from khichdi.normalize.keys import recase
from khichdi.normalize.neighbours import Neighbours
from khichdi.normalize.options import UNSPELLED, Kind, Readings
from khichdi.normalize.sentence import Decoding, SentenceDecoder, is_word
from khichdi.stages.decisions import UNKNOWN, Decisions, NetworkScores
from khichdi.stages.rivals import Rivals, Tokens, find_rivals, fit_among_neighbours
from khichdi.stages.spans import Names
from khichdi.stages.tags import narrow, possible_tags, tag_scores, tags_by_kind
from khichdi.storage.arrays import Array
from khichdi.storage.folder import ModelFolder
from khichdi.text.shapes import Shape

# What each kind of evidence weighs where a manifest does not say, as format 1 does not.
DEFAULT_WEIGHTS = {"prior": 1.0, "context": 0.7}
_SPELLER_ACCURACY = 0.45
_TRIGRAM_WEIGHT = 0.5
_IS_HINDI = np.array([kind in (Kind.HINDI, Kind.MIXED) for kind in Kind])


class Weighed(NamedTuple):
    """All that is known of a batch's words before any is decided."""

    # Log-probabilities [tokens, tags], with -inf for what is ruled out.
    languages: Array
    settled_by_script: Array
    rivals: Rivals
    scores: Array  # the rivals' log-probabilities

    def chances(self, places: Array) -> Array:
        """The probability of one reading of each token."""
        chances, tokens = np.ones(len(places), np.float32), self.rivals.tokens
        chances[tokens] = np.exp(self.scores[np.arange(len(tokens)), places[tokens]])
        return chances

    def chance_of_change(self) -> Array:
        chances: Array = 1 - self.chances(np.zeros(len(self.languages), np.intp))
        return chances


@dataclass(frozen=True)
class WordChooser:
    folder: ModelFolder
    readings: Readings
    decisions: Decisions
    weights: Mapping[str, float]
    decoding: str
    conventions: Conventions
    spells_as_treebank: bool
    retagged: Mapping[str, str]

    def weigh(self, tokens: Tokens, scores: NetworkScores) -> Weighed:
        tags = self.decisions.labels["lang"]
        possible = possible_tags(tags, tokens.types)[tokens.type_of]
        languages = tag_scores(tokens.batch, scores.tag("lang"), possible, tags)
        given = self.decisions.given(tokens.batch, "lang")
        is_given = given != UNKNOWN
        languages[is_given] = np.where(np.arange(len(tags)) == given[is_given, None], 0, -np.inf)
        probabilities = np.exp(languages)
        if not self.readings.across_languages:
            probabilities = np.eye(len(tags))[languages.argmax(axis=1)]
        by_kind = [probabilities[:, fitting].sum(axis=1) for fitting in tags_by_kind(tags)]
        rivals = find_rivals(tokens, scores, np.column_stack(by_kind))
        if "neighbours" in self.weights:
            first_look = rivals.scores(self.weights)
            rivals.evidence["neighbours"] = fit_among_neighbours(tokens, rivals, first_look, self._neighbours)
        return Weighed(languages, possible.sum(axis=1) == 1, rivals, rivals.scores(self.weights))

    def choose(self, tokens: Tokens, weighed: Weighed, names: Names | None, *, norms_wanted: bool) -> None:
        rivals, batch = weighed.rivals, tokens.batch
        strong = drop_weak_repairs(weighed.scores, rivals.kinds, tokens.shapes, batch.bounds, rivals.tokens)
        places = np.zeros(len(tokens.shapes), np.intp)
        places[rivals.tokens] = (strong + np.log(_SPELLER_ACCURACY) * rivals.evidence["unspelled"]).argmax(
            axis=1
        )
        places[list_markers(batch.forms, batch.bounds)] = 0
        # A treebank has its own idea of a name, which only the language tagger has learned.
        is_name = names.inside if names and self.conventions == "ud" else None
        if is_name is not None:
            places[is_name & (weighed.languages[:, self._tags.index(NAME)] > -np.inf)] = 0
        if self.readings.across_languages:
            kinds = tokens.options.kinds[tokens.type_of, places]
            passages = batch.passages or batch.bounds
            loners = doubtful_loners(tokens.keys(), kinds, weighed.chances(places), tokens.shapes, passages)
            # A word that is given as Hindi cannot stay.
            places[loners[weighed.chance_of_change()[loners] < 1]] = 0
        self._fill_languages(tokens, weighed, places, is_name)
        if not norms_wanted:
            return
        if self.decoding != "context":
            places = self._by_trigrams(tokens)
        confidence = weighed.chances(places)
        if not self.readings.across_languages:
            confidence *= np.exp(weighed.languages.max(axis=1))
        self._fill_norms(tokens, places, confidence)

    @property
    def _tags(self) -> Sequence[str]:
        return self.decisions.labels["lang"]

    def _fill_languages(self, tokens: Tokens, weighed: Weighed, places: Array, is_name: Array | None) -> None:
        rivals, scores = weighed.rivals, weighed.languages
        kinds = tokens.options.kinds[tokens.type_of, places]
        if self.readings.across_languages:
            scores = narrow(scores, tags_by_kind(self._tags)[kinds] | (tokens.shapes > Shape.MIXED)[:, None])
        if is_name is not None:
            scores = narrow(scores, np.equal(self._tags, NAME) == is_name[:, None])
        tags = scores.argmax(axis=1)
        confidence = np.exp(scores[np.arange(len(tags)), tags])
        if self.readings.across_languages:
            # The tagger and the readings are two opinions on whether the word is Hindi.
            same_side = _IS_HINDI[rivals.kinds] == _IS_HINDI[kinds[rivals.tokens], None]
            second = (np.exp(weighed.scores) * same_side).sum(axis=1)
            confidence[rivals.tokens] = np.sqrt(confidence[rivals.tokens] * second)
        named = self.decisions.named("lang", tags)
        if self.retagged:
            pairs = zip(named, tokens.keys(), places.tolist(), strict=True)
            named = [
                self.retagged.get(key, tag) if tag == ENGLISH.tag and not place else tag
                for tag, key, place in pairs
            ]
        self.decisions.fill(tokens.batch, "lang", named, confidence, weighed.settled_by_script)

    def _fill_norms(self, tokens: Tokens, places: Array, probabilities: Array) -> None:
        batch, options, keys = tokens.batch, tokens.options, tokens.keys()
        forms = np.array(batch.forms, object)
        kinds = options.kinds[tokens.type_of, places]
        norms = np.where(places > 0, options.words[tokens.type_of, places], forms)
        repaired = kinds == Kind.REPAIR
        norms[repaired] = list(map(recase, norms[repaired], forms[repaired]))
        roman = tokens.shapes <= Shape.MIXED
        # A word that is given as Hindi may have no such reading in the table.
        unread = np.flatnonzero(
            roman & (places == 0) & (np.array(batch.columns["lang"], object) == HINDI.tag)
        )
        norms[[i for i in unread.tolist() if keys[i].isalpha()]] = UNSPELLED
        unspelled = np.flatnonzero(roman & (norms == UNSPELLED))
        spelled = np.array(self.readings.spell(keys[unspelled].tolist()), object)
        norms[unspelled] = np.where(spelled == keys[unspelled], forms[unspelled], spelled)
        probabilities[unspelled] *= _SPELLER_ACCURACY
        if self.spells_as_treebank:
            hindi = _IS_HINDI[kinds]
            norms[hindi] = list(map(self.readings.as_in_treebank, keys[hindi], norms[hindi]))
        self.decisions.fill(batch, "norm", norms.tolist(), probabilities, ~roman)

    def _by_trigrams(self, tokens: Tokens) -> Array:
        """The places that the 2018 paper's decoders choose, among the readings in each word's language."""
        batch, options = tokens.batch, tokens.options
        langs = batch.columns["lang"]
        kinds, priors = options.kinds[tokens.type_of], options.priors[tokens.type_of]
        hindi, english = (np.array(langs, object)[:, None] == tag for tag in PAIR)
        agrees = np.where(
            hindi, kinds == Kind.HINDI, (kinds == Kind.KEEP) | (english & (kinds == Kind.REPAIR))
        )
        priors = np.where(agrees, priors, -np.inf)
        priors[priors.max(axis=1) == -np.inf, 0] = 0
        every = np.arange(len(langs))
        probabilities = np.exp(
            drop_weak_repairs(log_softmax(priors), kinds, tokens.shapes, batch.bounds, every)
        )
        ranked = np.argsort(-probabilities, axis=1, kind="stable")
        given: Sequence[str | None] = batch.columns.get("norm") or [None] * len(langs)
        candidates: list[list[Candidate]] = []
        for index, (form, norm) in enumerate(zip(batch.forms, given, strict=True)):
            words, shares = options.words[tokens.type_of[index]], probabilities[index]
            found = [
                Candidate(words[p] if p else form, shares[p]) for p in ranked[index].tolist() if shares[p]
            ]
            candidates.append(([Candidate(norm, 1.0)] if norm else found) if is_word(form) else [])
        chosen = self._trigram_decoder.choose(candidates, langs, batch.bounds, cast(Decoding, self.decoding))
        places: Array = ranked[every, chosen]
        return places

    @cached_property
    def _trigram_decoder(self) -> SentenceDecoder:
        return SentenceDecoder.load(self.folder, _TRIGRAM_WEIGHT)

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours(self.folder)
