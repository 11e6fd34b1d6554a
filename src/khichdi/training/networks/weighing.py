"""Fitting how much each kind of evidence for a reading weighs."""

from collections.abc import Sequence

import numpy as np
import torch

from khichdi.normalize.options import UNSPELLED
from khichdi.normalize.variants import fold
from khichdi.stage import Batch
from khichdi.stages.scoring import ScoringStage
from khichdi.text.scripts import has_devanagari
from khichdi.training.data.posts import Post

FIRST_WEIGHTS = {
    "prior": 1.0,
    "context": 0.7,
    "tag": 0.3,
    "kept": 0.0,
    "repair": 0.0,
    "unspelled": 0.0,
    "neighbours": 0.2,
}
# Half of the labelled posts were chosen for being hard, so the fit trusts the prior too little for ordinary
# text. These corrections were tuned on dev.
_CORRECTIONS = {"prior": 0.25, "tag": 0.2, "kept": 0.5, "repair": 1.1, "unspelled": -0.3}
# How many tokens' worth of evidence holds the weights near the first ones.
_PRIOR_STRENGTH = 2.0
_IMPOSSIBLE = -1e4


def fit_weights(stage: ScoringStage, posts: Sequence[Post]) -> dict[str, float]:
    """By maximum likelihood, on posts that the stage's network has not seen. It must have FIRST_WEIGHTS."""
    assert stage.words
    # A name is right as it was typed, and in its own Devanagari.
    norms = [(token.norm, post.name_spellings.get(token.form)) for post in posts for token in post.tokens]
    tokens = stage.tokens_of(Batch.of([token.form for token in post.tokens] for post in posts))
    rivals = stage.words.weigh(tokens, stage.score(tokens)).rivals

    readings = tokens.options.words[tokens.type_of[rivals.tokens]]
    readings[:, 0] = tokens.keys()[rivals.tokens]
    right = np.zeros(readings.shape, bool)
    for row, words, token in zip(right, readings.tolist(), rivals.tokens.tolist(), strict=True):
        norm, spelling = norms[token]
        if norm:
            row[:] = [fold(word) in (fold(norm), fold(spelling or norm)) for word in words]
            if not row.any() and has_devanagari(norm):
                row[:] = [word == UNSPELLED for word in words]
    right &= rivals.allowed
    used = right.any(axis=1)

    evidence = torch.tensor(np.stack([rivals.evidence[name][used] for name in FIRST_WEIGHTS], axis=2)).float()
    ruled_out, wrong = torch.tensor(~rivals.allowed[used]), torch.tensor(~right[used])
    first = torch.tensor(list(FIRST_WEIGHTS.values()))
    weights = first.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([weights], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        logs = (evidence @ weights).masked_fill(ruled_out, _IMPOSSIBLE).log_softmax(dim=1)
        likelihood = logs.masked_fill(wrong, _IMPOSSIBLE).logsumexp(dim=1).sum()
        total = _PRIOR_STRENGTH * (weights - first).square().sum() - likelihood
        torch.autograd.backward(total)
        return total.detach()

    optimizer.step(loss)  # type: ignore[no-untyped-call]
    fitted = zip(FIRST_WEIGHTS, weights.tolist(), strict=True)
    return {name: round(weight + _CORRECTIONS.get(name, 0), 3) for name, weight in fitted}
