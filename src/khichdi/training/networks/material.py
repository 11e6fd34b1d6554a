"""The corpora that `CorpusWriter` wrote, opened for training."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from khichdi.networks.layers import Labels
from khichdi.training.data.posts import held_out_numbers
from khichdi.training.networks.batches import Lexis
from khichdi.training.networks.curriculum import PARTS
from khichdi.training.networks.encoded import Corpus, Respellings, Strings
from khichdi.training.networks.respelling import Respeller

LABEL_SETS, STRINGS, RESPELLINGS = "labels.json", "strings.npz", "respellings.npz"


class Material:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self._folder, self._device = folder, device
        self.label_sets: dict[str, Any] = json.loads((folder / LABEL_SETS).read_text("utf-8"))
        self.labels: Labels = self.label_sets["labels"]

    def corpus(self, name: str) -> Corpus:
        corpus = Corpus.load(self._folder / f"{name}.npz")
        if name != "posts":
            return corpus
        held_out = held_out_numbers(len(corpus))
        return corpus.select([number for number in range(len(corpus)) if number not in held_out])

    def labelled(self) -> dict[str, Corpus]:
        """The parts that need no network to label them."""
        return {name: self.corpus(name) for name, part in PARTS.items() if not part.guessed_norms}

    @cached_property
    def _strings(self) -> Strings:
        return Strings.load(self._folder / STRINGS)

    @cached_property
    def texts(self) -> list[str]:
        return self._strings.texts()

    @cached_property
    def lexis(self) -> Lexis:
        return Lexis(self._strings, self.labels, self._device)

    @cached_property
    def respeller(self) -> Respeller:
        return Respeller(Respellings.load(self._folder / RESPELLINGS), self.lexis)
