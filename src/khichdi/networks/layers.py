"""The encoder block and the output layers that the fast and the accurate network share.

Every matrix product reads activations that are clipped to ±LIMIT. One fixed scale then turns them all
into 8-bit integers, with no calibration and no dependence on the batch.
"""

from collections.abc import Mapping, Sequence
from functools import cache, reduce
from operator import add
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from khichdi.languages import PAIR
from khichdi.networks.features import DISTANCES, distance_buckets
from khichdi.normalize.candidates import CONTEXT_CLASSES

LIMIT = 6.0
EPSILON = 1e-5
ATTENTION_HEADS = 4
KERNEL = 5
QUERY_WIDTH = 48
ARC_WIDTH = 96
_RELATION_WIDTH = 192
_MASKED = -1e4

Labels = Mapping[str, Sequence[str]]


def clip(values: Tensor) -> Tensor:
    return functional.hardtanh(values, -LIMIT, LIMIT)


def clipped_relu(values: Tensor) -> Tensor:
    return functional.hardtanh(values, 0.0, LIMIT)


@cache
def distances(length: int, device: torch.device) -> Tensor:
    """One-hot distance buckets [length, length, DISTANCES]; a product is faster to train than a gather."""
    with torch.inference_mode(False):
        return functional.one_hot(torch.tensor(distance_buckets(length)), DISTANCES).float().to(device)


def padding_bias(mask: Tensor) -> Tensor:
    """What to add to scores [b, n, n] so that no word attends or attaches to padding."""
    return (~mask * _MASKED)[:, None, :]


class Norm(nn.RMSNorm):
    def __init__(self, width: int) -> None:
        super().__init__(width, eps=EPSILON)

    def forward(self, x: Tensor) -> Tensor:
        return clip(super().forward(x.float()))


class SentenceDropout(nn.Dropout):
    """Drops the same features from every word of a sentence: on a CPU, random numbers are dear."""

    def forward(self, x: Tensor) -> Tensor:
        return x * super().forward(torch.ones_like(x[:, :1])) if self.training else x


class Block(nn.Module):
    """A depthwise convolution, attention with a distance bias, and a feed-forward layer."""

    def __init__(self, width: int, attention_width: int, dropout: float) -> None:
        super().__init__()
        self.convolution_norm, self.attention_norm, self.hidden_norm = Norm(width), Norm(width), Norm(width)
        self.convolution = nn.Conv1d(width, width, KERNEL, padding=KERNEL // 2, groups=width, bias=False)
        self.query, self.key, self.value = (nn.Linear(width, attention_width) for _ in range(3))
        # Each head starts with its own preference: near or far, to the left or to the right.
        offsets = torch.arange(DISTANCES) - DISTANCES // 2
        preferences = [
            -0.5 * (offsets - 2).abs(),
            -0.5 * (offsets + 2).abs(),
            -0.2 * offsets.abs(),
            0.0 * offsets,
        ]
        self.distance_bias = nn.Parameter(torch.stack(preferences))
        self.attended = nn.Linear(attention_width, width)
        self.hidden = nn.Linear(width, 2 * width, bias=False)
        self.output = nn.Linear(2 * width, width)
        self.dropout = SentenceDropout(dropout)

    def forward(self, x: Tensor, mask: Tensor, buckets: Tensor) -> Tensor:
        """States [b, n, width], with their mask [b, n] and the `distances` for their length."""
        # PyTorch's own depthwise convolution is slow to train on a CPU; shifted copies fuse when compiled.
        around = functional.pad(self.convolution_norm(x) * mask[..., None], (0, 0, KERNEL // 2, KERNEL // 2))
        taps = self.convolution.weight[:, 0].T.contiguous()
        x = x + clip(reduce(add, (around[:, i : i + x.shape[1]] * taps[i] for i in range(KERNEL))))
        normed = self.attention_norm(x)
        query, key, value = (
            layer(normed).unflatten(2, (ATTENTION_HEADS, -1)).transpose(1, 2)
            for layer in (self.query, self.key, self.value)
        )
        bias = (buckets @ self.distance_bias.T).permute(2, 0, 1)
        energies = query @ key.mT * query.shape[-1] ** -0.5 + bias + padding_bias(mask)[:, None]
        context = (energies.softmax(dim=-1) @ value).transpose(1, 2).flatten(2)
        x = x + self.dropout(self.attended(clip(context)))
        result: Tensor = x + self.dropout(self.output(clipped_relu(self.hidden(self.hidden_norm(x)))))
        return result


class Logits(NamedTuple):
    lang: Tensor  # [b, n, tags]
    upos: Tensor  # [b, n, tags]
    queries: Tensor  # [b, n, QUERY_WIDTH]
    arcs: Tensor  # [b, n, n]; a word that is its own head is the root


class Heads(nn.Module):
    """Taggers, the scorer of spellings in context, and the biaffine parser of Dozat and Manning (2017)."""

    def __init__(self, width: int, labels: Labels) -> None:
        super().__init__()
        self.labels = labels
        # A task with no labels keeps one unused output, so that every model has the same graph.
        self.lang, self.upos = (nn.Linear(width, max(1, len(labels[field]))) for field in ("lang", "upos"))
        self.query = nn.Linear(width, QUERY_WIDTH)
        self.class_vectors = nn.Embedding(len(PAIR) * CONTEXT_CLASSES, QUERY_WIDTH)
        nn.init.normal_(self.class_vectors.weight, std=0.02)
        self.dependent, self.governor = nn.Linear(width, ARC_WIDTH), nn.Linear(width, ARC_WIDTH)
        self.distance = nn.Linear(width, DISTANCES)
        self.pair = nn.Linear(2 * width, _RELATION_WIDTH)
        self.relation = nn.Linear(_RELATION_WIDTH, max(1, len(labels["deprel"])))

    def forward(self, states: Tensor, mask: Tensor) -> Logits:
        arcs = self.dependent(states) @ self.governor(states).mT * ARC_WIDTH**-0.5
        by_distance = torch.einsum(
            "bik,ijk->bij", self.distance(states), distances(mask.shape[1], mask.device)
        )
        arcs = arcs.float() + by_distance + padding_bias(mask)
        return Logits(self.lang(states).float(), self.upos(states).float(), self.query(states), arcs)

    def relations(self, words: Tensor, heads: Tensor) -> Tensor:
        logits: Tensor = self.relation(clipped_relu(self.pair(torch.cat((words, heads), dim=-1))))
        return logits.float()

    def class_table(self) -> Tensor:
        """The class vectors as inference reads them: [languages, classes, QUERY_WIDTH]."""
        return self.class_vectors.weight.detach().view(len(PAIR), CONTEXT_CLASSES, QUERY_WIDTH)

    def spellings(self, queries: Tensor, language: Tensor, classes: Tensor) -> Tensor:
        """Context scores [b, n, options] for the candidates' classes, in each word's language [b, n]."""
        vectors: Tensor = self.class_vectors(language[..., None] * CONTEXT_CLASSES + classes)
        return (vectors * queries[:, :, None]).sum(dim=-1)
