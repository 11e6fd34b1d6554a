"""The feed-forward networks of sections 4 and 5: a language identifier, a POS tagger and a parser.

Each sees a batch as one column of tokens with a last, empty token, which position -1 points to.
"""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from khichdi.decoding.arc_eager import NONE, Configurations, Ints, Mask, Scorer, pad
from khichdi.decoding.pseudo_projective import projectivize
from khichdi.papers.network import (
    LanguageIdentifier,
    Network,
    Symbols,
    WordVectors,
    arcs,
    by_length,
    fill_in,
    parse_with,
    spelling,
)
from khichdi.storage.folder import ModelFolder
from khichdi.training.data.treebanks import Tree

HIDDEN_SIZE = 200
SYMBOL_SIZE = 20
SPREAD = 0.25
DROPOUT = 0.3
WINDOW = np.arange(-2, 3)
N_NODES = 13
CASES = ["lower", "upper", "title"]
MAX_LENGTH = 12


def suffixes(word: str) -> list[str]:
    return [word.lower()[-n:] + "$" for n in (1, 2, 3)]


def surface_features(word: str) -> list[str]:
    """Affixes, case and length."""
    case = next((case for case in CASES if getattr(word, f"is{case}")()), "other")
    prefixes = ["^" + word.lower()[:n] for n in (1, 2, 3)]
    return [*prefixes, *suffixes(word), f"case {case}", f"length {min(len(word), MAX_LENGTH)}"]


def _mlp(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(inputs, HIDDEN_SIZE), nn.ReLU(), nn.Dropout(DROPOUT), nn.Linear(HIDDEN_SIZE, outputs)
    )


def _starts(trees: Sequence[Tree]) -> Ints:
    return np.cumsum([0, *map(len, trees)])[:-1]


def _windows(trees: Sequence[Tree]) -> Tensor:
    """[token, offset]: the positions of each token's neighbours in its sentence."""
    sentence = np.repeat(np.arange(len(trees)), list(map(len, trees)))
    positions = np.arange(len(sentence))[:, None] + WINDOW
    inside = (positions < len(sentence)) & (sentence.take(positions, mode="clip") == sentence[:, None])
    return torch.from_numpy(np.where(inside & (positions >= 0), positions, NONE))


def _gather(tokens: Tensor, empty: Tensor, positions: Tensor) -> Tensor:
    """The vectors at [row, slot] positions, side by side. Negative positions count back through `empty`."""
    table = torch.cat([tokens, empty])
    return table.index_select(0, positions.flatten() % len(table)).view(len(positions), -1)


class WindowIdentifier(LanguageIdentifier):
    """A word is its vector from each of the `texts` that embeddings were made from."""

    def __init__(self, folder: ModelFolder, *, texts: list[str], tags: list[str], symbols: list[str]) -> None:
        super().__init__(tags)
        self.words = nn.ModuleList(WordVectors(folder, "unit", [text]) for text in texts)
        self.symbols = Symbols(symbols, SYMBOL_SIZE, SPREAD)
        size = sum(words.size for words in self._tables())
        self.empty = nn.Parameter(torch.zeros(1, size))
        self.mlp = _mlp(len(WINDOW) * size + len(surface_features("a")) * SYMBOL_SIZE, len(tags))
        self.dropout = nn.Dropout(DROPOUT)

    def _tables(self) -> list[WordVectors]:
        return [table for table in self.words if isinstance(table, WordVectors)]

    def forward(self, trees: Sequence[Tree]) -> Tensor:
        forms = [word.form for word in chain(*trees)]
        words = torch.cat(
            [table(torch.tensor([table.row(x, None) for x in forms])) for table in self._tables()], 1
        )
        surface = self.symbols(torch.tensor([self.symbols.ids(surface_features(form)) for form in forms]))
        features = torch.cat([_gather(words, self.empty, _windows(trees)), surface.flatten(1)], 1)
        scores: Tensor = self.mlp(self.dropout(features))
        return scores


class _Treebanked(Network):
    """A network trained on monolingual trees. Every word's `lang` must be one of the two languages.

    `languages` are those whose words have vectors in `space`, its own first. A `multilingual` network
    is also told each word's language.
    """

    def __init__(
        self,
        folder: ModelFolder,
        space: str,
        languages: list[str],
        tuned: list[list[str]],
        multilingual: bool,
    ) -> None:
        super().__init__()
        self.languages = languages
        self.words = WordVectors(folder, space, languages, tuned)
        self.language_size = 2 * multilingual

    def _word_vectors(self, trees: Sequence[Tree], *, own_language_only: bool = False) -> Tensor:
        own = self.languages[0]
        rows = [
            self.words.row(spelling(word), own if own_language_only else word.lang, alone=own_language_only)
            for word in chain(*trees)
        ]
        vectors: Tensor = self.words(torch.tensor(rows))
        return vectors

    def _language_vectors(self, trees: Sequence[Tree]) -> Tensor:
        signs = torch.tensor([1.0 if word.lang == self.languages[0] else -1.0 for word in chain(*trees)])
        return signs[:, None] * torch.tensor([SPREAD, -SPREAD])[: self.language_size]


class Tagger(_Treebanked):
    """Tags from left to right, by a five-word window, the word's suffixes and the two tags before it."""

    needs = frozenset({"lang", "norm"})
    provides = frozenset({"upos"})

    def __init__(
        self,
        folder: ModelFolder,
        *,
        space: str,
        languages: list[str],
        tuned: list[list[str]],
        multilingual: bool,
        tags: list[str],
        affixes: list[str],
    ) -> None:
        super().__init__(folder, space, languages, tuned, multilingual)
        self.tags = tags
        self.history, self.affixes = Symbols(tags, SYMBOL_SIZE, SPREAD), Symbols(affixes, SYMBOL_SIZE, SPREAD)
        self.empty = nn.Parameter(torch.zeros(1, self.words.size))
        self.mlp = _mlp(len(WINDOW) * self.words.size + self.language_size + (3 + 2) * SYMBOL_SIZE, len(tags))

    def _inputs(self, trees: Sequence[Tree]) -> tuple[Tensor, Tensor, Tensor]:
        """The features that no tag affects, the two previous words' positions, and the known tags."""
        words, windows = list(chain(*trees)), _windows(trees)
        affixes = self.affixes(torch.tensor([self.affixes.ids(suffixes(spelling(word))) for word in words]))
        features = [
            _gather(self._word_vectors(trees), self.empty, windows),
            affixes.flatten(1),
            self._language_vectors(trees),
        ]
        return (
            torch.cat(features, 1),
            windows[:, :2],
            torch.tensor(self.history.ids([*(w.upos for w in words), None])),
        )

    def forward(self, features: Tensor, previous_tags: Tensor) -> Tensor:
        scores: Tensor = self.mlp(torch.cat([features, self.history(previous_tags).flatten(1)], 1))
        return scores.float()

    def loss(self, trees: Sequence[Tree]) -> Tensor:
        features, before, tags = self._inputs(trees)
        return nn.functional.cross_entropy(self(features, tags[before]), tags[:-1] - 1)

    def annotate(self, trees: Sequence[Tree]) -> None:
        for batch in by_length(trees):
            features, before, tags = self._inputs(batch)
            starts, lengths = _starts(batch), np.array(list(map(len, batch)))
            for step in range(lengths.max()):
                here = torch.from_numpy(starts[lengths > step] + step)
                predicted = self(features[here], tags[before[here]]).argmax(1) + 1
                tags[here] = tags[here].where(tags[here] > 0, predicted)
            fill_in(batch, "upos", (self.tags[tag - 1] for tag in tags.tolist()))


class Derivation(NamedTuple):
    """The oracle's steps through one tree."""

    nodes: Ints  # [step, feature node]
    legal: Mask  # [step, action]
    actions: Ints


def feature_nodes(state: Configurations, rows: Ints) -> Ints:
    """Four nodes each of stack and buffer, the top two's outer children, and the front's leftmost."""
    stack, buffer, row = state.stack(rows, 4), state.buffer(rows, 4), rows[:, None]
    children = (
        state.leftmost[row, stack[:, :2]],
        state.rightmost[row, stack[:, :2]],
        state.leftmost[row, buffer[:, :1]],
    )
    return np.concatenate([stack, buffer, *children], 1)


class Parser(_Treebanked):
    """Chen and Manning 2014 with arc-eager transitions, trained by a static oracle on lifted trees."""

    needs = frozenset({"lang", "norm", "upos"})
    provides = frozenset({"head", "deprel"})

    def __init__(
        self,
        folder: ModelFolder,
        *,
        space: str,
        languages: list[str],
        tuned: list[list[str]],
        multilingual: bool,
        tags: list[str],
        labels: list[str],
    ) -> None:
        super().__init__(folder, space, languages, tuned, multilingual)
        self.labels = labels
        self.tags = Symbols(tags, SYMBOL_SIZE, SPREAD)
        size = self.words.size + SYMBOL_SIZE + self.language_size
        self.root_and_empty = nn.Parameter(torch.empty(2, size).uniform_(-SPREAD, SPREAD))
        self.mlp = _mlp(N_NODES * size, 2 + 2 * len(labels))

    def tokens(self, trees: Sequence[Tree], *, own_language_only: bool = False) -> Tensor:
        tags = self.tags(torch.tensor(self.tags.ids(word.upos for word in chain(*trees))))
        words = self._word_vectors(trees, own_language_only=own_language_only)
        return torch.cat([words, tags, self._language_vectors(trees)], 1)

    def forward(self, tokens: Tensor, starts: Ints, nodes: Ints, legal: Mask) -> Tensor:
        """The legal actions' log probabilities. Each row's sentence begins at its start in `tokens`."""
        positions = np.where(nodes > 0, starts[:, None] + nodes - 1, np.where(nodes == NONE, -1, -2))
        scores: Tensor = self.mlp(_gather(tokens, self.root_and_empty, torch.from_numpy(positions)))
        return scores.float().masked_fill(torch.from_numpy(~legal), -1e4).log_softmax(1)

    def derive(self, trees: Sequence[Tree]) -> list[Derivation]:
        gold = [arcs(tree) for tree in trees]
        heads = pad([projectivize(*tree)[0] for tree in gold])
        labels = pad([[self.labels.index(label) for label in tree[1]] for tree in gold])
        state = Configurations(list(map(len, trees)), len(self.labels))
        steps = []
        while len(rows := state.unfinished()):
            legal = state.legal(rows)
            # Where both are free, SHIFT comes before REDUCE, as in the usual static oracle.
            actions = state.best(rows, legal, heads, labels).argmax(1)
            steps.append((rows, feature_nodes(state, rows), legal, actions))
            state.apply(rows, actions)
        owners, *columns = map(np.concatenate, zip(*steps, strict=True))
        return [Derivation(*(column[owners == row] for column in columns)) for row in range(len(trees))]

    def loss(self, trees: Sequence[Tree], derivations: Sequence[Derivation]) -> Tensor:
        nodes, legal, actions = map(np.concatenate, zip(*derivations, strict=True))
        starts = np.repeat(_starts(trees), [len(derivation.actions) for derivation in derivations])
        return nn.functional.nll_loss(
            self(self.tokens(trees), starts, nodes, legal), torch.from_numpy(actions)
        )

    def scorer(self, trees: Sequence[Tree], *, own_language_only: bool = False) -> Scorer:
        """A function from (configurations, rows) to each action's probability."""
        return partial(
            self._probabilities, self.tokens(trees, own_language_only=own_language_only), _starts(trees)
        )

    def _probabilities(
        self, tokens: Tensor, starts: Ints, state: Configurations, rows: Ints
    ) -> NDArray[np.float32]:
        scores: Tensor = self(tokens, starts[rows], feature_nodes(state, rows), state.legal(rows))
        return scores.exp().numpy()

    def annotate(self, trees: Sequence[Tree]) -> None:
        for batch in by_length(trees):
            parse_with(batch, self.labels, self.scorer(batch))
