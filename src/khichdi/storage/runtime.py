"""Running a folder's ONNX graphs."""

import onnxruntime

from khichdi.storage.arrays import Array
from khichdi.storage.folder import ModelFolder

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
