"""How likely a spelling is, out of context: the speller's score, weighed with what is known of the word."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from zlib import crc32

import numpy as np
import regex

from khichdi.doc import Candidate
from khichdi.normalize.options import UNSPELLED
from khichdi.storage.arrays import Array

_HEADWORD_BITS = {"hi": 2**23, "en": 2**22}

# The Hindi weights were fitted to rare words of HIENCS and Dakshina.
_HINDI_SHARPNESS = 0.8
_HEADWORD_WEIGHT = 30.0
_SPELLER_SHARE = 2.0
_LESS_USUAL_SIGNS = regex.compile(r"(?P<chandrabindu>ँ)|(?<![डढ])़|[नम]्[तदधपबभ]")
_GLIDE = regex.compile(r"(?<=[^्])य[ेी]")
_BROKEN_DEVANAGARI = regex.compile(
    r"""(?:^|\ )[\p{M}\ ] | \ $                          # a word that starts with a sign, or is empty
    | [\u0901-\u0914\u093e-\u094d][\u093c\u093e-\u094d]  # a vowel sign on something that is no consonant
    | [\u0901-\u0903\u094d][\u0901-\u0903]               # a nasal sign with no vowel to carry it""",
    regex.VERBOSE,
)

_ENGLISH_FREQUENCY_POWER = 0.3
# Changing correct English costs a user more than leaving a typo.
_REPAIR_WEIGHT = 0.03
_KEEP_FLOOR = 0.02
_SHORTEST_TRUSTED_HEADWORD = 5
_BRITISH = regex.compile(r"(?<=..)(?:our|is(?=e|ing|at)|re(?=s?$)|mme|ll(?=[eio]))")
_AMERICAN = {"our": "or", "is": "iz", "re": "er", "mme": "m", "ll": "l"}


def is_respelling(key: str, word: str) -> bool:
    """Whether `word` is just the American spelling of a British one, and so no repair."""
    return len(key) > 5 and word == _BRITISH.sub(lambda match: _AMERICAN[match[0]], key) != key


def normalised(weights: Mapping[str, float]) -> dict[str, float]:
    """Weights as probabilities, likeliest first."""
    total = sum(weights.values())
    return {word: weights[word] / total for word in sorted(weights, key=weights.__getitem__, reverse=True)}


def headword_bits(words: Iterable[str], language: str) -> Array:
    """A set of words as one bit each. It wrongly holds one other word in twenty, which ranking can bear."""
    bits = np.zeros(_HEADWORD_BITS[language], bool)
    bits[[crc32(word.encode()) % len(bits) for word in words]] = True
    return np.packbits(bits, bitorder="little")


def is_headword(word: str, bits: bytes) -> bool:
    byte, bit = divmod(crc32(word.encode()) % (8 * len(bits)), 8)
    return bool(bits[byte] >> bit & 1)


@dataclass(frozen=True)
class Ranker:
    language: str
    counts: Mapping[str, int]
    headwords: bytes  # of the bilingual lexicon, which has five times the words of the corpora
    hindi_frequency_power: float = 0.5

    def weigh(self, key: str, spelled: Iterable[Candidate]) -> dict[str, float]:
        """The probability of each spelling of a lower-case form."""
        if self.language == "hi":
            sound = (candidate for candidate in spelled if not _BROKEN_DEVANAGARI.search(candidate.form))
            return normalised(
                {word: (p * self._hindi_weight(key, word)) ** _HINDI_SHARPNESS for word, p in sound}
            )
        scores = dict(spelled)
        keep = scores.get(key, 0) + _KEEP_FLOOR
        if len(key) >= _SHORTEST_TRUSTED_HEADWORD and is_headword(key, self.headwords):
            keep *= _HEADWORD_WEIGHT
        repairs = {
            w: p * _REPAIR_WEIGHT for w, p in scores.items() if w in self.counts and not is_respelling(key, w)
        }
        return normalised(
            {
                word: p * self.counts.get(word, 1) ** _ENGLISH_FREQUENCY_POWER
                for word, p in (repairs | {key: keep}).items()
            }
        )

    def _hindi_weight(self, key: str, word: str) -> float:
        count = self.counts.get(word, 0)
        weight: float = max(count, 1) ** self.hindi_frequency_power
        if count or is_headword(word, self.headwords):
            weight *= _HEADWORD_WEIGHT
        if sign := _LESS_USUAL_SIGNS.search(word):
            weight *= 0.25 if sign["chandrabindu"] else 0.6
        if _GLIDE.search(word):
            # गयी for gayi, and गई for gai.
            weight *= 1.5 if "y" in key else 0.4
        return weight

    def blend(
        self, key: str, listed: Mapping[str, float], spelled: Iterable[Candidate], *, trusted: bool
    ) -> dict[str, float]:
        """A table's Hindi readings with the speller's. If the table is `trusted`, its own come first."""
        guessed = self.weigh(key, spelled)
        words = {word: p for word, p in listed.items() if word != UNSPELLED}
        if trusted and words:
            share = listed.get(UNSPELLED, min(words.values()) / 2)
        else:
            share = _SPELLER_SHARE + listed.get(UNSPELLED, 0)
        return normalised({w: words.get(w, 0) + share * guessed.get(w, 0) for w in words | guessed})
