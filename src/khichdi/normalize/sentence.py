"""Choosing among candidate spellings in context: section 2.2 of Bhat et al. 2018."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import log
from typing import Literal, get_args

import numpy as np
from safetensors.numpy import load

from khichdi.decoding.viterbi import best_paths
from khichdi.doc import Candidate
from khichdi.languages import PAIR
from khichdi.normalize.keys import key_of
from khichdi.normalize.ngram import END, START, UNKNOWN, Floats, Ints, TrigramModel
from khichdi.storage.folder import ModelFolder
from khichdi.text.scripts import is_universal

Decoding = Literal["three-step", "fragment", "first-best"]
DECODINGS = get_args(Decoding)
MODEL_FILE = "trigrams.{}.safetensors"
LEXICON_FILE = "translations.safetensors"


def is_word(form: str) -> bool:
    """Whether the language models see a token. Most Hindi text lacks punctuation, so they see none."""
    return not is_universal(form)


@dataclass(frozen=True)
class SentenceDecoder:
    """`translations[lang]` is [word id in the other language, rank]: ids in `lang`, padded with UNKNOWN."""

    models: Mapping[str, TrigramModel]
    translations: Mapping[str, Ints]
    # How much the language model counts beside the candidates' own probabilities.
    lm_weight: float = 1.0

    @classmethod
    def load(cls, folder: ModelFolder, lm_weight: float = 1.0) -> "SentenceDecoder":
        # English is decoded first.
        models = {
            lang: TrigramModel.from_bytes(folder.read(MODEL_FILE.format(lang))) for lang in reversed(PAIR)
        }
        return cls(models, load(folder.read(LEXICON_FILE)), lm_weight)

    def choose(
        self,
        options: Sequence[Sequence[Candidate]],
        langs: Sequence[str],
        bounds: Sequence[int],
        decoding: Decoding,
    ) -> list[int]:
        """Which of each token's options, given best first, to take. A token with none is passed over."""
        chosen = [0] * len(options)
        if decoding == "first-best":
            return chosen
        sentences = [[i for i in range(start, end) if options[i]] for start, end in pairwise(bounds)]
        for lang, other in zip(self.models, reversed(list(self.models)), strict=True):
            spans = sentences if decoding == "three-step" else _fragments(sentences, langs, other)
            spans = [span for span in spans if any(langs[i] == lang and len(options[i]) > 1 for i in span)]
            tokens = [i for span in spans for i in span]
            if not tokens:
                continue
            # The other language's words are translated from their best form so far: the first best in
            # step one, and the decoded form in step two.
            columns = [
                self._spellings(options[i], lang)
                if langs[i] == lang
                else self._equivalents(options[i][chosen[i]].form, lang, other)
                for i in tokens
            ]
            edges = np.cumsum([0, *map(len, spans)]).tolist()
            path = best_paths(*_lattice(columns), edges, self.models[lang].score, START, END)
            for i, choice in zip(tokens, path.tolist(), strict=True):
                if langs[i] == lang:
                    chosen[i] = choice
        return chosen

    def _spellings(self, options: Sequence[Candidate], lang: str) -> list[tuple[int, float]]:
        """A spelling of several words stands in the lattice as its first, and pays for the rest alone."""
        model = self.models[lang]
        column = []
        for form, probability in options:
            first, *rest = model.ids(key_of(form).split(" "))
            weight = log(max(probability, 1e-30)) / self.lm_weight
            column.append((first, weight + sum(model.log_probs[0][word] for word in rest)))
        return column

    def _equivalents(self, form: str, lang: str, other: str) -> list[tuple[int, float]]:
        (itself,), (source,) = (self.models[side].ids([key_of(form)]) for side in (lang, other))
        words = {itself, *self.translations[lang][source].tolist()} - {UNKNOWN}
        return [(word, 0.0) for word in sorted(words) or [UNKNOWN]]


def _fragments(sentences: list[list[int]], langs: Sequence[str], other: str) -> list[list[int]]:
    """The runs of tokens between the other language's words."""
    fragments: list[list[int]] = []
    for sentence in sentences:
        fragments.append([])
        for i in sentence:
            if langs[i] == other:
                fragments.append([])
            else:
                fragments[-1].append(i)
    return fragments


def _lattice(columns: list[list[tuple[int, float]]]) -> tuple[Ints, Floats]:
    sizes = np.array([len(column) for column in columns])
    filled = np.arange(sizes.max()) < sizes[:, None]
    words, weights = np.full(filled.shape, UNKNOWN), np.full(filled.shape, -np.inf, np.float32)
    words[filled], weights[filled] = zip(*(choice for column in columns for choice in column), strict=True)
    return words, weights
