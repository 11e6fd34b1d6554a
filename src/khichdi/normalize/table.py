"""Each form's readings: from a table if the form is known, and from a search of the dictionary if not."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from khichdi.doc import Candidate
from khichdi.languages import HINDI
from khichdi.normalize.channel import is_typeable
from khichdi.normalize.dictionary import KEEP, NOTHING, UNLISTED, Dictionary, ending_row, identity, word_rows
from khichdi.normalize.evidence import letter_evidence, log_priors, search
from khichdi.normalize.keys import MAX_KEY_LENGTH, STRETCHED, plain, unstretched
from khichdi.normalize.options import Kind, Options
from khichdi.normalize.ranking import Ranker
from khichdi.normalize.speller import Speller
from khichdi.storage.arrays import Array, read_arrays, unpack_strings
from khichdi.storage.folder import ModelFolder
from khichdi.text.scripts import has_devanagari

TABLE_FILE = "readings.safetensors"
PLACES = 9
SCORER = "scorer."

_COMPOUND = re.compile(r"[a-z]{1,20}(?:-[a-z]{1,20}){1,4}")
_UNLIKELY = np.float32(-12)
_NARROW_MARGIN = 2.5
_WIDE_BEAM = 10
_MOSTLY = 0.9
# The speller runs for rare words, where frequency says little.
_FREQUENCY_POWER = 0.2
# The encoder is told how likely each kind of reading is, in these steps.
_PROBABILITY_STEPS = np.array([0.003, 0.03, 0.2, 0.5, 0.8, 0.97])


class _Rows(NamedTuple):
    """Readings as numbers of words. `own` is the word that each key is as it stands, or NOTHING."""

    words: Array
    priors: Array
    own: Array
    marks: Array


class ReadingTable:
    """The forms are in order of frequency. A form's mark is its part in names, and in other languages."""

    across_languages = True

    def __init__(self, folder: ModelFolder) -> None:
        self._folder = folder
        self._arrays = arrays = read_arrays(folder, TABLE_FILE)
        self.dictionary = Dictionary(arrays)
        forms = unpack_strings(arrays["forms"])
        self._numbers = dict(zip(forms, range(len(forms)), strict=True))
        self._sizes = arrays["sizes"]
        self._starts = np.cumsum(self._sizes, dtype=np.intp) - self._sizes
        self._scorer = {
            name.removeprefix(SCORER): array.astype(np.float64)
            for name, array in arrays.items()
            if name.startswith(SCORER)
        }
        self._english_headwords = arrays["english_headwords"].tobytes()

    def options(self, keys: Sequence[str]) -> Options:
        dictionary = self.dictionary
        rows = self._rows(keys)
        words = dictionary.words[rows.words]
        compounds = [i for i, key in enumerate(keys) if "-" in key and self._is_new_compound(key)]
        if compounds:
            words[compounds, 1], rows.priors[compounds, :2] = self._compounds([keys[i] for i in compounds])
            rows.words[compounds, 1] = UNLISTED
        kinds, endings = dictionary.kinds[rows.words], dictionary.endings[rows.words]
        named = rows.words.copy()
        named[:, 0] = rows.own
        own_vectors = np.where(dictionary.has_vector[named], word_rows(dictionary.identities[named]), endings)
        vectors = np.stack((own_vectors, endings), axis=2)
        return Options(words, kinds, rows.priors, vectors, self._hints(keys, rows, kinds))

    def _rows(self, keys: Sequence[str]) -> _Rows:
        find = self._numbers.get
        numbers = np.array([find(key, -1) for key in keys], np.intp)
        stretched, searched, letters = [], [], []
        for index in np.flatnonzero(numbers < 0).tolist():
            key = keys[index]
            if not key.isalpha() or len(key) > MAX_KEY_LENGTH:
                continue
            if STRETCHED.search(key) and (
                known := [n for form in unstretched(key) if (n := find(form)) is not None]
            ):
                numbers[index] = min(known)
                stretched.append(index)
            elif is_typeable(simple := plain(key)):
                searched.append(index)
                letters.append(simple)
        rows = self._look_up(numbers)
        if searched:
            rows.words[searched], rows.priors[searched] = self._search(letters)
            # An accent is typed on purpose.
            accented = [index for index in searched if not keys[index].isascii()]
            is_repair = self.dictionary.kinds[rows.words[accented]] == Kind.REPAIR
            rows.priors[accented] = np.where(is_repair, -np.inf, rows.priors[accented])
        if stretched:
            _offer_unstretched(rows, np.array(stretched))
        return rows

    def _look_up(self, numbers: Array) -> _Rows:
        """A form numbered -1 can only be kept."""
        known = numbers >= 0
        used = np.arange(PLACES) < (self._sizes[numbers] * known)[:, None]
        entries = (self._starts[numbers, None] + np.arange(PLACES))[used]
        words = np.full(used.shape, NOTHING, np.int32)
        priors = np.full(used.shape, -np.inf, np.float32)
        words[:, 0], priors[:, 0] = KEEP, 0
        words[used], priors[used] = self._arrays["choices"][entries], self._arrays["priors"][entries]
        return _Rows(
            words, priors, self._arrays["own"][numbers] * known, self._arrays["marks"][numbers] * known
        )

    def _search(self, keys: list[str]) -> tuple[Array, Array]:
        words, channel = search(self.dictionary, self._english_headwords, keys)
        evidence = letter_evidence(self.dictionary, self._english_headwords, keys, words, channel)
        return words, log_priors(self._scorer, words, evidence)

    def _is_new_compound(self, key: str) -> bool:
        return key not in self._numbers and _COMPOUND.fullmatch(key) is not None

    def _compounds(self, keys: list[str]) -> tuple[list[str], Array]:
        """Each key's hyphenated parts as Hindi, and the log-priors [keys, 2] of keeping it and of that."""
        split = [key.split("-") for key in keys]
        parts = [part for key in split for part in key]
        rows = self._rows(parts)
        hindi = np.where(self.dictionary.kinds[rows.words] == Kind.HINDI, rows.priors, -np.inf)
        best = rows.words[np.arange(len(parts)), hindi.argmax(axis=1)]
        spellings = np.where(best == KEEP, np.array(parts, object), self.dictionary.words[best])
        unlisted = np.flatnonzero(best == UNLISTED)
        spellings[unlisted] = self.spell([parts[i] for i in unlisted])
        sizes = np.array(list(map(len, split)))
        firsts = np.cumsum(sizes) - sizes
        both = np.column_stack((rows.priors[:, 0], hindi.max(axis=1))).clip(_UNLIKELY)
        priors = np.add.reduceat(both, firsts) / sizes[:, None]
        return ["-".join(word) for word in np.split(spellings, firsts[1:])], priors

    def _hints(self, keys: Sequence[str], rows: _Rows, kinds: Array) -> Array:
        """The likeliest Hindi and English words join a word's many spellings, and its Devanagari."""
        dictionary, every = self.dictionary, np.arange(len(keys))
        is_hindi, is_repair = (kinds == Kind.HINDI) | (kinds == Kind.MIXED), kinds == Kind.REPAIR
        as_hindi, as_english = (
            np.where(is_hindi, rows.priors, -np.inf),
            np.where(is_repair, rows.priors, -np.inf),
        )
        as_english[:, 0] = rows.priors[:, 0]
        hindi = rows.words[every, as_hindi.argmax(axis=1)]
        english = rows.words[every, as_english.argmax(axis=1)]
        english = np.where(english == KEEP, rows.own, english)
        identities, endings = dictionary.identities[hindi], dictionary.endings[hindi]
        for index in [i for i, key in enumerate(keys) if not key.isascii() and has_devanagari(key)]:
            identities[index], endings[index] = identity(keys[index]), ending_row(keys[index], Kind.HINDI)
        probabilities = np.exp(rows.priors)
        hindi_step, repair_step = (
            np.searchsorted(_PROBABILITY_STEPS, (probabilities * chosen).sum(axis=1))
            for chosen in (is_hindi, is_repair)
        )
        steps = np.ravel_multi_index((hindi_step, repair_step), (len(_PROBABILITY_STEPS) + 1,) * 2)
        hints = (identities, dictionary.identities[english], endings, steps, rows.marks)
        return np.column_stack(hints).astype(np.uint64)

    def spell(self, keys: Sequence[str]) -> list[str]:
        if not keys:
            return []
        spelled = self._speller.nbest(list(map(plain, keys)), 3, margin=_NARROW_MARGIN)
        return [
            next(iter(self._ranker.weigh(key, found)), key) for key, found in zip(keys, spelled, strict=True)
        ]

    def ranked(self, keys: Sequence[str], n: int) -> list[list[Candidate]]:
        options = self.options(keys)
        spelled = self._speller.nbest(list(map(plain, keys)), max(n, _WIDE_BEAM))
        ranked = []
        for key, found, words, kinds, priors in zip(keys, spelled, *options[:3], strict=True):
            hindi = np.isin(kinds, (Kind.HINDI, Kind.MIXED)) & (priors > -np.inf)
            listed = dict(zip(words[hindi], np.exp(priors[hindi]).tolist(), strict=True))
            # The Hindi readings of a name or an English word are only the nearest that a search found.
            is_hindi = key in self._numbers and sum(listed.values()) > _MOSTLY
            weights = self._ranker.blend(key, listed, found, trusted=is_hindi or not found)
            ranked.append([Candidate(*item) for item in (weights or {key: 1.0}).items()][:n])
        return ranked

    def as_in_treebank(self, key: str, word: str) -> str:
        spellings = self._treebank_spellings
        return spellings.get(f"{key} {word}") or spellings.get(f" {word}") or word.replace(" ", "")

    @cached_property
    def _treebank_spellings(self) -> Mapping[str, str]:
        """By form and word, or by the word alone after a space."""
        keys, spellings = (unpack_strings(self._arrays[f"treebank.{part}"]) for part in ("keys", "spellings"))
        return dict(zip(keys, spellings, strict=True))

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self._folder, HINDI.tag)

    @cached_property
    def _ranker(self) -> Ranker:
        hindi = (self.dictionary.kinds != Kind.REPAIR) & (self.dictionary.frequencies > 0)
        counts = np.expm1(self.dictionary.frequencies[hindi]).round().astype(int)
        known = dict(zip(self.dictionary.words[hindi].tolist(), counts.tolist(), strict=True))
        return Ranker(HINDI.tag, known, self._arrays["hindi_headwords"].tobytes(), _FREQUENCY_POWER)


def _offer_unstretched(rows: _Rows, stretched: Array) -> None:
    """Where the plain form is an English word as it stands, the stretched one is repaired to it."""
    english = stretched[rows.own[stretched] != NOTHING]
    rows.words[english, -1], rows.priors[english, -1] = rows.own[english], rows.priors[english, 0]
    rows.priors[english, 0] += _UNLIKELY / 3
    rows.own[english] = NOTHING
