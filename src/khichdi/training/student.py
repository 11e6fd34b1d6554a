"""Training the fast network, on a teacher's labels or on a user's trees."""

from pathlib import Path

import torch
from torch import Tensor

from khichdi.models.features import IDENTITY_COLUMNS, SHAPE_COLUMN, Shape, Types
from khichdi.networks.small import SmallNetwork
from khichdi.training.batches import Batches, Lexis, Respeller, Sample, chance
from khichdi.training.corpora import PARTS
from khichdi.training.loop import Schedule, train
from khichdi.training.objective import Objective

EARLY_SHARES = {
    **{
        "hinglish": 0.34,
        "spliced": 0.16,
        "hindi-as-hinglish": 0.13,
        "hiencs": 0.006,
        "hiencs-decorated": 0.002,
    },
    **{"hindi": 0.07, "hdtb": 0.04, "english": 0.11, "english-tweets": 0.08, "ewt": 0.04},
    **{"tweebank": 0.004, "lexnorm": 0.01},
}
LATE_SHARES = {**EARLY_SHARES, "hiencs": 0.025, "hiencs-decorated": 0.005}
_LATE_FROM = 0.85


def student_objective(network: SmallNetwork, types: Types, lexis: Lexis) -> Objective:
    table = torch.from_numpy(types.features(network.size.table_rows)).to(lexis.device)

    def encode(sample: Sample) -> Tensor:
        features = table[sample.forms]
        if network.training:
            # A word that the model has never seen has only its parts to go by.
            features[:, :, IDENTITY_COLUMNS] *= chance(sample.forms, 0.92)[..., None]
            shapes = features[:, :, SHAPE_COLUMN]
            draw = torch.rand(len(shapes), 1, device=shapes.device)
            restyled = torch.where(
                draw < 0.04, Shape.UPPER, torch.where(draw < 0.06, Shape.TITLE, Shape.LOWER)
            )
            features[:, :, SHAPE_COLUMN] = torch.where(
                (draw < 0.09) & (shapes <= Shape.MIXED), restyled, shapes
            )
        states: Tensor = network(features, sample.mask)
        return states

    return Objective(encode, network.heads, lexis)


def distil(
    network: SmallNetwork,
    objective: Objective,
    batches: Batches,
    respeller: Respeller,
    *,
    steps: int,
    batch_tokens: int,
    checkpoint: Path,
) -> None:
    rates = batches.per_corpus({name: part.respelled for name, part in PARTS.items()})
    early, late = (batches.mixture(shares, batch_tokens) for shares in (EARLY_SHARES, LATE_SHARES))

    def loss_at(step: int) -> Tensor:
        return objective.loss(respeller(next(late if step >= _LATE_FROM * steps else early), rates))

    train(network, loss_at, Schedule(steps, rate=3e-3, warmup=0.03, weight_decay=0.03), checkpoint=checkpoint, hidden_matrices=network.hidden_matrices())
