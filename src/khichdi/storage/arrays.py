"""A folder's arrays, and lists of strings as arrays."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from khichdi.storage.folder import ModelFolder

Array = NDArray[Any]


def read_arrays(folder: ModelFolder, name: str) -> dict[str, Array]:
    return safetensors.numpy.load(folder.read(name))


def write_arrays(arrays: dict[str, Array], path: Path) -> None:
    # The library's own file writer lets only the owner read the file.
    path.write_bytes(safetensors.numpy.save(arrays))


def pack_strings(strings: Iterable[str]) -> Array:
    return np.frombuffer("\n".join(strings).encode(), np.uint8)


def unpack_strings(packed: Array) -> list[str]:
    return packed.tobytes().decode().split("\n")
