"""Fitting the model of how words are typed, by expectation maximisation, and sampling from it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from random import Random

import numpy as np

from khichdi.normalize.channel import EMISSIONS, LETTERS, alike_pairs, forward, letters_of, typed_pieces
from khichdi.normalize.dictionary import MAX_UNITS
from khichdi.storage.arrays import Array
from khichdi.training.data.noise import romanise
from khichdi.training.spelling.units import ASPIRATION, NASAL, SCHWA, SILENT_SCHWA, Unit, units_of

_ROUNDS = 6
# A rarer unit is taken for its symbol in any context.
_LEAST_WORDS = 25
# What the symbol's habits are worth beside a unit's own counts, and chance beside a symbol's.
_SYMBOL_WEIGHT, _CHANCE_WEIGHT = 10.0, 3.0
_USUAL = {SCHWA: "a", SILENT_SCHWA: "", NASAL: "n", ASPIRATION: "h", " ": "", "'": "", "-": ""}


def _chance() -> Array:
    weights = np.zeros((LETTERS, LETTERS))
    weights[0, 0], weights[0, 1:], weights[1:, 1:] = 0.3, 0.5 / (LETTERS - 1), 0.2 / (LETTERS - 1) ** 2
    return weights.ravel()


class TypingModel:
    """`emissions` has a row for each unit of these words, after the padding's."""

    def __init__(self, words: Iterable[str]) -> None:
        counts = Counter(unit for word in words for unit in units_of(word))
        common = [unit for unit, count in counts.items() if count >= _LEAST_WORDS]
        symbols = list(dict.fromkeys(symbol for symbol, _, _ in counts))
        units: list[Unit] = [("", "", ""), *((symbol, "", "") for symbol in symbols), *common]
        self._numbers = {unit: number for number, unit in enumerate(units)}
        self._symbol_rows = np.array([self._numbers[symbol, "", ""] for symbol, _, _ in units])
        self.emissions = self._smoothed(np.array([_usual_spellings(symbol) for symbol, _, _ in units]))

    def units(self, words: Sequence[str]) -> Array:
        """[words, MAX_UNITS], padded. A symbol that the model lacks is left out."""
        find = self._numbers.get
        table = np.zeros((len(words), MAX_UNITS), np.uint16)
        for row, word in zip(table, words, strict=True):
            numbers = [number for unit in units_of(word) if (number := find(unit) or find((unit[0], "", "")))]
            row[: len(numbers)] = numbers
        return table

    def fit(self, pairs: Mapping[tuple[str, str], float]) -> None:
        """Learn from weighted pairs of a typeable form and its word."""
        letters, units = letters_of([form for form, _ in pairs]), self.units([word for _, word in pairs])
        weights, lengths = np.array(list(pairs.values())), np.count_nonzero(letters, axis=1)
        for _ in range(_ROUNDS):
            counts = np.zeros(self.emissions.size)
            for group in alike_pairs(lengths):
                counts += self._expected(letters[group, : lengths[group].max()], units[group], weights[group])
            self.emissions = self._smoothed(counts.reshape(self.emissions.shape))

    def _expected(self, letters: Array, units: Array, weights: Array) -> Array:
        """How often each unit is typed each way, summed over the alignments of these pairs."""
        table = self.emissions.ravel()
        *befores, final = forward(self.emissions, letters, units)
        ends = (np.count_nonzero(letters, axis=1), np.arange(len(letters)))
        # The probability of typing the rest of the form, as a share of the whole pair's.
        remaining = np.zeros(final.shape)
        remaining[ends] = weights / final[ends].astype(float).clip(1e-20)
        singles, doubles = typed_pieces(letters)
        counts = np.zeros(table.size)
        for position, before in reversed(list(enumerate(befores))):
            rows = units[:, position].astype(np.intp) * EMISSIONS
            earlier = np.zeros_like(remaining)
            for width, pieces in enumerate((np.zeros(before.shape, np.intp), singles, doubles)):
                onward = table[rows + pieces] * remaining[width:]
                earlier[: len(onward)] += onward
                counts += np.bincount(
                    (rows + pieces).ravel(), (before[: len(onward)] * onward).ravel(), table.size
                )
            remaining = earlier
        return counts

    def _smoothed(self, counts: Array) -> Array:
        by_symbol = np.zeros(counts.shape)
        np.add.at(by_symbol, self._symbol_rows, counts)
        by_symbol = _shares(by_symbol + _CHANCE_WEIGHT * _chance())
        emissions = _shares(counts + _SYMBOL_WEIGHT * by_symbol[self._symbol_rows])
        emissions[0] = np.arange(EMISSIONS) == 0
        return emissions.astype(np.float32)


def sample_forms(emissions: Array, units: Array, random: np.random.Generator) -> list[str]:
    """One way to type each row of units. It may be empty."""
    totals = _shares(emissions.astype(float)).cumsum(axis=1)
    # Adding each row's number to its totals lets one search serve them all.
    ladder = (totals + np.arange(len(totals))[:, None]).ravel()
    real = units > 0
    pieces = np.zeros(units.shape, np.intp)
    pieces[real] = (
        np.searchsorted(ladder, units[real] + random.random(real.sum()).clip(1e-9, 1 - 1e-9)) % EMISSIONS
    )
    letters = np.stack(np.divmod(pieces, LETTERS), axis=2).reshape(len(units), 2 * units.shape[1])
    codes = np.where(letters > 0, letters + ord("a") - 1, 0)
    lines = np.column_stack((codes, np.full(len(units), ord("\n")))).astype(np.uint8)
    return lines.tobytes().replace(b"\0", b"").decode().splitlines()


def _shares(counts: Array) -> Array:
    shares: Array = counts / counts.sum(axis=1, keepdims=True)
    return shares


def _usual_spellings(symbol: str) -> Array:
    """Counts to start from."""
    random = Random(0)
    if symbol in _USUAL or symbol.isascii():
        spellings = [_USUAL.get(symbol, symbol)] * 8
    else:
        spellings = [romanise(symbol + "्" * ("क" <= symbol[0] <= "ह"), random)[:2] for _ in range(8)]
    pieces = (
        letters_of([spelling.rjust(2, "\0") for spelling in spellings]).astype(np.intp).clip(max=LETTERS - 1)
    )
    return np.bincount(pieces[:, 0] * LETTERS + pieces[:, 1], minlength=EMISSIONS)
