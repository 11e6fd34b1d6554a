"""Sections 4.2 and 4.3: stack-propagation, its pipeline variant, and neural stacking."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from khichdi.decoding.arc_eager import Configurations, Ints, pad
from khichdi.decoding.pseudo_projective import LIFTED, PATH, projectivize
from khichdi.doc import Token
from khichdi.fields import Field
from khichdi.networks.layers import SentenceDropout
from khichdi.papers.bhat2018.layers import BiLSTM, CharacterEncoder, padded, real_positions
from khichdi.papers.network import (
    Network,
    Symbols,
    WordVectors,
    arcs,
    by_length,
    fill_in,
    frequent,
    parse_with,
    spelling,
)
from khichdi.storage.folder import ModelFolder
from khichdi.training.data.treebanks import Tree

# "both" is stack-propagation. The pipeline is a "tagger", then a "parser" that reads its tags.
Task = Literal["both", "tagger", "parser"]

TAG_SIZE = 32
DROPOUT = 0.3


class Encoded(NamedTuple):
    """What a network makes of a batch before any transition. A task that it lacks leaves an empty tensor."""

    tagger_hidden: Tensor  # [sentence, word, tagger size]
    parser_states: Tensor  # [sentence, word, 2 * parser size]
    # For this network and its source, each node's share of the MLP as stack top and as buffer front.
    shares: list[Tensor]  # [sentence, node, 2, parser size]


class StackProp(Network):
    """With `source`, the config of a trained network of the same task, this is stacked on that network."""

    def __init__(
        self,
        folder: ModelFolder,
        *,
        task: Task,
        space: str,
        tuned: list[list[str]],
        characters: list[str],
        tags: list[str],
        labels: list[str],
        source: dict[str, Any] | None = None,
        raw: bool = False,
        tagger_size: int = 128,
        parser_size: int = 256,
    ) -> None:
        super().__init__()
        self.task, self.tags, self.labels = task, tags, labels
        self.label_ids = {label: i for i, label in enumerate(labels)}
        tagging: set[Field] = {"upos"}
        parsing: set[Field] = {"head", "deprel"}
        self.provides = frozenset({"both": tagging | parsing, "tagger": tagging, "parser": parsing}[task])
        self.needs = frozenset({"lang"} if raw else {"lang", "norm", *(tagging - self.provides)})

        self.source = StackProp(folder, **source) if source else None
        self.words = WordVectors(folder, space, ("en", "hi"), tuned)
        self.characters = CharacterEncoder(characters)
        self.dropout, self.hidden_dropout = SentenceDropout(DROPOUT), nn.Dropout(DROPOUT)
        inputs = self.words.size + self.characters.size
        if task == "parser":
            self.tag_vectors = Symbols(tags, TAG_SIZE, 0.1)
            self.shared = BiLSTM(inputs + TAG_SIZE, tagger_size, DROPOUT)
        else:
            self.shared = BiLSTM(inputs + tagger_size * bool(source), tagger_size, DROPOUT)
            self.tagger = BiLSTM(2 * tagger_size, tagger_size, DROPOUT)
            self.tagger_mlp = nn.Linear(2 * tagger_size, tagger_size)
            self.tag_output = nn.Linear(tagger_size, len(tags))
        if task != "tagger":
            inputs = 2 * tagger_size + tagger_size * (task == "both") + 2 * parser_size * bool(source)
            self.parser = BiLSTM(inputs, parser_size, DROPOUT)
            self.root = nn.Parameter(torch.zeros(1, 1, 2 * parser_size))
            self.parser_mlp = nn.Linear(2 * parser_size, 2 * parser_size)
            self.action_output = nn.Linear(parser_size, 2 + 2 * len(labels))

    @staticmethod
    def configure(trees: Sequence[Tree], task: Task, space: str) -> dict[str, Any]:
        """The vocabularies of these trees. Lifts and paths that are too rare to learn get no label."""
        words = [word for tree in trees for word in tree]
        encoded = frequent((label for tree in trees for label in projectivize(*arcs(tree))[1]), 5)
        return {
            "task": task,
            "space": space,
            "tuned": frequent(((word.lang, spelling(word).lower()) for word in words), 3),
            "characters": frequent("".join(map(spelling, words)), 2),
            "tags": frequent(word.upos for word in words),
            "labels": list(
                dict.fromkeys(["root", *frequent(x for tree in trees for x in arcs(tree)[1]), *encoded])
            ),
        }

    @torch.no_grad()
    def start_from(self, trained: "StackProp") -> None:
        """Take `trained` as the source, and parse as it does until training finds something to add."""
        assert self.source
        self.source.load_state_dict(trained.state_dict())
        if self.task == "tagger":
            return
        theirs = {action: row for row, action in enumerate(trained._actions())}
        for row, action in enumerate(self._actions()):
            if action in theirs:
                self.action_output.weight[row] = trained.action_output.weight[theirs[action]]
                self.action_output.bias[row] = trained.action_output.bias[theirs[action]]
        for parameter in self.parser_mlp.parameters():
            parameter.zero_()

    def _actions(self) -> list[str]:
        return [
            "shift",
            "reduce",
            *(f"{side} {label}" for side in ("left", "right") for label in self.labels),
        ]

    def encode(self, words: Sequence[Token], lengths: Tensor) -> Encoded:
        source = self.source.encode(words, lengths) if self.source else None
        spellings = [spelling(word) for word in words]
        rows = torch.tensor([self.words.row(spelling(word), word.lang) for word in words])
        features = [self.words(rows), self.characters(spellings)]
        if self.task == "parser":
            features.append(self.tag_vectors(torch.tensor(self.tag_vectors.ids(word.upos for word in words))))
        inputs = self.dropout(padded(torch.cat(features, 1), lengths))
        if source and self.task != "parser":
            inputs = torch.cat([inputs, source.tagger_hidden], 2)
        shared = self.shared(inputs, lengths)

        hidden = nothing = shared[:, :, :0]
        if self.task != "parser":
            hidden = self.dropout(self.tagger_mlp(self.tagger(shared, lengths)).tanh())
        if self.task == "tagger":
            return Encoded(hidden, nothing, [])
        states = self.parser(
            torch.cat([shared, hidden, source.parser_states if source else nothing], 2), lengths
        )
        nodes = torch.cat([self.root.expand(len(lengths), 1, -1).to(states.dtype), states], 1)
        return Encoded(
            hidden, states, [self.parser_mlp(nodes).unflatten(2, (2, -1)), *(source.shares if source else [])]
        )

    def _action_scores(self, encoded: Encoded, rows: Ints, top: Ints, front: Ints) -> Tensor:
        n_nodes = encoded.shares[0].shape[1]
        at_top, at_front = (
            torch.from_numpy(2 * (rows * n_nodes + node) + side) for side, node in enumerate((top, front))
        )
        flat = [share.flatten(0, 2) for share in encoded.shares]
        own, *source = (
            (share.index_select(0, at_top) + share.index_select(0, at_front)).tanh() for share in flat
        )
        hidden = sum(source, own)
        scores: Tensor = self.action_output(
            self.hidden_dropout(hidden) if torch.is_grad_enabled() else hidden
        )
        return scores.float()

    @torch.no_grad()
    def _score(self, encoded: Encoded, state: Configurations, rows: Ints) -> NDArray[np.float32]:
        return self._action_scores(encoded, rows, state.top[rows], state.front[rows]).numpy()

    def losses(self, trees: Sequence[Tree], explore: float) -> dict[str, Tensor]:
        """Each task's loss per word. `explore` is the chance that a wrong transition is followed."""
        words, lengths = (
            [word for tree in trees for word in tree],
            torch.tensor([len(tree) for tree in trees]),
        )
        encoded = self.encode(words, lengths)
        losses = {}
        if self.task != "parser":
            scores = self.tag_output(encoded.tagger_hidden[real_positions(lengths)]).float()
            gold = torch.tensor([self.tags.index(word.upos or "") for word in words])
            losses["tagging"] = nn.functional.cross_entropy(scores, gold)
        if self.task != "tagger":
            rows, top, front, legal, best = self._explore(trees, encoded, explore)
            scores = self._action_scores(encoded, rows, top, front).where(torch.from_numpy(legal), -1e4)
            # The oracle may allow several actions, and the model is free to prefer any of them.
            right = (scores.softmax(1) * torch.from_numpy(best)).sum(1)
            losses["parsing"] = -right.clamp(min=1e-20).log().sum() / len(words)
        return losses

    def _explore(self, trees: Sequence[Tree], encoded: Encoded, explore: float) -> list[Any]:
        """Parse with the present weights, and list each configuration met with its legal and best actions."""
        lifted = [projectivize(*arcs(tree)) for tree in trees]
        heads = pad([tree[0] for tree in lifted])
        labels = pad([[self._label_id(label) for label in tree[1]] for tree in lifted])
        state = Configurations([len(tree) for tree in trees], len(self.labels))
        free = (torch.rand(heads.shape[1] * 2, len(trees), 1) < explore).numpy()
        steps: list[tuple[Any, ...]] = []
        while len(rows := state.unfinished()):
            legal = state.legal(rows)
            best = state.best(rows, legal, heads, labels)
            allowed = best | (legal & free[len(steps), rows])
            steps.append((rows, state.top[rows], state.front[rows], legal, best))
            state.apply(rows, np.where(allowed, self._score(encoded, state, rows), -np.inf).argmax(1))
        return [np.concatenate(column) for column in zip(*steps, strict=True)]

    def _label_id(self, label: str) -> int:
        return self.label_ids[
            label if label in self.label_ids else label.removesuffix(PATH).partition(LIFTED)[0]
        ]

    def annotate(self, trees: Sequence[Tree]) -> None:
        for batch in by_length(trees):
            words, lengths = (
                [word for tree in batch for word in tree],
                torch.tensor([len(tree) for tree in batch]),
            )
            encoded = self.encode(words, lengths)
            if self.task != "parser":
                tags = self.tag_output(encoded.tagger_hidden[real_positions(lengths)]).argmax(1).tolist()
                fill_in(batch, "upos", (self.tags[tag] for tag in tags))
            if self.task != "tagger":
                parse_with(batch, self.labels, partial(self._score, encoded))
