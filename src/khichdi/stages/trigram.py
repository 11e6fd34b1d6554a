"""The stage that normalises as the papers do: five candidates a word, then a trigram search."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from khichdi.doc import Candidate
from khichdi.errors import ModelError
from khichdi.fields import Field
from khichdi.languages import ENGLISH, PAIR
from khichdi.normalize.keys import collapsed, key_of, recase
from khichdi.normalize.opening import open_readings
from khichdi.normalize.options import Kind
from khichdi.normalize.sentence import DECODINGS, Decoding, SentenceDecoder, is_word
from khichdi.normalize.speller import Speller
from khichdi.stage import Batch
from khichdi.storage.folder import ModelFolder

N_BEST = 5
_ROMAN = re.compile(r"[a-z]", re.IGNORECASE)

# (lower-case Roman words, their language, n) -> each word's candidates, best first; none leaves it alone.
Proposer = Callable[[list[str], str, int], list[list[Candidate]]]
# A form, its language tag, and its norm if that is already known.
_Token = tuple[str, str, str | None]


class SentenceNormalizer:
    """Chooses among any proposer's candidates. Only Roman words tagged Hindi or English can change."""

    needs: frozenset[Field] = frozenset({"lang"})
    provides: frozenset[Field] = frozenset({"norm"})

    def __init__(
        self, folder: ModelFolder, decoding: Decoding, propose: Proposer, lm_weight: float = 1.0
    ) -> None:
        if decoding not in DECODINGS:
            raise ModelError(
                f"{folder.path}: decoding must be one of {', '.join(DECODINGS)}, not {decoding!r}"
            )
        self.decoder = SentenceDecoder.load(folder, lm_weight)
        self.decoding = decoding
        self.propose = propose

    def __call__(self, batch: Batch, wanted: frozenset[Field]) -> None:
        langs = batch.columns["lang"]
        tokens = list(zip(batch.forms, langs, batch.columns.get("norm") or [None] * len(langs), strict=True))
        options = self._options(tokens, N_BEST)
        chosen = self.decoder.choose(options, langs, batch.bounds, self.decoding)
        batch.columns["norm"] = [
            candidates[choice].form if candidates else norm or form
            for (form, _, norm), candidates, choice in zip(tokens, options, chosen, strict=True)
        ]

    def transliterate(self, words: Sequence[str], n: int) -> list[list[Candidate]]:
        options = self._options([(word, "hi", None) for word in words], n)
        return [candidates or [Candidate(word, 1.0)] for word, candidates in zip(words, options, strict=True)]

    def _options(self, tokens: Sequence[_Token], n: int) -> list[list[Candidate]]:
        options = {t: [Candidate(t[2] or t[0], 1.0)] if is_word(t[0]) else [] for t in dict.fromkeys(tokens)}
        for lang in PAIR:
            undecided = [t for t in options if t[1:] == (lang, None) and options[t] and _ROMAN.search(t[0])]
            proposed = self.propose([key_of(form) for form, _, _ in undecided], lang, n) if undecided else []
            for token, candidates in zip(undecided, proposed, strict=True):
                if candidates:
                    options[token] = [Candidate(recase(word, token[0]), score) for word, score in candidates]
        return [options[token] for token in tokens]


class TrigramNormalizer(SentenceNormalizer):
    """The encoder-decoders propose the candidates. Format 1's manifests say so in `candidates`."""

    def __init__(
        self, folder: ModelFolder, decoding: Decoding = "three-step", candidates: str = "speller"
    ) -> None:
        super().__init__(folder, decoding, self._spell)
        self._readings = open_readings(folder)
        self._spellers = {tag: Speller(folder, tag) for tag in PAIR}

    def _spell(self, words: list[str], lang: str, n: int) -> list[list[Candidate]]:
        if lang == ENGLISH.tag:
            # The table only says which English is already correct; it proposes nothing.
            options = self._readings.options(words)
            repairs = np.where(options.kinds == Kind.REPAIR, options.priors, -np.inf).max(axis=1)
            words = [
                word if noisy else ""
                for word, noisy in zip(words, repairs > options.priors[:, 0], strict=True)
            ]
        return self._spellers[lang].nbest(list(map(collapsed, words)), n)
