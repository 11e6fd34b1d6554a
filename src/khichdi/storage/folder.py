"""A model folder: `manifest.json` beside the files that its stages read."""

import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from khichdi.errors import ModelError

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
SHIPPED = ("fast", "accurate")
_SHIPPED_FOLDER = Path(__file__).parents[1] / "models"


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    manifest: dict[str, Any]

    @classmethod
    def open(cls, model: str | Path) -> "ModelFolder":
        """Open a shipped model by name, or any model by its path."""
        path = _SHIPPED_FOLDER / model if model in SHIPPED else Path(model).expanduser()
        if not (path / MANIFEST).is_file():
            raise ModelError(f"{model}: not a model; give {', '.join(SHIPPED)} or a folder with a {MANIFEST}")
        try:
            manifest = json.loads((path / MANIFEST).read_text(encoding="utf-8-sig"))
            if manifest["format"] > FORMAT_VERSION:
                raise ModelError(
                    f"{path}: model format {manifest['format']} is newer than this release reads "
                    f"({FORMAT_VERSION}); upgrade khichdi"
                )
            manifest["stages"] = list(map(dict, manifest["stages"]))
            manifest["files"] = dict(manifest["files"])
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise ModelError(f"{path / MANIFEST}: damaged ({type(error).__name__}: {error})") from error
        for name in manifest["files"]:  # stages read some files only when they first need them
            if not (path / name).is_file():
                raise ModelError(f"{path / name}: damaged model (the file is missing)")
        for stage in manifest["stages"]:
            if stage.get("kind") == "joint":  # format 1 did not name its conventions
                stage.setdefault("conventions", "treebank")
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

    @property
    def checksum(self) -> str:
        """Eight hex digits that change with the files or the stages, but not with the name or the place."""
        contents = json.dumps([self.manifest["stages"], self.manifest["files"]], sort_keys=True)
        return f"{zlib.crc32(contents.encode()):08x}"

    def read(self, name: str) -> bytes:
        """A file's bytes. The checksum catches damage that would otherwise give wrong answers silently."""
        try:
            data = (self.path / name).read_bytes()
        except OSError as error:
            raise ModelError(f"{self.path / name}: damaged model ({error.strerror})") from error
        if zlib.crc32(data) != self.manifest["files"].get(name):
            raise ModelError(f"{self.path / name}: damaged model (the file does not match its checksum)")
        return data
