"""The character encoder-decoder, with the global attention of Luong et al. (2015)."""

import torch
from torch import Tensor, nn

from khichdi.normalize.speller import INPUTS, OUTPUTS


class SpellerNetwork(nn.Module):
    def __init__(self, language: str, encoder_width: int = 128, width: int = 192) -> None:
        super().__init__()
        letter_width = 32
        self.letters = nn.Embedding(len(INPUTS[language]), letter_width)
        self.encoder = nn.GRU(letter_width, encoder_width, batch_first=True, bidirectional=True)
        self.memory = nn.Linear(2 * encoder_width, width)
        self.start = nn.Linear(2 * encoder_width, width)
        self.symbols = nn.Embedding(len(OUTPUTS[language]), letter_width)
        self.decoder = nn.GRU(letter_width, width, batch_first=True)
        self.combine = nn.Linear(2 * width, width)
        self.output = nn.Linear(width, len(OUTPUTS[language]))

    def forward(self, letters: Tensor, previous: Tensor) -> Tensor:
        """Logits [words, steps, symbols] for letters [words, n] and each step's previous symbol."""
        encoded, final = self.encoder(self.letters(letters))
        memory = self.memory(encoded)
        start = self.start(torch.cat(tuple(final), dim=-1)).tanh()
        states, _ = self.decoder(self.symbols(previous), start[None])
        context = (states @ memory.mT).softmax(dim=-1) @ memory
        logits: Tensor = self.output(self.combine(torch.cat((states, context), dim=-1)).tanh())
        return logits
