"""Training the fast network, on a teacher's labels or on a user's trees."""

from pathlib import Path

import torch
from torch import Tensor

from khichdi.networks.features import IDENTITY_COLUMNS, SHAPE_COLUMN, Shape, Types
from khichdi.networks.small import SmallNetwork
from khichdi.training.loop import Effort, Schedule, train
from khichdi.training.networks.batches import Batches, Lexis, Respeller, Sample, Shares, chance
from khichdi.training.networks.curriculum import PARTS, curriculum
from khichdi.training.networks.objective import Objective

DRAFT_SHARES = {
    **{"hiencs": 0.03, "hiencs-decorated": 0.006, "hdtb-hinglish": 0.32, "hindi-as-hinglish": 0.2},
    **{"hdtb": 0.12, "ewt": 0.26, "tweebank": 0.03, "lexnorm": 0.03},
}
TAUGHT_SHARES = {
    **{"taught": 0.55, "hiencs": 0.05, "hiencs-decorated": 0.01, "hdtb-hinglish": 0.11},
    **{"hindi-as-hinglish": 0.16, "hdtb": 0.07, "ewt": 0.14, "tweebank": 0.015, "lexnorm": 0.03},
}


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


def fit_student(
    network: SmallNetwork,
    objective: Objective,
    batches: Batches,
    respeller: Respeller,
    shares: Shares,
    effort: Effort,
    checkpoint: Path,
) -> None:
    samples = curriculum(batches, respeller, effort, {0.0: shares})
    not_hindi = batches.per_corpus({name: part.has_no_hindi for name, part in PARTS.items()}).bool()

    def loss_at(step: int) -> Tensor:
        sample = samples(step)
        return objective.loss(sample, not_hindi[sample.corpora, None] & sample.mask)

    schedule = Schedule(effort.steps, rate=3e-3, warmup=0.03, weight_decay=0.05)
    train(network, loss_at, schedule, checkpoint=checkpoint, hidden_matrices=network.hidden_matrices())
