"""Batches cut from corpora on the training device, and respelled as they are drawn."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from khichdi.languages import PAIR
from khichdi.networks.layers import Labels
from khichdi.training.networks.encoded import LANG, MAX_TRAINING_LENGTH, Corpus, Respellings, Strings

_LENGTHS = (5, 8, 11, 14, 17, 20, 24, 29, 36, 48, 72, MAX_TRAINING_LENGTH)
HINDI, ENGLISH = range(len(PAIR))
NEITHER = -1

Shares = Mapping[str, float]


class Sample(NamedTuple):
    """Padded sentences; the first two axes of everything but `corpora` are [b, n]."""

    corpora: Tensor  # which corpus each sentence is from
    tokens: Tensor  # positions in the corpora, laid end to end
    mask: Tensor
    forms: Tensor
    norms: Tensor
    labels: Tensor
    weights: Tensor


class Lexis:
    """`Strings` on the device."""

    def __init__(self, strings: Strings, labels: Labels, device: torch.device) -> None:
        self.device = device
        arrays = (strings.keys, strings.variants, strings.options, strings.classes, strings.priors)
        self.keys, self.variants, self.options, self.classes, self.priors = (
            torch.from_numpy(array).to(device) for array in arrays
        )
        languages = [PAIR.index(tag) if tag in PAIR else NEITHER for tag in labels["lang"]]
        self.language_of_tag = torch.tensor(languages or [NEITHER], device=device)

    def language(self, sample: Sample) -> Tensor:
        """HINDI, ENGLISH or NEITHER for each word."""
        return self.language_of_tag[sample.labels[:, :, LANG, 0]]


def chance(like: Tensor, probability: float | Tensor) -> Tensor:
    return torch.rand(like.shape, device=like.device) < probability


class Batches:
    def __init__(self, corpora: Mapping[str, Corpus], device: torch.device) -> None:
        self.names = list(corpora)
        self._forms, self._norms, self._labels, self._weights = (
            torch.from_numpy(np.concatenate([getattr(corpus, name) for corpus in corpora.values()])).to(
                device
            )
            for name in ("forms", "norms", "labels", "weights")
        )
        lengths = [np.diff(corpus.bounds) for corpus in corpora.values()]
        self._lengths = torch.from_numpy(np.concatenate(lengths)).to(device)
        self._starts = self._lengths.cumsum(0) - self._lengths
        self._corpora = torch.from_numpy(np.repeat(range(len(lengths)), list(map(len, lengths)))).to(device)
        self._sizes = [len(corpus.forms) for corpus in corpora.values()]
        groups = torch.bucketize(self._lengths, torch.tensor(_LENGTHS, device=device))
        self._groups = [(groups == group).nonzero()[:, 0] for group in range(len(_LENGTHS))]

    def per_corpus(self, values: Mapping[str, float]) -> Tensor:
        """A tensor to index by a sample's `corpora`; 0 where no value is given."""
        return torch.tensor([values.get(name, 0) for name in self.names], device=self._forms.device)

    def mixture(self, shares: Shares, tokens: int) -> Iterator[Sample]:
        """Endless batches, each of about one length. Over many, each corpus gives its share of the tokens."""
        rates = {
            name: shares.get(name, 0) / max(1, size)
            for name, size in zip(self.names, self._sizes, strict=True)
        }
        weights = self.per_corpus(rates).double()[self._corpora]
        running_totals = [weights[group].cumsum(0) for group in self._groups]
        group_shares = torch.stack([weights[group].sum() for group in self._groups]).cpu() * torch.tensor(
            _LENGTHS
        )
        while True:
            group = int(torch.multinomial(group_shares, 1))
            totals = running_totals[group]
            points = torch.rand(max(1, tokens // _LENGTHS[group]), device=totals.device, dtype=totals.dtype)
            yield self._cut(
                self._groups[group][torch.searchsorted(totals, points * totals[-1])], _LENGTHS[group]
            )

    def in_order(self, tokens: int) -> Iterator[Sample]:
        """Every sentence once, with no padding."""
        for length in sorted(set(self._lengths.tolist())):
            sentences = (self._lengths == length).nonzero()[:, 0]
            yield from (self._cut(part, length) for part in sentences.split(max(1, tokens // length)))

    def _cut(self, sentences: Tensor, length: int) -> Sample:
        positions = torch.arange(length, device=sentences.device)
        mask = positions < self._lengths[sentences, None]
        tokens = self._starts[sentences, None] + positions * mask
        norms = self._norms[tokens].masked_fill(~mask, -1)
        weights = self._weights[tokens] * mask[:, :, None, None]
        return Sample(
            self._corpora[sentences],
            tokens,
            mask,
            self._forms[tokens],
            norms,
            self._labels[tokens].long(),
            weights,
        )


class Respeller:
    """Varies the surface of labelled sentences: other spellings of their words, and Hindi in Devanagari."""

    def __init__(self, respellings: Respellings, lexis: Lexis) -> None:
        self._lexis = lexis
        self._forms = torch.from_numpy(respellings.forms).to(lexis.device)
        # The extra last row is for the unknown norm, -1.
        self._rows = torch.full((len(lexis.keys) + 1,), -1, device=lexis.device)
        self._rows[torch.from_numpy(respellings.words)] = torch.arange(len(self._forms), device=lexis.device)

    def __call__(self, sample: Sample, rates: Tensor, guessed: Tensor) -> Sample:
        """`rates` is the share of Hindi words to respell in each corpus; English gets a third of it.

        Where a corpus's norms are `guessed`, only respelled words keep theirs. A guess rests on the form
        as it was typed, so beside that form it would teach a model to ignore the context.
        """
        language = self._lexis.language(sample)
        hindi = language == HINDI
        rows = self._rows[sample.norms]
        rate = rates[sample.corpora, None]
        respelled = (rows >= 0) & (language != NEITHER) & chance(rows, torch.where(hindi, rate, rate / 3))
        forms = torch.where(
            respelled, self._forms[rows, torch.randint_like(rows, self._forms.shape[1])], sample.forms
        )
        # Nine sentences in a hundred have all their Hindi in Devanagari, and three have some of it.
        devanagari_share = ((0.12 - torch.rand_like(rate)) / 0.03).clamp(0, 1)
        forms = torch.where(hindi & (sample.norms >= 0) & chance(rows, devanagari_share), sample.norms, forms)
        norms = sample.norms.masked_fill(guessed[sample.corpora, None] & ~respelled, -1)
        return sample._replace(forms=forms, norms=norms)
