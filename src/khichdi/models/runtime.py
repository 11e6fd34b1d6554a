"""Opening a folder's ONNX graphs and arrays."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import safetensors.numpy
from numpy.typing import NDArray

from khichdi.models.folder import ModelFolder

Array = NDArray[Any]

# The environment variable reaches neither Windows' event tracing nor a runtime that was already imported.
onnxruntime.disable_telemetry_events()


class Graph:
    """An ONNX graph that runs on one thread; more cores are used by running more processes."""

    def __init__(self, folder: ModelFolder, name: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # The graphs are fused by hand, and the runtime's own fusions replace fast kernels with slow ones.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        # Memory patterns are cached for each input shape, without bound.
        options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(folder.read(name), options, ["CPUExecutionProvider"])

    def __call__(self, **inputs: Array) -> list[Array]:
        outputs: list[Array] = self._session.run(None, inputs)
        return outputs


def read_arrays(folder: ModelFolder, name: str) -> dict[str, Array]:
    return safetensors.numpy.load(folder.read(name))


def write_arrays(arrays: dict[str, Array], path: Path) -> None:
    # The library's own file writer lets only the owner read the file.
    path.write_bytes(safetensors.numpy.save(arrays))


def pack_strings(strings: Iterable[str]) -> Array:
    return np.frombuffer("\n".join(strings).encode(), np.uint8)


def unpack_strings(packed: Array) -> list[str]:
    return packed.tobytes().decode().split("\n")
