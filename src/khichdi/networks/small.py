"""The fast model's network: hashed word features under a few narrow blocks."""

from dataclasses import dataclass

from torch import Tensor, nn

from khichdi.networks.layers import Block, Heads, Labels, Norm, run_blocks


@dataclass(frozen=True)
class Size:
    table_rows: int = 80_000
    word_width: int = 128
    width: int = 256
    attention_width: int = 128
    blocks: int = 4


class SmallNetwork(nn.Module):
    def __init__(self, labels: Labels, size: Size, vector_rows: int = 0, dropout: float = 0.05) -> None:
        super().__init__()
        self.size = size
        self.features = nn.EmbeddingBag(size.table_rows, size.word_width, mode="sum", padding_idx=0)
        self.features.weight.data *= 0.05
        self.word_norm = Norm(size.word_width)
        self.dropout = nn.Dropout(2 * dropout)
        self.project = nn.Linear(size.word_width, size.width)
        self.blocks = nn.ModuleList(
            Block(size.width, size.attention_width, dropout) for _ in range(size.blocks)
        )
        self.norm = Norm(size.width)
        self.heads = Heads(size.width, labels, vector_rows)

    def hidden_matrices(self) -> list[Tensor]:
        layers = (
            self.project,
            *self.blocks.modules(),
            self.heads.dependent,
            self.heads.governor,
            self.heads.pair,
        )
        return [layer.weight for layer in layers if isinstance(layer, nn.Linear)]

    def forward(self, features: Tensor, mask: Tensor) -> Tensor:
        """States [b, n, width] for features [b, n, features]."""
        words = self.features(features.flatten(0, 1)).unflatten(0, mask.shape)
        states: Tensor = self.project(self.dropout(self.word_norm(words))).float()
        normed: Tensor = self.norm(run_blocks(self.blocks, states, mask))
        return normed
