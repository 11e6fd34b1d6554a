"""Training the fast network, on a teacher's labels or on a user's trees."""

from pathlib import Path

import torch
from torch import Tensor

from khichdi.models.features import IDENTITY_COLUMNS, SHAPE_COLUMN, Shape, Types
from khichdi.networks.small import SmallNetwork
from khichdi.training.batches import Batches, Lexis, Respeller, Sample, chance
from khichdi.training.corpora import curriculum
from khichdi.training.loop import Effort, Schedule, train
from khichdi.training.objective import Objective

EARLY_SHARES = {
    **{"taught": 0.32, "hiencs": 0.025, "hiencs-decorated": 0.005, "hdtb-hinglish": 0.2},
    **{"hindi-as-hinglish": 0.15, "hdtb": 0.09, "ewt": 0.16, "tweebank": 0.02, "lexnorm": 0.02},
}
LATE_SHARES = {
    **EARLY_SHARES,
    "taught": 0.6,
    "hiencs": 0.08,
    "hiencs-decorated": 0.015,
    "hdtb-hinglish": 0.08,
}
_LATE_FROM = 0.7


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
    effort: Effort,
    checkpoint: Path,
) -> None:
    samples = curriculum(batches, respeller, effort, EARLY_SHARES, LATE_SHARES, _LATE_FROM)

    def loss_at(step: int) -> Tensor:
        sample = samples(step)
        # The teacher's norms are good enough to respell by, but would teach the student to ignore context.
        guessed = sample.corpora[:, None] == batches.names.index("taught")
        return objective.loss(sample._replace(norms=sample.norms.masked_fill(guessed, -1)))

    schedule = Schedule(effort.steps, rate=3e-3, warmup=0.03, weight_decay=0.05)
    train(network, loss_at, schedule, checkpoint=checkpoint, hidden_matrices=network.hidden_matrices())
