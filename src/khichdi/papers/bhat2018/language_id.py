"""The language identifier of section 2.1."""

from bisect import bisect_left
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from khichdi.normalize.speller import Speller
from khichdi.papers.bhat2018.layers import BiLSTM, CharacterEncoder, padded, real_positions
from khichdi.papers.network import LanguageIdentifier, Symbols, WordVectors
from khichdi.storage.folder import ModelFolder
from khichdi.training.data.treebanks import Tree

LENGTH_BINS = (3, 6, 10)
FLAGS = [f"{known} {length}" for known in (False, True) for length in range(len(LENGTH_BINS) + 1)]
FLAG_SIZE = 32
HIDDEN_SIZE = 64
DROPOUT = 0.5


class RecurrentIdentifier(LanguageIdentifier):
    def __init__(
        self,
        folder: ModelFolder,
        *,
        space: str,
        tags: list[str],
        characters: list[str],
        dictionary: list[str],
    ) -> None:
        super().__init__(tags)
        self.speller = Speller(folder, "hi")
        self.dictionary = frozenset(dictionary)
        # Training sees each word many times, and fills this in beforehand.
        self.transliterations: dict[str, str] = {}
        self.english, self.hindi = (WordVectors(folder, space, [lang]) for lang in ("en", "hi"))
        self.characters = CharacterEncoder(characters)
        self.flags = Symbols(FLAGS, FLAG_SIZE, 0.1)
        inputs = self.english.size + self.hindi.size + self.characters.size + FLAG_SIZE
        self.lstm = BiLSTM(inputs, HIDDEN_SIZE, DROPOUT)
        self.mlp = nn.Sequential(
            nn.Linear(2 * HIDDEN_SIZE, HIDDEN_SIZE),
            nn.Tanh(),
            nn.Dropout(DROPOUT),
            nn.Linear(HIDDEN_SIZE, len(tags)),
        )

    def transliterate(self, forms: Sequence[str]) -> dict[str, str]:
        new = list(set(forms).difference(self.transliterations))
        spelled = self.speller.nbest([form.lower() for form in new], 1)
        return self.transliterations | {
            x: found[0].form if found else x for x, found in zip(new, spelled, strict=True)
        }

    def forward(self, trees: Sequence[Tree]) -> Tensor:
        forms = [word.form for tree in trees for word in tree]
        devanagari = self.transliterate(forms)
        flags = (f"{form.lower() in self.dictionary} {bisect_left(LENGTH_BINS, len(form))}" for form in forms)
        features = [
            self.english(torch.tensor([self.english.row(form, "en") for form in forms])),
            self.hindi(torch.tensor([self.hindi.row(devanagari[form], "hi") for form in forms])),
            self.characters(forms),
            self.flags(torch.tensor(self.flags.ids(flags))),
        ]
        lengths = torch.tensor([len(tree) for tree in trees])
        scores: Tensor = self.mlp(
            self.lstm(padded(torch.cat(features, 1), lengths), lengths)[real_positions(lengths)]
        )
        return scores
