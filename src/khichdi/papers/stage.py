"""Stages for models that work on sentences of words rather than on columns."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import ClassVar

import numpy as np
import torch

from khichdi.decoding.spanning_tree import best_tree
from khichdi.doc import Token
from khichdi.fields import Field
from khichdi.papers.network import Network, fill_in
from khichdi.stage import Batch
from khichdi.storage.folder import ModelFolder
from khichdi.training.data.treebanks import Tree


class TreeStage(ABC):
    needs: frozenset[Field]
    provides: frozenset[Field]

    @abstractmethod
    def annotate(self, trees: Sequence[Tree]) -> Sequence[Tree]:
        """The sentences with the provided fields filled in."""

    def __call__(self, batch: Batch, wanted: frozenset[Field]) -> None:
        words = [Token(form) for form in batch.forms]
        for field in (self.needs | self.provides) & batch.columns.keys():
            fill_in([words], field, batch.columns[field])
        given = [(word.head, word.deprel) for word in words]
        spans = list(pairwise(batch.bounds))
        with torch.no_grad():
            trees = self.annotate([words[start:end] for start, end in spans]) if spans else []
        if "head" in self.provides:
            for tree, (start, end) in zip(trees, spans, strict=True):
                _restore_arcs(tree, given[start:end])
        for field in wanted:
            batch.columns[field] = [getattr(word, field) for word in chain(*trees)]


class SingleNetworkStage(TreeStage):
    network_class: ClassVar[type[Network]]

    def __init__(self, folder: ModelFolder, name: str) -> None:
        self.network = self.network_class.load(folder, name)
        self.needs, self.provides = self.network.needs, self.network.provides

    def annotate(self, trees: Sequence[Tree]) -> Sequence[Tree]:
        self.network.annotate(trees)
        return trees


def _restore_arcs(tree: Tree, given: Sequence[tuple[int | None, str | None]]) -> None:
    """Put back the user's heads and relations, keeping as many predicted arcs as one tree allows."""
    if all(arc == (None, None) for arc in given):
        return
    scores = np.zeros((len(tree), len(tree)))
    for i, (word, (head, deprel)) in enumerate(zip(tree, given, strict=True)):
        scores[i, word.head - 1 if word.head else i] = 1
        if head is not None or deprel == "root":
            scores[i, head - 1 if head else i] += len(tree) ** 2
        elif deprel:
            scores[i, i] -= len(tree)
    for i, (word, head, (_, deprel)) in enumerate(zip(tree, best_tree(scores), given, strict=True)):
        if head == i:
            tree[i] = word._replace(head=0, deprel=deprel or "root")
        else:
            predicted = "dep" if word.deprel == "root" else word.deprel
            tree[i] = word._replace(head=head + 1, deprel=deprel or predicted)
