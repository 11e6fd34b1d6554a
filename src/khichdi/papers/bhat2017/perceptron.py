"""The transliterator and normaliser of section 4: an averaged structured perceptron (Collins 2002).

It tags each typed letter with the piece of the standard word that it stands for.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from khichdi.doc import Candidate
from khichdi.normalize.speller import INPUTS, can_spell, encode
from khichdi.papers.bhat2017.alignment import align
from khichdi.storage.arrays import pack_strings, unpack_strings

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]

ALPHABET = INPUTS["en"]
# A letter chooses among the pieces that it most often stands for.
CHOICES = 32
BUCKETS = 2**18 - 5
REACH = 4
# A feature is a run of letters around the one being tagged, as (first, last) offsets.
SPANS = [(a, b) for a in range(-REACH, 1) for b in range(REACH + 1) if b - a <= 4]
SPANS += [(offset, offset) for offset in (-3, -2, 2, 3)]
TRAINING_WIDTH = 4
BATCH_WORDS = 64


@dataclass(frozen=True)
class Perceptron:
    pieces: list[str]  # the first stands for the start of a word
    choices: Ints  # [letter, choice]: a piece, or 0 where the letter has no more
    emissions: Floats  # [feature, choice]
    transitions: Floats  # [piece, next piece]

    @classmethod
    def train(cls, pairs: Sequence[tuple[str, str]], epochs: int) -> "Perceptron":
        aligned = align([pair for pair in pairs if can_spell(pair[0], "en")])
        seen: dict[str, Counter[str]] = defaultdict(Counter)
        for form, parts in aligned:
            for letter, piece in zip(form, parts, strict=True):
                seen[letter][piece] += 1
        listed = [[piece for piece, _ in seen[letter].most_common(CHOICES)] for letter in ALPHABET]
        pieces = ["^", *sorted({piece for row in listed for piece in row})]
        choices = np.array([[*map(pieces.index, row), *[0] * (CHOICES - len(row))] for row in listed])
        places = {
            (x, piece): i for x, row in zip(ALPHABET, listed, strict=True) for i, piece in enumerate(row)
        }
        tagged = [
            (form, [places.get(pair, -1) for pair in zip(form, parts, strict=True)])
            for form, parts in aligned
        ]
        tagged = [example for example in tagged if min(example[1]) >= 0]

        shapes = (BUCKETS, CHOICES), (len(pieces), len(pieces))
        model, totals = (cls(pieces, choices, *(np.zeros(x, np.float32) for x in shapes)) for _ in range(2))
        random, step = Random(0), 0
        for _ in range(epochs):
            random.shuffle(tagged)
            batches = list(_batches([form for form, _ in tagged]))
            for indices, letters in random.sample(batches, len(batches)):
                features, gold = _features(letters), np.array([tagged[i][1] for i in indices])
                found = model._search(letters, features, TRAINING_WIDTH)[:, 0]
                wrong = (found != gold).any(1)
                for tags, sign in ((gold, 1), (found, -1)):
                    model._add(letters[wrong], features[wrong], tags[wrong], sign)
                    totals._add(letters[wrong], features[wrong], tags[wrong], sign * step)
                step += 1
        # The mean of the weights over all steps, by Daumé's identity.
        for weights, total in ((model.emissions, totals.emissions), (model.transitions, totals.transitions)):
            weights -= total / max(step, 1)
        return model

    def nbest(self, words: Sequence[str], n: int) -> list[list[Candidate]]:
        """A perceptron gives no probabilities, so a candidate's score falls with its rank alone."""
        results: list[list[Candidate]] = [[] for _ in words]
        for indices, letters in _batches(words):
            # Several taggings can spell one word, so the beam is wider than the list.
            tags = self._search(letters, _features(letters), 2 * n)
            for index, paths in zip(indices, self.choices[letters[:, None], tags].tolist(), strict=True):
                spelled = ("".join(self.pieces[piece] for piece in path) for path in paths if all(path))
                forms = list(dict.fromkeys(filter(None, spelled)))[:n]
                total = sum(1 / rank for rank in range(1, len(forms) + 1))
                results[index] = [Candidate(form, 1 / rank / total) for rank, form in enumerate(forms, 1)]
        return results

    def _search(self, letters: Ints, features: Ints, width: int) -> Ints:
        """Beam search. The result is [word, rank, letter] choices."""
        pieces = self.choices[letters]
        emissions = np.where(pieces > 0, self.emissions[features].sum(2), np.float32(-1e9))
        rows = np.arange(len(letters))[:, None]
        scores, last = np.zeros((len(letters), 1), np.float32), np.zeros((len(letters), 1), np.int64)
        paths = np.zeros((len(letters), 1, 0), np.int64)
        for i in range(letters.shape[1]):
            totals = (
                scores[:, :, None]
                + emissions[:, None, i]
                + self.transitions[last[:, :, None], pieces[:, None, i]]
            )
            totals = totals.reshape(len(letters), -1)
            kept = np.argsort(-totals, axis=1)[:, :width]
            parents, choices = np.divmod(kept, CHOICES)
            scores, last = totals[rows, kept], pieces[rows, i, choices]
            paths = np.concatenate([paths[rows, parents], choices[:, :, None]], 2)
        return paths

    def _add(self, letters: Ints, features: Ints, tags: Ints, amount: int) -> None:
        pieces = self.choices[letters, tags]
        previous = np.concatenate([np.zeros_like(pieces[:, :1]), pieces[:, :-1]], 1)
        np.add.at(
            self.emissions.reshape(-1), (features * CHOICES + tags[:, :, None]).ravel(), np.float32(amount)
        )
        np.add.at(self.transitions, (previous, pieces), np.float32(amount))

    def to_bytes(self) -> bytes:
        return save(vars(self) | {"pieces": pack_strings(self.pieces)})

    @classmethod
    def from_bytes(cls, data: bytes) -> "Perceptron":
        arrays = load(data)
        return cls(unpack_strings(arrays.pop("pieces")), **arrays)


def _batches(words: Sequence[str]) -> Iterator[tuple[list[int], Ints]]:
    """The indices and the letters of words that have one length."""
    by_length = defaultdict(list)
    for index, word in enumerate(words):
        if can_spell(word, "en"):
            by_length[len(word)].append(index)
    for length, group in by_length.items():
        for start in range(0, len(group), BATCH_WORDS):
            indices = group[start : start + BATCH_WORDS]
            yield indices, encode([words[index] for index in indices], ALPHABET, length)


def _features(letters: Ints) -> Ints:
    """[word, letter, span] hashes. Each includes the letter itself, which gives a choice its meaning."""
    length = letters.shape[1]
    padded = np.pad(letters, ((0, 0), (REACH, REACH)))
    hashes = []
    for number, (first, last) in enumerate(SPANS, 1):
        code = number * len(ALPHABET) + letters
        for offset in range(REACH + first, REACH + last + 1):
            code = code * 1009 % BUCKETS + padded[:, offset : offset + length]
        hashes.append(code * 1009 % BUCKETS)
    return np.stack(hashes, 2)
