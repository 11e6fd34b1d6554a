"""Writing ONNX graphs node by node, which lets them use the runtime's fused integer kernels."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from torch import Tensor

from khichdi.storage.arrays import Array

_RUNTIME_DOMAIN = "com.microsoft"


def array(tensor: Tensor) -> Array:
    return tensor.detach().float().cpu().numpy()


class GraphWriter:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, dtype: Any, rank: int) -> str:
        self._inputs.append(_value(name, dtype, [None] * rank))
        return name

    def constant(self, value: Any, name: str = "") -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(value), name or f"c{len(self._constants)}"))
        return self._constants[-1].name

    def halved(self, value: Array) -> str:
        """A float constant stored in 16 bits, which the runtime widens once on loading."""
        return self.op("Cast", self.constant(value.astype(np.float16)), to=onnx.TensorProto.FLOAT)

    def node(self, kind: str, outputs: int, *inputs: Any, **attributes: Any) -> list[str]:
        """Add a node and name its outputs. Inputs that are not names become constants."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        results = [f"n{len(self._nodes)}.{index}" for index in range(outputs)]
        self._nodes.append(helper.make_node(kind, names, results, **attributes))
        return results

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        return self.node(kind, 1, *inputs, **attributes)[0]

    def fused(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        return self.op(kind, *inputs, domain=_RUNTIME_DOMAIN, **attributes)

    def save(self, path: Path, outputs: Mapping[str, Any]) -> None:
        """Write the graph, whose outputs are given as name: dtype."""
        values = [_value(name, dtype, None) for name, dtype in outputs.items()]
        graph = helper.make_graph(self._nodes, path.stem, self._inputs, values, self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME_DOMAIN, 1)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), path)


def _value(name: str, dtype: Any, shape: list[None] | None) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
