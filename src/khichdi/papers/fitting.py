"""Running the project's training loop over a paper's sentences."""

from collections.abc import Callable, Sequence
from random import Random

import torch
from torch import Tensor

from khichdi.doc import Token
from khichdi.papers.network import Network, by_length
from khichdi.papers.stage import TreeStage
from khichdi.papers.workshop import Workshop
from khichdi.storage.folder import ModelFolder
from khichdi.training.data.treebanks import Tree
from khichdi.training.loop import Schedule, train


def fit(
    workshop: Workshop,
    folder: ModelFolder,
    network: Network,
    trees: Sequence[Tree],
    loss: Callable[[list[Tree], int], Tensor],
    *,
    epochs: int,
    batch_words: int,
    rate: float = 3e-3,
    held_out: Sequence[Tree] = (),
) -> None:
    """Minimise `loss(batch, epoch)`. With `held_out`, end with the weights that did best on it."""
    epochs = workshop.epochs(epochs)
    random = Random(0)
    plan = []
    for epoch in range(epochs):
        batches = list(by_length(random.sample(trees, len(trees)), batch_words))
        plan += [(batch, epoch) for batch in random.sample(batches, len(batches))]
    train(
        network,
        lambda step: loss(*plan[step]),
        Schedule(len(plan), rate, clip=5.0, reports=epochs),
        checkpoint=workshop.checkpoint(folder),
        score=(lambda: wholly_right(network, held_out)) if held_out else None,
    )


@torch.no_grad()
def wholly_right(network: Network | TreeStage, gold: Sequence[Tree]) -> float:
    """The percentage of words for which everything that the network provides is right."""
    trees = [
        [Token(w.form, **{field: getattr(w, field) for field in network.needs}) for w in tree]
        for tree in gold
    ]
    annotated = network.annotate(trees) or trees
    right = [
        all(getattr(word, field) == getattr(expected, field) for field in network.provides)
        for pair in zip(annotated, gold, strict=True)
        for word, expected in zip(*pair, strict=True)
    ]
    return 100 * sum(right) / len(right)
