"""The accurate model's network: low-rank adapters over XLM-R, which reads each sentence in two views."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from khichdi import fields
from khichdi.networks.device import has_int8
from khichdi.networks.integer import IntegerLinear
from khichdi.networks.layers import Block, Heads, Labels, Norm, SentenceDropout, Taggers, run_blocks
from khichdi.networks.pretrained import TYPICAL_TEXT
from khichdi.normalize.keys import key_of
from khichdi.storage.arrays import Array

START, PAD, END, UNKNOWN = 0, 1, 2, 3
POST_TASKS = ("lang", "entity", fields.START)
# Whose conventions to annotate in. The treebanks still differ after conversion, and users get the first.
STYLES = ("hiencs", "hdtb", "ewt", "tweebank")

_PIECES_PER_WORD = 6
_RANK = 24
# Below 1, so that one learning rate suits both the adapters and the new layers.
_SCALE = 0.5
_WIDTH, _POST_WIDTH = 256, 192


class LowRank(nn.Module):
    """A frozen linear layer with a trainable low-rank change (Hu et al. 2022)."""

    def __init__(self, frozen: nn.Linear) -> None:
        super().__init__()
        self.frozen, self._dtype = frozen, frozen.weight.dtype
        outputs, inputs = frozen.weight.shape
        self.down = nn.Parameter(torch.randn(inputs, _RANK, device=frozen.weight.device) * inputs**-0.5)
        self.up = nn.Parameter(torch.zeros(_RANK, outputs, device=frozen.weight.device))

    def forward(self, x: Tensor) -> Tensor:
        rows = x.to(self._dtype)
        return torch.addmm(
            self.frozen(rows), rows @ self.down.to(rows.dtype), self.up.to(rows.dtype), alpha=_SCALE
        )


def add_adapters(encoder: Any) -> None:
    encoder.requires_grad_(False)
    for name, layer in list(encoder.encoder.named_modules()):
        if isinstance(layer, nn.Linear):
            encoder.encoder.set_submodule(name, LowRank(layer))


@torch.no_grad()
def merge_adapters(network: nn.Module) -> None:
    for name, layer in list(network.named_modules()):
        if isinstance(layer, LowRank):
            layer.frozen.weight += _SCALE * (layer.down @ layer.up).T
            network.set_submodule(name, layer.frozen)


@torch.no_grad()
def use_integers(encoder: Any, tokenizer: Any, *, trainable: bool) -> None:
    """Put the encoder's frozen layers in 8 bits, where that is faster. Merge any adapters first."""
    if not has_int8(encoder.device):
        return
    layers = {name: m for name, m in encoder.encoder.named_modules() if isinstance(m, nn.Linear)}
    samples: dict[nn.Module, Tensor] = {}
    for layer in layers.values():
        layer.register_forward_pre_hook(lambda module, inputs: samples.update({module: inputs[0]}))
    encoder_states(encoder, torch.tensor([tokenizer(TYPICAL_TEXT)["input_ids"]]))
    while layers:  # one at a time, so that each float matrix is freed as it is replaced
        name, layer = layers.popitem()
        encoder.encoder.set_submodule(name, IntegerLinear(layer, samples.pop(layer), trainable=trainable))


def word_pieces(tokenizer: Any, words: Sequence[str]) -> Array:
    """[words, 6], padded. The start of a longer word says enough."""
    pieces = np.full((len(words), _PIECES_PER_WORD), PAD, np.int32)
    encoded = tokenizer([word[:40] for word in words], add_special_tokens=False, split_special_tokens=True)
    for row, ids in zip(pieces, encoded["input_ids"], strict=True):
        kept = ids[:_PIECES_PER_WORD] or [UNKNOWN]
        row[: len(kept)] = kept
    return pieces


def pack(views: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Join views of pieces [b, n, 6] into `<s> view </s> view </s>`, leaving out a view that is all padding.

    Returns the ids [b, length] and, for each, its word's number across the views, or -1.
    """
    count, length, width = views[0].shape
    words = torch.arange(length, device=views[0].device).repeat_interleave(width)
    nobody = words.new_full((1,), -1)
    ids, owners = [views[0].new_full((count, 1), START)], [nobody]
    for number, view in enumerate(views):
        ids += (view.flatten(1), torch.where(view[:, 0, :1] == PAD, PAD, END))
        owners += (words + number * length, nobody)
    padded = torch.cat(ids, dim=1).long()
    padding = padded == PAD
    order = padding.to(torch.uint8).argsort(dim=1, stable=True)[:, : int((~padding).sum(dim=1).max())]
    packed = padded.gather(1, order)
    return packed, torch.cat(owners)[order].masked_fill(packed == PAD, -1)


def encoder_states(encoder: Any, ids: Tensor) -> Tensor:
    """[pieces, 2 * width] for the ids that are not padding: two thirds of the way up, and at the top.

    The encoder's own pass spends products on padding.
    """
    # Past the encoder's last position, which only a very long sentence reaches, pieces share it.
    positions = torch.arange(ids.shape[1], device=ids.device) + PAD + 1
    positions = positions.clamp(max=encoder.config.max_position_embeddings - 1).expand_as(ids)
    real = ids != PAD
    lengths = real.sum(dim=1).tolist()
    states: Tensor = encoder.embeddings(ids, position_ids=positions, token_type_ids=torch.zeros_like(ids))[
        real
    ]
    middle = states
    for depth, layer in enumerate(encoder.encoder.layer):
        if depth == 2 * len(encoder.encoder.layer) // 3:
            middle = states
        attention = layer.attention.self
        queries, keys, values = (
            linear(states)
            .view(len(states), attention.num_attention_heads, -1)
            .transpose(0, 1)
            .split(lengths, 1)
            for linear in (attention.query, attention.key, attention.value)
        )
        contexts = [
            ((query @ key.mT * attention.scaling).softmax(dim=2) @ value).transpose(0, 1)
            for query, key, value in zip(queries, keys, values, strict=True)
        ]
        states = layer.attention.output(torch.cat(contexts).flatten(1), states)
        states = layer.output(layer.intermediate(states), states)
    return torch.cat((middle, states), dim=1)


class AdaptedNetwork(nn.Module):
    def __init__(self, encoder: Any, labels: Labels, dropout: float = 0.15) -> None:
        super().__init__()
        add_adapters(encoder)
        self.encoder = encoder
        self.dropout = nn.Dropout(dropout)
        self.project = nn.Linear(2 * encoder.config.hidden_size, _WIDTH)
        self.styles = nn.Embedding(len(STYLES), _WIDTH)
        nn.init.normal_(self.styles.weight, std=0.3)
        self.blocks = nn.ModuleList(Block(_WIDTH, _WIDTH, dropout) for _ in range(2))
        self.norm = Norm(_WIDTH)
        self.heads = Heads(_WIDTH, labels)

    def fits(self, weights: Mapping[str, Tensor]) -> bool:
        expected = {name: p.shape for name, p in self.named_parameters() if p.requires_grad}
        return expected.items() <= {name: weight.shape for name, weight in weights.items()}.items()

    def freeze(self, weights: Mapping[str, Tensor], tokenizer: Any) -> None:
        """Take trained weights, in the form that runs fastest. The encoder can then learn no more."""
        self.load_state_dict(weights, strict=False)
        merge_adapters(self)
        use_integers(self.encoder, tokenizer, trainable=False)

    def read(self, typed: Tensor, standard: Tensor) -> Tensor:
        """Each word's mean state in both views [b, n, 4 * hidden], from the views' pieces [b, n, 6]."""
        same = (typed == standard).flatten(1).all(dim=1)[:, None, None]
        ids, owners = pack((typed, standard.masked_fill(same, PAD)))
        pieces = encoder_states(self.encoder, ids).float()
        # Each sentence's first slot collects the pieces that no word owns.
        count, slots = len(ids), 2 * typed.shape[1] + 1
        places = (owners + 1 + slots * torch.arange(count, device=ids.device)[:, None])[ids != PAD]
        sums = pieces.new_zeros(count * slots, pieces.shape[1]).index_add_(0, places, pieces)
        means = sums / places.bincount(minlength=len(sums)).clamp(min=1)[:, None]
        first, second = means.view(count, slots, -1)[:, 1:].chunk(2, dim=1)
        return torch.cat((first, torch.where(same, first, second)), dim=2)

    def narrow(self, words: Tensor) -> Tensor:
        """The parser's input, from the last layer's states in what `read` gave."""
        _, typed, _, standard = words.chunk(4, dim=-1)
        narrowed: Tensor = self.project(self.dropout(torch.cat((typed, standard), dim=-1)))
        return narrowed

    def forward(self, words: Tensor, mask: Tensor, styles: Tensor) -> Tensor:
        """States [b, n, width] from what `narrow` gave."""
        states = words + self.styles(styles)[:, None]
        normed: Tensor = self.norm(run_blocks(self.blocks, states, mask))
        return normed


class PostLayers(nn.Module):
    """More layers over the same reading, for what whole posts teach: languages, names, sentences."""

    def __init__(self, hidden_size: int, labels: Labels, dropout: float = 0.2) -> None:
        super().__init__()
        self.dropout = SentenceDropout(dropout)
        self.project = nn.Linear(4 * hidden_size, _POST_WIDTH)
        self.blocks = nn.ModuleList(Block(_POST_WIDTH, _POST_WIDTH, dropout) for _ in range(2))
        self.norm = Norm(_POST_WIDTH)
        self.heads = Taggers(_POST_WIDTH, {task: labels[task] for task in POST_TASKS})

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        normed: Tensor = self.norm(run_blocks(self.blocks, self.project(self.dropout(words)).float(), mask))
        return normed


def two_views(forms: Sequence[str], norms: Sequence[str]) -> tuple[list[str], list[str]]:
    """A passage as typed, and in standard spelling, where the pretrained encoder knows Hindi best."""
    # The encoder hardly knows words in capitals, so a passage in them is read in lower case.
    shouted = sum(map(str.isupper, forms)) > 2 * sum(map(str.islower, forms)) + 1
    typed = list(map(key_of, forms) if shouted else forms)
    return typed, [
        form if key_of(form) == key_of(norm) else norm for form, norm in zip(typed, norms, strict=True)
    ]
