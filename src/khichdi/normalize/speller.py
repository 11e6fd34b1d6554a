"""An attention encoder-decoder over characters (Bhat et al. 2018, section 2.2), run with beam search."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np

from khichdi.decoding.beam import beam_search
from khichdi.doc import Candidate
from khichdi.languages import HINDI, LANGUAGES
from khichdi.storage.arrays import Array
from khichdi.storage.folder import ModelFolder
from khichdi.storage.runtime import Graph

MAX_LETTERS = 24
_MAX_WORDS_AT_ONCE = 256
# Symbol 0 pads an input and ends an output.
INPUTS = {tag: "\0" + language.typed for tag, language in LANGUAGES.items()}
OUTPUTS = {tag: "\0 " + language.written for tag, language in LANGUAGES.items()}
TO_ROMAN, BY_SOUND = "roman", "devanagari"
# BY_SOUND learns from Hindi words and names too, so an English word starts with this mark.
AS_ENGLISH = "="
INPUTS[TO_ROMAN], OUTPUTS[TO_ROMAN] = "\0" + HINDI.written, "\0" + HINDI.typed
INPUTS[BY_SOUND], OUTPUTS[BY_SOUND] = "\0" + AS_ENGLISH + HINDI.typed, "\0" + HINDI.written


def can_spell(word: str, language: str) -> bool:
    return 0 < len(word) <= MAX_LETTERS and not word.strip(INPUTS[language][1:])


def padded_length(word: str) -> int:
    """The network sees its padding, so a word's padding must depend on that word alone."""
    return (len(word) + 3) // 4 * 4


def encode(words: Sequence[str], alphabet: str, length: int) -> Array:
    symbols = np.zeros(ord(max(alphabet)) + 1, np.int64)
    symbols[list(map(ord, alphabet))] = range(len(alphabet))
    return symbols[np.array(words, f"U{length}").view(np.uint32).reshape(len(words), length)]


class Speller:
    """Spells chat in standard Hindi or English ("hi", "en"), or changes a script (TO_ROMAN, BY_SOUND)."""

    def __init__(self, folder: ModelFolder, language: str) -> None:
        self.language = language
        self._encoder = Graph(folder, f"{language}.speller-encoder.onnx")
        self._decoder = Graph(folder, f"{language}.speller-decoder.onnx")

    def nbest(self, words: Sequence[str], n: int = 5, *, margin: float = 12.0) -> list[list[Candidate]]:
        """The likeliest spellings of each lower-case word; none for a word outside its alphabet."""
        groups = defaultdict(list)
        for index, word in enumerate(words):
            if can_spell(word, self.language):
                groups[padded_length(word)].append(index)
        alphabet = OUTPUTS[self.language]
        results: list[list[Candidate]] = [[] for _ in words]
        for length, group in groups.items():
            for start in range(0, len(group), _MAX_WORDS_AT_ONCE):
                indices = group[start : start + _MAX_WORDS_AT_ONCE]
                letters = encode([words[index] for index in indices], INPUTS[self.language], length)
                memory, states = self._encoder(letters=letters)
                step = partial(self._step, memory)
                found = beam_search(step, states, width=n, margin=margin, max_steps=2 * length + 6)
                for index, hypotheses in zip(indices, found, strict=True):
                    results[index] = [
                        Candidate("".join([alphabet[symbol] for symbol in symbols]), math.exp(score))
                        for symbols, score in hypotheses
                        if symbols
                    ]
        return results

    def _step(self, memory: Array, owners: Array, symbols: Array, states: Array) -> tuple[Array, Array]:
        log_probabilities, states = self._decoder(
            memory=memory, owners=owners, symbols=symbols, states=states
        )
        return log_probabilities, states
