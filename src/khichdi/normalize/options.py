"""What a form may be read as. Every way of choosing a norm starts from these options."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple, Protocol

from khichdi.doc import Candidate
from khichdi.storage.arrays import Array

# Stands for a Hindi word that no dictionary has. The speller is slow, so it runs only if this is chosen.
UNSPELLED = "<unspelled>"


class Kind(IntEnum):
    KEEP = 0
    HINDI = 1
    REPAIR = 2
    MIXED = 3  # an English stem with a Hindi ending


class Options(NamedTuple):
    """Each key's readings. The first keeps it as typed, and an unused place has the log-prior -inf."""

    words: Array  # [keys, places] of strings; the first place's is not read
    kinds: Array  # [keys, places]
    priors: Array  # [keys, places]
    vectors: Array  # [keys, places, parts]: the rows that add up to a reading's vector
    hints: Array  # [keys, hints]: numbers that tell the encoder what the table knows


class Readings(Protocol):
    """A model's spelling tables."""

    # Whether the priors compare readings of different languages. If not, the language is chosen first.
    across_languages: bool

    def options(self, keys: Sequence[str]) -> Options: ...

    def spell(self, keys: Sequence[str]) -> list[str]:
        """The Devanagari that UNSPELLED stands for, or else the key."""

    def ranked(self, keys: Sequence[str], n: int) -> list[list[Candidate]]:
        """Up to n Devanagari spellings of each key. This searches more widely than `options`."""

    def as_in_treebank(self, key: str, word: str) -> str:
        """A Hindi word as the training trees would write it."""
