"""Building the stages that a model folder names."""

import importlib
from typing import Any

from khichdi.errors import ModelError
from khichdi.stage import Stage
from khichdi.storage.folder import MANIFEST, ModelFolder

# Each class is built as `Class(folder, **options)`, and imported only when a model names it.
STAGE_KINDS = {
    "joint": "khichdi.stages.fast:JointStage",
    "adapted-encoder": "khichdi.stages.accurate:AccurateStage",
    "trigram-normalizer": "khichdi.stages.trigram:TrigramNormalizer",
    "bhat2017-language-id": "khichdi.papers.bhat2017.stages:IdentifierStage",
    "bhat2017-normalizer": "khichdi.papers.bhat2017.stages:NormalizerStage",
    "bhat2017-tagger": "khichdi.papers.bhat2017.stages:TaggerStage",
    "bhat2017-parser": "khichdi.papers.bhat2017.stages:ParserStage",
    "bhat2018-language-id": "khichdi.papers.bhat2018.stages:IdentifierStage",
    "bhat2018-network": "khichdi.papers.bhat2018.stages:StackPropStage",
}


def build_stages(folder: ModelFolder, **overrides: Any) -> list[Stage]:
    """An override replaces that option in each stage that has it."""
    built = []
    for options in folder.manifest["stages"]:
        options = {key: overrides.get(key, value) for key, value in options.items()}
        kind = options.pop("kind", None)
        if kind not in STAGE_KINDS:
            raise ModelError(f"{folder.path / MANIFEST}: unknown stage kind {kind!r}; upgrade khichdi")
        module, name = STAGE_KINDS[kind].split(":")
        stage_class = getattr(importlib.import_module(module), name)
        try:
            built.append(stage_class(folder, **options))
        except (TypeError, LookupError) as error:
            raise ModelError(f"{folder.path / MANIFEST}: damaged ({error})") from error
    return built
