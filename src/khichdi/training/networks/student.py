"""Training the fast network, on a teacher's labels or on a user's trees."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from khichdi.networks.features import FORM_COLUMNS, READING_COLUMNS, SHAPE_COLUMN, given_tag_rows
from khichdi.networks.layers import Labels
from khichdi.networks.small import SmallNetwork
from khichdi.text.shapes import Shape
from khichdi.training.loop import Effort, Schedule, train
from khichdi.training.networks.batches import Batches, Lexis, Sample, chance
from khichdi.training.networks.curriculum import STUDENT_SHARES, curriculum
from khichdi.training.networks.encoded import Corpus
from khichdi.training.networks.objective import Objective
from khichdi.training.networks.respelling import Respeller

# A word that the model has never seen has only its parts and its readings to go by.
_FORM_DROPOUT, _READING_DROPOUT = 0.12, 0.05
# The shares of passages whose words all take one shape.
_RESTYLED = {Shape.UPPER: 0.04, Shape.TITLE: 0.02, Shape.LOWER: 0.12}
_STRAY_CAPITALS = 0.015
_WITH_GIVEN_TAGS = 0.14
_LABELLING_TOKENS = 3000
# A label that the network has not met starts this far below the rarest that it has.
_NEW_LABEL_PENALTY, _NEW_LABEL_HASTE = 4.0, 30.0


def student_objective(network: SmallNetwork, lexis: Lexis) -> Objective:
    tag_rows = lexis.tensor(given_tag_rows(max(1, len(lexis.labels["upos"])), network.size.table_rows))

    def encode(sample: Sample) -> Tensor:
        features = lexis.features[sample.forms].long()
        if network.training:
            _vary(features)
            # Half of such passages have every tag given.
            rates = (
                chance(sample.corpora, _WITH_GIVEN_TAGS) * 2 * torch.rand(len(features), device=lexis.device)
            )
            given = sample.knows("upos") & chance(sample.forms, rates[:, None])
            features = torch.cat((features, (tag_rows[sample.best("upos")] * given)[:, :, None]), dim=2)
        states: Tensor = network(features, sample.mask)
        return states

    return Objective(encode, network.heads, lexis)


def _vary(features: Tensor) -> None:
    shapes = features[:, :, SHAPE_COLUMN]
    features[:, :, FORM_COLUMNS] *= ~chance(shapes, _FORM_DROPOUT)[..., None]
    features[:, :, READING_COLUMNS] *= ~chance(shapes, _READING_DROPOUT)[..., None]
    shapes[chance(shapes, _STRAY_CAPITALS) & (shapes == Shape.LOWER)] = Shape.TITLE
    for shape, share in _RESTYLED.items():
        shapes[chance(shapes[:, :1], share) & (shapes <= Shape.MIXED)] = shape


def extended(old: SmallNetwork, labels: Labels, vector_rows: int, dropout: float) -> SmallNetwork:
    """A network for these labels, which starts from all that `old` knows of them."""
    network = SmallNetwork(labels, old.size, vector_rows, dropout)
    weights = network.state_dict()
    output_layers = {_output_layer(task): task for task in labels}
    for name, weight in old.state_dict().items():
        layer, _, part = name.rpartition(".")
        if layer not in output_layers:
            weights[name] = weight if weight.shape == weights[name].shape else weights[name]
        elif known := list(old.heads.labels[output_layers[layer]]):
            unmet = weight.min() - _NEW_LABEL_PENALTY if part == "bias" else weight.mean(dim=0)
            rows = [
                weight[known.index(label)] if label in known else unmet
                for label in labels[output_layers[layer]]
            ]
            weights[name] = torch.stack(rows)
    network.load_state_dict(weights)
    return network


class _Scaled(nn.Module):
    """Stores some rows of a matrix smaller than they are, so that an optimiser's steps move them further."""

    def __init__(self, scales: Tensor) -> None:
        super().__init__()
        self._scales = scales[:, None]

    def forward(self, stored: Tensor) -> Tensor:
        return stored * self._scales

    def right_inverse(self, weight: Tensor) -> Tensor:
        return weight / self._scales


@contextmanager
def hastened(network: SmallNetwork, known: Labels) -> Iterator[None]:
    """Within this, labels that are not `known` learn faster. They start far behind, and runs are short."""
    layers = []
    for task, labels in network.heads.labels.items():
        if labels:
            layer = network.get_submodule(_output_layer(task))
            scales = [1.0 if label in known.get(task, ()) else _NEW_LABEL_HASTE for label in labels]
            scaled = _Scaled(torch.tensor(scales, device=network.project.weight.device))
            layers.append(parametrize.register_parametrization(layer, "weight", scaled))
    yield
    for layer in layers:
        parametrize.remove_parametrizations(layer, "weight")


def _output_layer(task: str) -> str:
    return "heads.relation" if task == "deprel" else f"heads.{task}"


def with_guessed_norms(corpus: Corpus, objective: Objective) -> Corpus:
    """The corpus with the network's norms, and its language tags where the corpus has none."""
    guessed = objective.label(corpus, _LABELLING_TOKENS)
    labels, weights = (
        corpus.labels | {"lang": guessed.labels["lang"]},
        corpus.weights | {"lang": guessed.weights["lang"]},
    )
    return replace(corpus, norms=guessed.norms, labels=labels, weights=weights)


def fit_student(
    network: SmallNetwork,
    objective: Objective,
    batches: Batches,
    respeller: Respeller,
    effort: Effort,
    checkpoint: Path,
) -> None:
    samples = curriculum(batches, respeller, effort, {0.0: STUDENT_SHARES})
    schedule = Schedule(effort.steps, rate=2.5e-3, warmup=0.03, weight_decay=0.05)
    train(
        network,
        lambda step: objective.loss(samples(step)),
        schedule,
        checkpoint=checkpoint,
        hidden_matrices=network.hidden_matrices(),
    )
