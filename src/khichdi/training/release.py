"""Finishing a model folder: its manifest, calibration, scores and model card."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from khichdi.doc import Doc
from khichdi.pipeline import Pipeline, load
from khichdi.storage.folder import ModelFolder
from khichdi.training.networks.calibration import fit_calibration

LICENCE = "CC BY-NC-SA 4.0"
CARD = "MODEL_CARD.md"


def release(
    folder: Path,
    stage: dict[str, Any],
    calibration_docs: list[Doc],
    measure: Callable[[Pipeline], Mapping[str, Mapping[str, float]]],
    **about: Any,
) -> ModelFolder:
    """Write a one-stage model. `about` has its name, description, licence and sources."""
    ModelFolder.write(folder, [stage | {"calibration": {}}])
    stages = [stage | {"calibration": fit_calibration(load(folder), calibration_docs)}]
    ModelFolder.write(folder, stages)
    model = ModelFolder.write(folder, stages, **about, scores=measure(load(folder)))
    (folder / CARD).write_text(_card(model.manifest), encoding="utf-8")
    return model


def _card(manifest: dict[str, Any]) -> str:
    lines = [f"# Model card: {manifest['name']}", "", manifest["description"], ""]
    lines += (f"Licence: {manifest['licence']}.", "", "## Scores", "")
    lines += ("Percentages, from raw forms and gold tokens unless the row says raw text.", "")
    lines += ("| test | figures |", "|---|---|")
    for test, figures in manifest["scores"].items():
        lines.append(f"| {test} | {', '.join(f'{name} {value:.2f}' for name, value in figures.items())} |")
    lines += ("", "## Sources", "", "| made by | used as | licence as stated |", "|---|---|---|")
    lines += (
        f"| {source['credit']} | {source['role']} | {source['licence']} |" for source in manifest["sources"]
    )
    return "\n".join(lines) + "\n"
