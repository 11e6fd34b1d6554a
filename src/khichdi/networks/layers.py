"""The encoder block and the output layers that the fast and the accurate network share.

Every matrix product reads activations that are clipped to ±LIMIT. One fixed scale then turns them all
into 8-bit integers, with no calibration and no dependence on the batch.
"""

from collections.abc import Mapping, Sequence
from functools import cache, reduce
from operator import add

import torch
from torch import Tensor, nn
from torch.nn import functional

from khichdi.fields import START, TAGGED
from khichdi.networks.features import DISTANCES, distance_buckets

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


def run_blocks(blocks: nn.ModuleList, states: Tensor, mask: Tensor) -> Tensor:
    buckets = distances(mask.shape[1], mask.device)
    for block in blocks:
        states = block(states, mask, buckets)
    return states


class Taggers(nn.Module):
    """A linear layer for each task that tags words, under the task's name."""

    def __init__(self, width: int, labels: Labels) -> None:
        super().__init__()
        self.labels = labels
        self.tasks = [task for task in (*TAGGED, START) if labels.get(task)]
        for task in self.tasks:
            self.add_module(task, nn.Linear(width, len(labels[task])))

    def tag(self, task: str, states: Tensor) -> Tensor:
        logits: Tensor = self.get_submodule(task)(states)
        return logits.float()


class Heads(Taggers):
    """Taggers, the scorer of readings in context, and the biaffine parser of Dozat and Manning (2017)."""

    def __init__(self, width: int, labels: Labels, vector_rows: int = 0) -> None:
        super().__init__(width, labels)
        self.has_readings = vector_rows > 0
        if self.has_readings:
            self.query = nn.Linear(width, QUERY_WIDTH)
            self.reading_vectors = nn.Embedding(vector_rows, QUERY_WIDTH)
            nn.init.normal_(self.reading_vectors.weight, std=0.01)
        self.dependent, self.governor = nn.Linear(width, ARC_WIDTH), nn.Linear(width, ARC_WIDTH)
        self.distance = nn.Linear(width, DISTANCES)
        self.pair = nn.Linear(2 * width, _RELATION_WIDTH)
        # With no relations there is one unused output, so that every model has the same graphs.
        self.relation = nn.Linear(_RELATION_WIDTH, max(1, len(labels["deprel"])))

    def arcs(self, states: Tensor, mask: Tensor) -> Tensor:
        """Logits [b, n, n]; a word that is its own head is the root."""
        arcs = self.dependent(states) @ self.governor(states).mT * ARC_WIDTH**-0.5
        buckets = distances(mask.shape[1], mask.device)
        logits: Tensor = arcs.float() + torch.einsum("bik,ijk->bij", self.distance(states), buckets)
        return logits + padding_bias(mask)

    def relations(self, words: Tensor, heads: Tensor) -> Tensor:
        logits: Tensor = self.relation(clipped_relu(self.pair(torch.cat((words, heads), dim=-1))))
        return logits.float()

    def context(self, queries: Tensor, rows: Tensor) -> Tensor:
        """How well each reading fits, from its token's query and its rows [readings, parts]."""
        vectors: Tensor = self.reading_vectors(rows).sum(dim=1)
        return (vectors * queries).sum(dim=1)
