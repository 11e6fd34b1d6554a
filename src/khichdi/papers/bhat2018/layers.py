"""The recurrent layers of the 2018 networks. Sequences are [batch, time, features], padded at the end."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from khichdi.networks.layers import SentenceDropout
from khichdi.papers.network import Symbols

CHARACTER_SIZE = 32
CHARACTER_CELLS = 32
# A longer word is read as its two ends.
MAX_CHARACTERS = 16


def real_positions(lengths: Tensor) -> Tensor:
    return torch.arange(int(lengths.max())) < lengths[:, None]


def padded(values: Tensor, lengths: Tensor) -> Tensor:
    """[item, ...] for sequences laid end to end, as [batch, time, ...]."""
    mask = real_positions(lengths)
    return values.new_zeros(*mask.shape, *values.shape[1:]).index_put((mask,), values)


class BiLSTM(nn.Module):
    """Each direction reads its own end-padded copy, since packed sequences miss PyTorch's fast CPU kernel."""

    def __init__(self, inputs: int, cells: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.directions = nn.ModuleList(nn.LSTM(inputs, cells, batch_first=True) for _ in range(2))
        self.dropout = SentenceDropout(dropout)
        for parameter in self.parameters():
            if parameter.ndim > 1:
                for gate in parameter.data.chunk(4):
                    nn.init.orthogonal_(gate)

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        batch, time, _ = inputs.shape
        mirror = (
            (lengths[:, None] - 1 - torch.arange(time)) % time + time * torch.arange(batch)[:, None]
        ).flatten()

        def reverse(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, mirror).view_as(values)

        onward, backward = self.directions
        states: Tensor = self.dropout(
            torch.cat([onward(inputs)[0], reverse(backward(reverse(inputs))[0])], 2)
        )
        return states


class CharacterEncoder(nn.Module):
    """A word as the last state of each direction of a BiLSTM over its characters."""

    size = 2 * CHARACTER_CELLS

    def __init__(self, characters: Sequence[str]) -> None:
        super().__init__()
        self.characters = Symbols(characters, CHARACTER_SIZE, 0.1)
        self.lstm = BiLSTM(CHARACTER_SIZE, CHARACTER_CELLS)

    def forward(self, words: Sequence[str]) -> Tensor:
        index = {word: i for i, word in enumerate(dict.fromkeys(words))}
        half = MAX_CHARACTERS // 2
        cut = [word[:half] + word[half:][-half:] for word in index]
        lengths = torch.tensor([len(word) for word in cut])
        ids = padded(torch.tensor(self.characters.ids("".join(cut))), lengths)
        onward, backward = self.lstm(self.characters(ids), lengths).chunk(2, 2)
        vectors = torch.cat([onward[torch.arange(len(cut)), lengths - 1], backward[:, 0]], 1)
        return vectors.index_select(0, torch.tensor([index[word] for word in words]))
