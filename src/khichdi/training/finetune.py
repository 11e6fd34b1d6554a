"""A user's own model: the fast network fine-tuned on their trees, or trained on them from nothing."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from khichdi.doc import Doc
from khichdi.errors import InputError, ModelError
from khichdi.formats.conllu import read_conllu
from khichdi.metrics.scores import score
from khichdi.networks.device import best_device
from khichdi.networks.features import Types
from khichdi.networks.layers import Labels
from khichdi.networks.small import Size, SmallNetwork
from khichdi.normalize.candidates import Candidates
from khichdi.pipeline import Pipeline, check_doc
from khichdi.stages.syntax import ROOT
from khichdi.storage.folder import MANIFEST, ModelFolder
from khichdi.training.data.treebanks import Tree, tree_of
from khichdi.training.loop import Schedule, train
from khichdi.training.networks.batches import Batches, Lexis
from khichdi.training.networks.encoded import MAX_TRAINING_LENGTH, Corpus, Numbering, Strings
from khichdi.training.networks.export import export_network, import_network
from khichdi.training.networks.objective import agreement, unlabelled
from khichdi.training.networks.student import student_objective
from khichdi.training.release import release

_BATCH_TOKENS = 1000
_OUTPUT_LAYERS = {"lang": "heads.lang", "upos": "heads.upos", "deprel": "heads.relation"}
_REPORTED = ("lang", "norm:hi", "upos", "uas", "las")


def train_model(
    train_file: Path, dev_file: Path, out: Path, *, base: str | None = "fast", epochs: int | None = None
) -> ModelFolder:
    """Write a model folder to `out`, which must be new or empty. With no `base`, start from scratch."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out}: already exists; choose a new folder for the model")
    (_, trees), (dev_docs, dev_trees) = _read(train_file), _read(dev_file)
    torch.manual_seed(0)
    labels = _labels_in(trees)
    if not any(labels.values()):
        raise InputError(f"{train_file}: no language tags, POS tags or heads to learn from")
    folder = None if base is None else ModelFolder.open(base)
    if folder:
        network, stage = _extended(folder, labels)
    else:
        network = SmallNetwork(labels, Size(table_rows=60_000), dropout=0.2)
        stage = {"kind": "joint", "labels": labels}
    candidates = Candidates(folder) if folder and "decoding" in stage else None
    _fit(network, trees, dev_trees, candidates, epochs or (10 if folder else 60), fresh=folder is None)

    def measure(nlp: Pipeline) -> dict[str, dict[str, float]]:
        scores = score(dev_docs, nlp.annotate(dev_docs))
        learned = [name for name in _REPORTED if name.partition(":")[0] in nlp.provides | {"uas", "las"}]
        return {dev_file.name: {name: round(scores[name], 2) for name in learned if name in scores}}

    about = folder.manifest if folder else {}
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as temporary:
        building = Path(temporary, "model")
        if folder:
            shutil.copytree(folder.path, building, copy_function=shutil.copyfile)
        building.mkdir(exist_ok=True)
        building.chmod(0o755)
        export_network(network, building)
        own = {"credit": train_file.name, "role": "trees", "licence": "as its owner states"}
        origin = f"The model {about.get('name', base)}, fine-tuned" if folder else "Trained from scratch"
        release(
            building,
            stage,
            dev_docs,
            measure,
            name=out.name,
            description=f"{origin} on {train_file.name}; stopped and calibrated on {dev_file.name}.",
            licence=about.get("licence", own["licence"]),
            sources=[own, *about.get("sources", ())],
        )
        building.replace(out)
    return ModelFolder.open(out)


def _read(path: Path) -> tuple[list[Doc], list[Tree]]:
    docs = list(read_conllu(path))
    for number, doc in enumerate(docs, 1):
        try:
            check_doc(doc, ("head", "deprel"))
        except InputError as error:
            raise InputError(f"{path}: sentence {number}: {error}") from None
    trees = [tree_of(s) for doc in docs for s in doc.sentences if 0 < len(s.tokens) <= MAX_TRAINING_LENGTH]
    if not trees:
        raise InputError(f"{path}: no sentences of up to {MAX_TRAINING_LENGTH} tokens")
    return docs, trees


def _labels_in(trees: Sequence[Tree]) -> dict[str, list[str]]:
    words = [word for tree in trees for word in tree]
    labels = {
        field: sorted({getattr(word, field) for word in words} - {None, ROOT}) for field in _OUTPUT_LAYERS
    }
    if not labels["deprel"] and any(word.head for word in words):
        labels["deprel"] = ["dep"]
    return labels


def _extended(folder: ModelFolder, found: Labels) -> tuple[SmallNetwork, dict[str, object]]:
    """The folder's network and stage, with an output for each of the user's labels that it lacks."""
    stages = folder.manifest["stages"]
    if [stage["kind"] for stage in stages] != ["joint"]:
        raise ModelError(
            f"{folder.path / MANIFEST}: only the fast model, or one made from it, can be fine-tuned"
        )
    old = stages[0]["labels"]
    labels = {field: list(dict.fromkeys([*old[field], *found[field]])) for field in old}
    pretrained = import_network(folder, old)
    network = SmallNetwork(labels, pretrained.size, dropout=0.1)
    weights = pretrained.state_dict()
    for layer in _OUTPUT_LAYERS.values():
        for name in (f"{layer}.weight", f"{layer}.bias"):
            weights[name] = torch.cat((weights[name], network.state_dict()[name][len(weights[name]) :]))
    network.load_state_dict(weights)
    return network, stages[0] | {"labels": labels}


def _fit(
    network: SmallNetwork,
    trees: list[Tree],
    dev_trees: list[Tree],
    candidates: Candidates | None,
    epochs: int,
    *,
    fresh: bool,
) -> None:
    labels = network.heads.labels
    numbering = Numbering()
    corpus, dev = Corpus.of(trees, numbering, labels), Corpus.of(dev_trees, numbering, labels)
    lexis = Lexis(Strings.of(numbering, candidates), labels, best_device())
    objective = student_objective(network.to(lexis.device).eval(), Types(list(numbering), candidates), lexis)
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
    train(network, loss_at, Schedule(steps, rate=3e-3 if fresh else 4e-4, weight_decay=0), score=dev_score)
