"""Batches cut from corpora on the training device."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from khichdi.languages import ENGLISH, HINDI
from khichdi.networks.layers import Labels
from khichdi.normalize.options import UNSPELLED
from khichdi.stage import MAX_TRAINING_LENGTH
from khichdi.training.networks.encoded import UNKNOWN, Corpus, Strings

_LENGTHS = (5, 8, 11, 14, 17, 20, 24, 29, 36, 48, 72, MAX_TRAINING_LENGTH)
_SHORT = 2

Shares = Mapping[str, float]


class Sample(NamedTuple):
    """Padded passages; the first two axes of everything but `corpora` are [b, n]. See `Corpus`."""

    corpora: Tensor  # which corpus each passage is from
    tokens: Tensor  # positions in the corpora, laid end to end
    mask: Tensor
    forms: Tensor
    norms: Tensor
    sentences: Tensor
    languages: Tensor
    labels: dict[str, Tensor]
    weights: dict[str, Tensor]

    def best(self, task: str) -> Tensor:
        return self.labels[task][:, :, 0]

    def knows(self, task: str) -> Tensor:
        return self.weights[task][:, :, 0] > 0


class Lexis:
    """`Strings` on the device."""

    def __init__(self, strings: Strings, labels: Labels, device: torch.device) -> None:
        self.device, self.labels = device, labels
        self.keys, self.variants, self.features = map(
            self.tensor, (strings.keys, strings.variants, strings.features)
        )
        self.options, self.kinds, self.priors, self.vectors = map(
            self.tensor, (strings.options, strings.kinds, strings.priors, strings.vectors)
        )
        texts = strings.texts()
        forms = texts[: len(strings.keys)]
        self.is_short = self.tensor(np.array([len(form) <= _SHORT and form.isascii() for form in forms]))
        self.unspelled = texts.index(UNSPELLED) if UNSPELLED in texts else UNKNOWN

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def is_hindi(self, sample: Sample) -> Tensor:
        return self._is_tagged(sample, HINDI.tag)

    def is_english(self, sample: Sample) -> Tensor:
        return self._is_tagged(sample, ENGLISH.tag)

    def _is_tagged(self, sample: Sample, tag: str) -> Tensor:
        tags = self.labels["lang"]
        known = sample.knows("lang") | (sample.languages > 0)
        return known & (sample.best("lang") == (tags.index(tag) if tag in tags else UNKNOWN))


def chance(like: Tensor, probability: float | Tensor) -> Tensor:
    return torch.rand(like.shape, device=like.device) < probability


class Batches:
    def __init__(self, corpora: Mapping[str, Corpus], device: torch.device) -> None:
        def on_device(array: np.ndarray) -> Tensor:
            return torch.from_numpy(array).to(device)

        self.names = list(corpora)
        whole = Corpus.join(list(corpora.values()))
        self._forms, self._norms = on_device(whole.forms), on_device(whole.norms)
        self._sentences, self._languages = on_device(whole.sentences), on_device(whole.languages)
        self._labels = {task: on_device(labels) for task, labels in whole.labels.items()}
        self._weights = {task: on_device(weights) for task, weights in whole.weights.items()}
        self._starts, self._lengths = on_device(whole.bounds[:-1]), on_device(np.diff(whole.bounds))
        passages = list(map(len, corpora.values()))
        self._corpora = on_device(np.repeat(range(len(passages)), passages))
        self._sizes = {name: len(corpus.forms) for name, corpus in corpora.items()}
        groups = torch.bucketize(self._lengths, torch.tensor(_LENGTHS, device=device))
        self._groups = [(groups == group).nonzero()[:, 0] for group in range(len(_LENGTHS))]

    def per_corpus(self, values: Mapping[str, float]) -> Tensor:
        """A tensor to index by a sample's `corpora`; 0 where no value is given."""
        return torch.tensor([values.get(name, 0) for name in self.names], device=self._forms.device)

    def mixture(self, shares: Shares, tokens: int) -> Iterator[Sample]:
        """Endless batches, each of about one length. Over many, each corpus gives its share of the tokens."""
        rates = {name: shares.get(name, 0) / max(1, size) for name, size in self._sizes.items()}
        weights = self.per_corpus(rates).double()[self._corpora]
        running_totals = [weights[group].cumsum(0) for group in self._groups]
        group_weights = torch.stack([weights[group].sum() for group in self._groups]).cpu()
        while True:
            group = int(torch.multinomial(group_weights * torch.tensor(_LENGTHS), 1))
            totals, length = running_totals[group], _LENGTHS[group]
            points = torch.rand(max(1, tokens // length), device=totals.device, dtype=totals.dtype)
            yield self._cut(self._groups[group][torch.searchsorted(totals, points * totals[-1])], length)

    def in_order(self, tokens: int) -> Iterator[Sample]:
        """Every passage once, with no padding."""
        for length in sorted(set(self._lengths.tolist())):
            passages = (self._lengths == length).nonzero()[:, 0]
            yield from (self._cut(part, length) for part in passages.split(max(1, tokens // length)))

    def _cut(self, passages: Tensor, length: int) -> Sample:
        positions = torch.arange(length, device=passages.device)
        mask = positions < self._lengths[passages, None]
        tokens = self._starts[passages, None] + positions * mask
        return Sample(
            corpora=self._corpora[passages],
            tokens=tokens,
            mask=mask,
            forms=self._forms[tokens].long(),
            norms=self._norms[tokens].long().masked_fill(~mask, UNKNOWN),
            sentences=self._sentences[tokens],
            languages=self._languages[tokens] * mask,
            labels={task: labels[tokens].long() for task, labels in self._labels.items()},
            weights={task: weights[tokens] * mask[:, :, None] for task, weights in self._weights.items()},
        )
