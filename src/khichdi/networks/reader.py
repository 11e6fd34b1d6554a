"""The accurate model's trained encoder, reading passages."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from khichdi.errors import ModelError
from khichdi.networks.adapted import PAD, AdaptedNetwork, two_views, word_pieces
from khichdi.networks.device import best_device, has_int8
from khichdi.networks.layers import Labels
from khichdi.networks.pretrained import checksum, load_pretrained

_WORDS_AT_ONCE = 128


class Reader:
    def __init__(
        self, encoder: str, labels: Labels, weights: Mapping[str, Tensor], expected: str | None = None
    ) -> None:
        """`expected` is the checksum of the encoder that the weights were trained on."""
        self.device = best_device()
        pretrained, self._tokenizer = load_pretrained(encoder, self.device)
        self.checksum = checksum(pretrained, self._tokenizer)
        self.hidden_size: int = pretrained.config.hidden_size
        self.network = AdaptedNetwork(pretrained, labels).to(self.device).eval()
        if expected not in (None, self.checksum) or not self.network.fits(weights):
            raise ModelError(f"{encoder}: not the encoder that this model was trained on")
        self.network.freeze(weights, self._tokenizer)
        self._tokenizer_lock = threading.Lock()

    @torch.inference_mode()
    def read(self, forms: Sequence[str], norms: Sequence[str], bounds: Sequence[int]) -> Iterator[Tensor]:
        """Each passage's [words, 4 * hidden]. Passages share only integer products, which are exact."""
        words_at_once = _WORDS_AT_ONCE if has_int8(self.device) else 1
        for _, grouped in groupby(pairwise(bounds), key=lambda span: span[0] // words_at_once):
            views = [two_views(forms[start:end], norms[start:end]) for start, end in grouped]
            typed, standard = (self._pieces(passages) for passages in zip(*views, strict=True))
            for words, (passage, _) in zip(self.network.read(typed, standard), views, strict=True):
                yield words[: len(passage)]

    def _pieces(self, passages: Sequence[list[str]]) -> Tensor:
        with self._tokenizer_lock:
            pieces = [torch.from_numpy(word_pieces(self._tokenizer, words)) for words in passages]
        return pad_sequence(pieces, batch_first=True, padding_value=PAD).to(self.device)
