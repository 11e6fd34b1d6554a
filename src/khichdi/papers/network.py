"""What the papers' networks share: word vectors, label sets, and their files in a model folder."""

import json
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from safetensors.torch import load, save
from torch import Tensor, nn

from khichdi.decoding.arc_eager import Scorer, parse
from khichdi.decoding.pseudo_projective import deprojectivize
from khichdi.doc import Token
from khichdi.fields import Field
from khichdi.papers.embeddings import fold, read_vectors
from khichdi.storage.folder import ModelFolder
from khichdi.text.scripts import has_devanagari, is_universal
from khichdi.training.data.treebanks import Tree

WORD_DROPOUT = 0.1


def spelling(word: Token) -> str:
    return word.norm or word.form


def arcs(tree: Tree) -> tuple[list[int], list[str]]:
    """A gold tree's heads and labels, with `root` on the root alone, as the transition system has it."""
    labels = [(word.deprel or "dep").replace("root", "dep") if word.head else "root" for word in tree]
    return [word.head or 0 for word in tree], labels


def parse_with(trees: Sequence[Tree], labels: Sequence[str], score: Scorer) -> None:
    """Give each word its head and relation, lowering any arc whose label says that it was lifted."""
    for tree, (heads, ids) in zip(trees, parse(list(map(len, trees)), len(labels), score), strict=True):
        lowered = zip(tree, *deprojectivize(heads, [labels[i] for i in ids]), strict=True)
        tree[:] = [word._replace(head=head, deprel=label) for word, head, label in lowered]


def fill_in(trees: Sequence[Tree], field: Field, values: Iterable[Any]) -> None:
    """`values` has a value for each word of the trees, which it takes unless it has its own."""
    remaining = iter(values)
    for tree in trees:
        for i, word in enumerate(tree):
            value = next(remaining)
            if getattr(word, field) is None:
                tree[i] = word._replace(**{field: value})


def frequent(items: Iterable[Any], min_count: int = 1) -> list[Any]:
    """The items that occur often enough, the most frequent first."""
    return [item for item, count in Counter(items).most_common() if count >= min_count]


def by_length(trees: Sequence[Tree], n_words: int = 2000) -> Iterator[list[Tree]]:
    """Batches of about `n_words` words that need little padding."""
    batch: list[Tree] = []
    for tree in sorted(trees, key=len):
        if batch and (len(batch) + 1) * len(tree) > n_words:
            yield batch
            batch = []
        batch.append(tree)
    if batch:
        yield batch


class Symbols(nn.Module):
    """Vectors for a closed set, drawn from ±`spread`. Anything outside it has id 0."""

    def __init__(self, symbols: Sequence[str], size: int, spread: float) -> None:
        super().__init__()
        self.index: dict[str | None, int] = {symbol: i for i, symbol in enumerate(symbols, 1)}
        self.weight = nn.Parameter(torch.empty(len(symbols) + 1, size).uniform_(-spread, spread))

    def ids(self, symbols: Iterable[str | None]) -> list[int]:
        return [self.index.get(symbol, 0) for symbol in symbols]

    def forward(self, ids: Tensor) -> Tensor:
        return nn.functional.embedding(ids, self.weight)


class WordVectors(nn.Module):
    """The pretrained vectors of some languages in one space. Row 0 is the unknown word.

    Training moves only the `tuned` words, each a (language, word) pair, so only their changes are saved.
    """

    def __init__(
        self, folder: ModelFolder, space: str, languages: Sequence[str], tuned: Sequence[Sequence[str]] = ()
    ) -> None:
        super().__init__()
        tables = [read_vectors(folder, space, lang) for lang in languages]
        starts = accumulate((len(table.words) for table in tables), initial=1)
        self.indexes = {
            x: (table.index, start) for x, table, start in zip(languages, tables, starts, strict=False)
        }
        self.size = tables[0].vectors.shape[1]
        vectors = np.concatenate([np.zeros((1, self.size), np.float32), *(table.vectors for table in tables)])
        # Unit vectors are too faint beside the other inputs.
        self.vectors = torch.from_numpy(vectors) * self.size**0.5 / 2
        rows = list(dict.fromkeys([0, *(self.row(word, lang) for lang, word in tuned)]))
        self.slots = torch.zeros(len(vectors), dtype=torch.long)
        self.slots[rows] = torch.arange(1, len(rows) + 1)
        self.changes = nn.Embedding(len(rows) + 1, self.size, padding_idx=0)
        nn.init.zeros_(self.changes.weight)

    def row(self, word: str, lang: str | None, *, alone: bool = False) -> int:
        """The word in its own language, or else, unless `alone`, in any that has it."""
        word = fold(word)
        own = [self.indexes[lang]] if lang in self.indexes else []
        for index, start in own if alone else (*own, *self.indexes.values()):
            if word in index:
                return start + index[word]
        return 0

    def forward(self, rows: Tensor) -> Tensor:
        if self.training:
            rows = rows * (torch.rand(rows.shape) >= WORD_DROPOUT)
        vectors: Tensor = nn.functional.embedding(rows, self.vectors) + self.changes(self.slots[rows])
        return vectors


class Network(nn.Module, ABC):
    """Built as `Class(folder, **config)`, and kept in that folder as NAME.json and NAME.safetensors."""

    needs: frozenset[Field]
    provides: frozenset[Field]

    @abstractmethod
    def annotate(self, trees: Sequence[Tree]) -> None:
        """Fill in what the network provides. Language and POS tags that are already there stay."""

    def save(self, path: Path, name: str, config: dict[str, Any]) -> None:
        (path / f"{name}.json").write_text(json.dumps(config, ensure_ascii=False), "utf-8")
        (path / f"{name}.safetensors").write_bytes(save(self.state_dict()))

    @classmethod
    def load(cls, folder: ModelFolder, name: str) -> Self:
        network = cls(folder, **read_config(folder, name))
        network.load_state_dict(load(folder.read(f"{name}.safetensors")))
        return network.eval()

    @classmethod
    def load_each(cls, folder: ModelFolder, names: dict[str, str]) -> dict[str, Self]:
        """A network for each key. Keys that give one name share one network."""
        loaded = {name: cls.load(folder, name) for name in set(names.values())}
        return {key: loaded[name] for key, name in names.items()}


class LanguageIdentifier(Network):
    """`forward(trees)` gives [word, tag] scores."""

    needs = frozenset()
    provides = frozenset({"lang"})

    def __init__(self, tags: list[str]) -> None:
        super().__init__()
        self.tags = tags

    def loss(self, trees: Sequence[Tree]) -> Tensor:
        gold = [
            self.tags.index(word.lang) if word.lang in self.tags else -1 for tree in trees for word in tree
        ]
        total = nn.functional.cross_entropy(
            self(trees).float(), torch.tensor(gold), ignore_index=-1, reduction="sum"
        )
        return total / len(gold)

    def annotate(self, trees: Sequence[Tree]) -> None:
        for batch in by_length(trees):
            tags = []
            for word, tag in zip(chain(*batch), self(batch).argmax(1).tolist(), strict=True):
                # The training data is all in Roman script, and has few links or mentions.
                by_script = "univ" if is_universal(word.form) else "hi" if has_devanagari(word.form) else None
                tags.append(by_script or self.tags[tag])
            fill_in(batch, "lang", tags)


def read_config(folder: ModelFolder, name: str) -> dict[str, Any]:
    config: dict[str, Any] = json.loads(folder.read(f"{name}.json"))
    return config
