"""A user's own model: the fast network fine-tuned on their trees, or trained on them from nothing."""

import tempfile
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from khichdi.errors import InputError, ModelError
from khichdi.metrics.scores import score
from khichdi.networks.device import best_device
from khichdi.networks.layers import Labels
from khichdi.networks.small import Size, SmallNetwork
from khichdi.normalize.opening import open_readings
from khichdi.normalize.options import Readings
from khichdi.pipeline import load
from khichdi.storage.folder import MANIFEST, ModelFolder
from khichdi.training.data.own_trees import OwnTrees
from khichdi.training.lemmas import teach_lemmas
from khichdi.training.loop import Schedule, train
from khichdi.training.networks.batches import Batches, Lexis
from khichdi.training.networks.calibration import fit_calibration
from khichdi.training.networks.encoded import Corpus, Numbering, Strings
from khichdi.training.networks.export import export_network, import_network
from khichdi.training.networks.objective import agreement, unlabelled
from khichdi.training.networks.student import extended, hastened, student_objective
from khichdi.training.release import gather, release, trial

_BATCH_TOKENS = 1000
_REPORTED = ("lang", "norm:hi", "entities", "lemma", "feats", "upos", "uas", "las")


def train_model(
    train_file: Path, dev_file: Path, out: Path, *, base: str | None = "fast", epochs: int | None = None
) -> ModelFolder:
    """Write a model folder to `out`, which must be new or empty. With no `base`, start from scratch."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out}: already exists; choose a new folder for the model")
    own_train, own_dev = OwnTrees.read(train_file), OwnTrees.read(dev_file)
    torch.manual_seed(0)
    labels = own_train.labels()
    folder = None if base is None else ModelFolder.open(base)
    if not any(labels.values()) and not (folder and own_train.has("lemma")):
        raise InputError(f"{train_file}: no language tags, POS tags, heads or entities to learn from")
    known = None
    if folder:
        network, stage = _extended(folder, labels)
        known = folder.manifest["stages"][0]["labels"]
    else:
        network = SmallNetwork(labels, Size(table_rows=60_000), dropout=0.2)
        stage = {"kind": "joint", "labels": labels, "calibration": {}}
    stage |= {
        "conventions": "treebank",
        "treebank_spelling": False,
        "reads_tags": True,
        "bundles": own_train.bundles(stage.get("bundles", {})),
    }
    readings = open_readings(folder) if folder and "decoding" in stage else None
    _fit(network, own_train, own_dev, readings, epochs or (10 if folder else 60), known=known)

    def measure(path: Path) -> dict[str, dict[str, float]]:
        scores = score(own_dev.docs, load(path).annotate(own_dev.docs))
        return {dev_file.name: {name: round(scores[name], 2) for name in _REPORTED if name in scores}}

    about = folder.manifest if folder else {}
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as temporary:
        building = gather([folder.path] if folder else [], Path(temporary, "model"))
        export_network(network, building)
        teach_lemmas(own_train.trees, folder, building)
        fitted = fit_calibration(trial(building, stage), own_dev.docs)
        stage["calibration"] = stage["calibration"] | fitted
        own = {"credit": train_file.name, "role": "trees", "licence": "as its owner states"}
        origin = f"The model {about.get('name', base)}, fine-tuned" if folder else "Trained from scratch"
        release(
            building,
            stage,
            measure,
            name=out.name,
            description=f"{origin} on {train_file.name}; stopped and calibrated on {dev_file.name}.",
            licence=about.get("licence", own["licence"]),
            sources=[own, *about.get("sources", ())],
        )
        building.replace(out)
    return ModelFolder.open(out)


def _extended(folder: ModelFolder, found: dict[str, list[str]]) -> tuple[SmallNetwork, dict[str, Any]]:
    """The folder's network and stage, with an output for each of the user's labels that it lacks."""
    stages = folder.manifest["stages"]
    if [stage["kind"] for stage in stages] != ["joint"]:
        raise ModelError(
            f"{folder.path / MANIFEST}: only the fast model, or one made from it, can be fine-tuned"
        )
    old = stages[0]["labels"]
    labels = {task: list(dict.fromkeys([*old.get(task, ()), *found.get(task, ())])) for task in old | found}
    pretrained = import_network(folder, old)
    rows = pretrained.heads.reading_vectors.num_embeddings if pretrained.heads.has_readings else 0
    return extended(pretrained, labels, rows, dropout=0.1), stages[0] | {"labels": labels}


def _fit(
    network: SmallNetwork,
    own: OwnTrees,
    own_dev: OwnTrees,
    readings: Readings | None,
    epochs: int,
    *,
    known: Labels | None,
) -> None:
    """`known` has the starting model's labels, if there is one."""
    fresh = known is None
    labels = network.heads.labels
    numbering = Numbering()
    corpus, dev = (
        Corpus.of(part.passages(), numbering, labels, starts=part.has_texts) for part in (own, own_dev)
    )
    lexis = Lexis(Strings.of(numbering, readings, network.size.table_rows), labels, best_device())
    objective = student_objective(network.to(lexis.device).eval(), lexis)
    if not fresh:
        # The model's own answers stand in for the columns that the user left blank, so it keeps them.
        corpus = objective.label(corpus, _BATCH_TOKENS)
    samples = Batches({"train": corpus}, lexis.device).mixture(
        {"train": 1}, min(_BATCH_TOKENS, len(corpus.forms))
    )

    def loss_at(step: int) -> Tensor:
        return objective.loss(next(samples))

    def dev_score() -> float:
        figures = agreement(dev, objective.label(unlabelled(dev), _BATCH_TOKENS))
        return sum(figures.values()) / max(1, len(figures))

    steps = epochs * -(-len(corpus.forms) // _BATCH_TOKENS)
    schedule = Schedule(steps, rate=3e-3 if fresh else 4e-4, weight_decay=0)
    with hastened(network, known or labels):
        train(network, loss_at, schedule, score=dev_score, start_may_be_best=not fresh)
