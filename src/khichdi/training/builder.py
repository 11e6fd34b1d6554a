"""Long builds as steps, each of which runs once for a given set of inputs and can be resumed.

builder = Builder(out / "work")
words = builder.step("words", count_words, inputs=[corpus_file, MIN_COUNT])
model = builder.step("model", lambda folder: fit(words.path, folder), inputs=[words, recipe])
"""

import dataclasses
import hashlib
import json
import logging
import shutil
from collections.abc import Callable, Iterable, Mapping, Set
from pathlib import Path
from typing import Any, NamedTuple

import torch

from khichdi.errors import InputError

log = logging.getLogger(__name__)

# What a step keeps in this subfolder is no part of its result, so it can be deleted afterwards.
CHECKPOINTS = "checkpoints"


class Step(NamedTuple):
    """A finished step. Its fingerprint is that of what it wrote: later steps rerun if that differs."""

    path: Path
    fingerprint: str


class Builder:
    """Each step has the folder `work/NAME`, and a record beside it. Delete the folder to build it again."""

    def __init__(self, work: Path) -> None:
        self.work = work

    def step(self, name: str, build: Callable[[Path], object], inputs: Iterable[object] = ()) -> Step:
        """Run `build(folder)`, unless it has finished with the same `inputs`: see `fingerprint`.

        After an interruption the folder is as `build` left it. If the inputs have changed, it is empty.
        """
        folder, record_file = self.work / name, self.work / f"{name}.step.json"
        origin = fingerprint(list(inputs))
        record = _read_record(record_file)
        if record and record["inputs"] != origin:
            log.warning("%s was built from other inputs, and is being replaced", folder)
            if folder.exists():
                shutil.rmtree(folder)
        elif "files" in record and all((folder / file).exists() for file in [".", *record["files"]]):
            return Step(folder, record["result"])

        log.info("step: %s", name)
        folder.mkdir(parents=True, exist_ok=True)
        _write_record(record_file, inputs=origin)
        torch.manual_seed(0)  # a step's result must not depend on which steps were skipped
        build(folder)
        files = _files_in(folder)
        step = Step(folder, fingerprint(files or origin))
        _write_record(record_file, inputs=origin, result=step.fingerprint, files=list(files))
        return step


def fingerprint(value: object) -> str:
    """A step counts by its result, a Path by its contents and not its place, and a setting by its repr.

    They may be nested in lists, tuples, sets, mappings and dataclasses.
    """
    return hashlib.sha256(_described(value).encode()).hexdigest()[:16]


def _described(value: object) -> str:
    if isinstance(value, Step):
        return value.fingerprint
    if isinstance(value, Path) and value.is_dir():
        return _described(_files_in(value))
    if isinstance(value, Path):
        return _digest(value)
    if dataclasses.is_dataclass(value):
        return _described({field.name: getattr(value, field.name) for field in dataclasses.fields(value)})
    if isinstance(value, Mapping):
        return _described(list(value.items()))
    if isinstance(value, Set):
        return repr(sorted(map(_described, value)))
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_described, value))}]"
    if callable(value) or type(value).__repr__ is object.__repr__:
        raise TypeError(f"{value!r} cannot be an input: its repr differs from run to run")
    return repr(value)


def _files_in(folder: Path) -> dict[str, Path]:
    files = (file for file in sorted(folder.rglob("*")) if file.is_file())
    names = {file.relative_to(folder).as_posix(): file for file in files}
    return {name: file for name, file in names.items() if not name.startswith(f"{CHECKPOINTS}/")}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_record(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        record: dict[str, Any] = json.loads(path.read_text("utf-8"))
    except ValueError as error:
        raise InputError(f"{path}: damaged; delete it, and the step will run again") from error
    return record


def _write_record(path: Path, **record: Any) -> None:
    partial = path.with_suffix(".partial")
    partial.write_text(json.dumps(record), "utf-8")
    partial.replace(path)
