"""Finishing a model folder: its manifest, scores and model card."""

import shutil
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from khichdi.pipeline import Pipeline, load
from khichdi.storage.folder import MANIFEST, ModelFolder

LICENCE = "CC BY-NC-SA 4.0"
CARD = "MODEL_CARD.md"

Figures = Mapping[str, Mapping[str, float]]


def gather(parts: Iterable[Path], folder: Path) -> Path:
    """Copy the files at the top of each part into the folder. A later part's replace an earlier one's."""
    folder.mkdir(parents=True, exist_ok=True)
    for file in (file for part in parts for file in part.iterdir()):
        if file.is_file() and file.name not in (MANIFEST, CARD):
            shutil.copyfile(file, folder / file.name)
    return folder


def trial(folder: Path, stage: Mapping[str, Any]) -> Pipeline:
    """The folder's files as an uncalibrated model."""
    ModelFolder.write(folder, [{**stage, "calibration": {}}])
    return load(folder)


def release(
    folder: Path, stage: Mapping[str, Any], measure: Callable[[Path], Figures], **about: Any
) -> ModelFolder:
    """Write a one-stage model. `about` has its name, description, licence and sources."""
    ModelFolder.write(folder, [dict(stage)])
    model = ModelFolder.write(folder, [dict(stage)], **about, scores=measure(folder))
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
