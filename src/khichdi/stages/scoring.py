"""What the fast and the accurate model share: everything but the network that scores."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from khichdi.doc import Candidate
from khichdi.errors import ModelError
from khichdi.fields import START, TAGGED, Conventions, Field
from khichdi.grammar.lemmas import LEMMAS_FILE, Lemmatizer
from khichdi.networks.features import Types
from khichdi.normalize.keys import key_of
from khichdi.normalize.options import Readings
from khichdi.stage import Batch
from khichdi.stages.decisions import Decisions, NetworkScores
from khichdi.stages.morphology import FeatureChooser
from khichdi.stages.rivals import Tokens
from khichdi.stages.spans import find_names, find_sentences
from khichdi.stages.syntax import analyse_syntax
from khichdi.stages.words import DEFAULT_WEIGHTS, WordChooser
from khichdi.storage.folder import ModelFolder


class ScoringStage:
    """`folder` has the tables. With no `readings`, the model does not normalise.

    With `treebank_spelling`, the treebank's conventions include its variants of Hindi words, and its
    `treebank_tags` for words that are otherwise English, such as nationalities.
    """

    needs: frozenset[Field] = frozenset()

    def __init__(
        self,
        folder: ModelFolder,
        readings: Readings | None,
        *,
        labels: Mapping[str, Sequence[str]],
        calibration: Mapping[str, Sequence[float]],
        decoding: str | None = None,
        conventions: Conventions = "treebank",
        treebank_spelling: bool = False,
        treebank_tags: Mapping[str, str] | None = None,
        weights: Mapping[str, float] = DEFAULT_WEIGHTS,
        bundles: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self.folder, self.readings, self.conventions = folder, readings, conventions
        respells = conventions == "treebank" and treebank_spelling
        if respells and "treebank-norm" in calibration:
            # A treebank's exact spelling is harder to hit than one that readers accept.
            calibration = {**calibration, "norm": calibration["treebank-norm"]}
        self.decisions = decisions = Decisions(labels, calibration)
        self.words = readings and WordChooser(
            folder,
            readings,
            decisions,
            weights,
            decoding or "",
            conventions,
            respells,
            (respells and treebank_tags) or {},
        )
        self._features = None
        if labels.get("feats"):
            self._features = FeatureChooser(decisions, bundles or {}, standard=conventions == "ud")
        learned: dict[Field, object] = {field: labels.get(field) for field in TAGGED}
        learned |= {"norm": readings, "head": labels["deprel"], "deprel": labels["deprel"]}
        learned["lemma"] = LEMMAS_FILE in folder.manifest["files"]
        self.provides = frozenset(field for field, present in learned.items() if present)
        self.finds_sentences = bool(labels.get(START))

    def score(self, tokens: Tokens) -> NetworkScores:
        raise NotImplementedError

    def tokens_of(self, batch: Batch) -> Tokens:
        numbers = {form: number for number, form in enumerate(dict.fromkeys(batch.forms))}
        type_of = np.fromiter(map(numbers.__getitem__, batch.forms), np.intp, len(batch.forms))
        types = Types(list(numbers), self.readings)
        return Tokens(batch, types, type_of, types.shapes[type_of])

    def __call__(self, batch: Batch, wanted: frozenset[Field]) -> None:
        if batch.forms:
            tokens = self.tokens_of(batch)
            self.decide(tokens, self.score(tokens), wanted)

    def decide(self, tokens: Tokens, scores: NetworkScores, wanted: frozenset[Field]) -> None:
        batch, decisions = tokens.batch, self.decisions
        asked, had = wanted, set(batch.columns)
        wanted = self._with_prerequisites(wanted)
        if batch.passages and self.finds_sentences:
            find_sentences(batch, scores, decisions, tokens.shapes)
        weighed = self.words.weigh(tokens, scores) if self.words and "lang" in wanted else None
        names = None
        if "entity" in self.provides and wanted & {"entity", "lang"}:
            as_words = weighed.chance_of_change() if weighed else np.zeros(len(batch.forms))
            names = find_names(batch, scores, decisions, tokens.shapes, as_words)
        if self.words and weighed:
            self.words.choose(tokens, weighed, names, norms_wanted="norm" in wanted)
        elif "lang" in wanted:
            decisions.tag(batch, "lang", scores.tag("lang"))
        if names and "entity" in wanted:
            decisions.fill(batch, "entity", decisions.named("entity", names.tags), names.probabilities)
        analyse_syntax(batch, wanted, scores, decisions, self.conventions)
        if self._features and "feats" in wanted:
            self._features(batch, scores)
        if "lemma" in wanted:
            self._fill_lemmas(batch)
        for field in wanted.intersection(TAGGED).difference(_WITH_OWN_RULES):
            decisions.tag(batch, field, scores.tag(field))
        for field in wanted - asked - had - {"lang"}:
            del batch.columns[field]
            batch.confidence.pop(field, None)

    def _fill_lemmas(self, batch: Batch) -> None:
        columns = batch.columns
        words = columns.get("norm", batch.forms)
        lemmas, probabilities = self._lemmatizer(
            words, columns.get("upos"), columns.get("lang"), columns.get("feats")
        )
        if "norm" in batch.confidence:
            probabilities *= batch.confidence["norm"]
        self.decisions.fill(batch, "lemma", lemmas, probabilities)

    @cached_property
    def _lemmatizer(self) -> Lemmatizer:
        return Lemmatizer.open(self.folder)

    def _with_prerequisites(self, wanted: frozenset[Field]) -> frozenset[Field]:
        if "lemma" in wanted:
            wanted |= {"feats"}
        if "feats" in wanted:
            wanted |= {"upos", "norm"}
        if self.conventions == "ud" and wanted & {"upos", "head", "deprel"}:
            wanted |= {"norm"}  # which words can be auxiliaries
        if wanted & {"norm", "entity"}:
            wanted |= {"lang"}
        return wanted & self.provides

    def transliterate(self, words: Sequence[str], n: int) -> list[list[Candidate]]:
        if not self.readings:
            raise ModelError(f"{self.folder.path}: this model cannot transliterate")
        return self.readings.ranked(list(map(key_of, words)), n)


# Any other tag in the table of outputs is just its likeliest label.
_WITH_OWN_RULES = ("lang", "entity", "upos", "feats")
