"""A model folder: `manifest.json` beside the files that its stages read."""

import importlib
import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from khichdi.errors import ModelError
from khichdi.stage import Stage

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
SHIPPED = ("fast", "accurate")

# Each class is built as `Class(folder, **options)`, and imported only when a model names it.
STAGE_KINDS = {
    "joint": "khichdi.models.joint:JointStage",
    "adapted-encoder": "khichdi.models.accurate:AccurateStage",
    "trigram-normalizer": "khichdi.normalize.stage:TrigramNormalizer",
    "bhat2017-language-id": "khichdi.papers.bhat2017.stages:IdentifierStage",
    "bhat2017-normalizer": "khichdi.papers.bhat2017.stages:NormalizerStage",
    "bhat2017-tagger": "khichdi.papers.bhat2017.stages:TaggerStage",
    "bhat2017-parser": "khichdi.papers.bhat2017.stages:ParserStage",
    "bhat2018-language-id": "khichdi.papers.bhat2018.stages:IdentifierStage",
    "bhat2018-network": "khichdi.papers.bhat2018.stages:StackPropStage",
}


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    manifest: dict[str, Any]

    @classmethod
    def open(cls, model: str | Path) -> "ModelFolder":
        """Open a shipped model by name, or any model by its path."""
        path = Path(__file__).parent / model if model in SHIPPED else Path(model).expanduser()
        if not (path / MANIFEST).is_file():
            raise ModelError(f"{model}: not a model; give {', '.join(SHIPPED)} or a folder with a {MANIFEST}")
        try:
            manifest = json.loads((path / MANIFEST).read_text(encoding="utf-8-sig"))
            if manifest["format"] > FORMAT_VERSION:
                raise ModelError(
                    f"{path}: model format {manifest['format']} is newer than this release reads "
                    f"({FORMAT_VERSION}); upgrade khichdi"
                )
            unknown = [stage["kind"] for stage in manifest["stages"] if stage["kind"] not in STAGE_KINDS]
            manifest["files"] = dict(manifest["files"])
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise ModelError(f"{path / MANIFEST}: damaged ({type(error).__name__}: {error})") from error
        if unknown:
            raise ModelError(f"{path / MANIFEST}: unknown stage kind {unknown[0]!r}; upgrade khichdi")
        return cls(path.resolve(), manifest)

    @classmethod
    def write(cls, path: Path, stages: list[dict[str, Any]], **about: Any) -> "ModelFolder":
        """Finish a folder whose files are in place. `about` is its name, sources, licence and scores."""
        files = {
            file.relative_to(path).as_posix(): zlib.crc32(file.read_bytes())
            for file in sorted(path.rglob("*"))
            if file.is_file() and file.name != MANIFEST and file.suffix != ".md"
        }
        manifest = {"format": FORMAT_VERSION, **about, "stages": stages, "files": files}
        (path / MANIFEST).write_text(json.dumps(manifest, ensure_ascii=False, indent=1) + "\n", "utf-8")
        return cls(path.resolve(), manifest)

    def read(self, name: str) -> bytes:
        """A file's bytes. The checksum catches damage that would otherwise give wrong answers silently."""
        try:
            data = (self.path / name).read_bytes()
        except OSError as error:
            raise ModelError(f"{self.path / name}: damaged model ({error.strerror})") from error
        if zlib.crc32(data) != self.manifest["files"].get(name):
            raise ModelError(f"{self.path / name}: damaged model (the file does not match its checksum)")
        return data

    def stages(self, **overrides: Any) -> list[Stage]:
        """Build the stages. An override replaces that option in each stage that has it."""
        built = []
        for options in self.manifest["stages"]:
            options = {key: overrides.get(key, value) for key, value in options.items()}
            module, name = STAGE_KINDS[options.pop("kind")].split(":")
            stage_class = getattr(importlib.import_module(module), name)
            try:
                built.append(stage_class(self, **options))
            except (TypeError, LookupError) as error:
                raise ModelError(f"{self.path / MANIFEST}: damaged ({error})") from error
        return built
