"""The fast network as 8-bit ONNX graphs and back, so that one copy serves inference and fine-tuning."""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import nn

from khichdi.networks.features import DISTANCES
from khichdi.networks.layers import (
    ARC_WIDTH,
    ATTENTION_HEADS,
    EPSILON,
    KERNEL,
    LIMIT,
    Block,
    Labels,
    Norm,
)
from khichdi.networks.small import Size, SmallNetwork
from khichdi.networks.stored import EMBEDDINGS, QUERIES, reading_vectors
from khichdi.storage.arrays import Array, read_arrays, write_arrays
from khichdi.storage.folder import ModelFolder
from khichdi.training.graph import GraphWriter, array

# Seven bits: without VNNI, a processor adds pairs of products in 16 bits, which eight would overflow.
_LARGEST_WEIGHT = 63
# The scale and zero point of clipped activations, and of rectified ones.
_SIGNED = (np.float32(LIMIT / 127), np.uint8(128))
_RECTIFIED = (np.float32(LIMIT / 255), np.uint8(0))


class _Writer(GraphWriter):
    """Names each stored weight as PyTorch does."""

    def __init__(self, network: SmallNetwork) -> None:
        super().__init__()
        self._names = {id(parameter): name for name, parameter in network.named_parameters()}

    def parameter(self, parameter: torch.Tensor) -> str:
        return self.constant(array(parameter), self._names[id(parameter)])

    def integers(self, layer: nn.Linear | nn.Conv1d) -> tuple[str, str]:
        """A layer's weights, and the scale of each of its outputs."""
        weight, name = array(layer.weight), self._names[id(layer.weight)]
        scales = np.abs(weight).reshape(len(weight), -1).max(axis=1).clip(1e-8) / _LARGEST_WEIGHT
        rounded = np.round(weight.T / scales).astype(np.int8)
        return self.constant(rounded if weight.ndim == 2 else rounded.T, name), self.constant(
            scales, f"{name}.scale"
        )

    def quantise(self, values: str, scale: tuple[np.float32, np.uint8] = _SIGNED) -> str:
        return self.op("QuantizeLinear", values, *scale)

    def norm(self, layer: Norm, values: str) -> str:
        weight = self.parameter(layer.weight)
        return self.quantise(self.op("SimplifiedLayerNormalization", values, weight, epsilon=EPSILON))

    def linear(self, layer: nn.Linear, values: str, scale: tuple[np.float32, np.uint8] = _SIGNED) -> str:
        weights, scales = self.integers(layer)
        bias = self.parameter(layer.bias)
        return self.fused("MatMulIntegerToFloat", values, weights, scale[0], scales, scale[1], "", bias)

    def block(self, block: Block, x: str, distances: str) -> str:
        convolved = self.fused(
            "QLinearConv",
            *(self.norm(block.convolution_norm, x), *_SIGNED),
            *(*self.integers(block.convolution), np.int8(0)),
            *_SIGNED,
            group=block.convolution.groups,
            pads=[KERNEL // 2] * 2,
            channels_last=1,
        )
        x = self.op("Add", x, self.op("DequantizeLinear", convolved, *_SIGNED))

        normed = self.norm(block.attention_norm, x)
        projections = [self.linear(layer, normed) for layer in (block.query, block.key, block.value)]
        bias = self.op(
            "Unsqueeze", self.op("Gather", self.parameter(block.distance_bias), distances, axis=1), [0]
        )
        context = self.fused("MultiHeadAttention", *projections, "", "", bias, num_heads=ATTENTION_HEADS)
        x = self.op("Add", x, self.linear(block.attended, self.quantise(context)))

        # Rounding to the rectified scale is the ReLU.
        weights = (*self.integers(block.hidden), np.zeros(block.hidden.out_features, np.int8))
        hidden = self.op("QLinearMatMul", self.norm(block.hidden_norm, x), *_SIGNED, *weights, *_RECTIFIED)
        return self.op("Add", x, self.linear(block.output, hidden, _RECTIFIED))


def _bytes(name: str, table: Array) -> dict[str, Array]:
    # A few outliers would otherwise set the scale for the whole table.
    scale = np.float32(np.quantile(np.abs(table), 0.99999) / 127)
    return {name: np.round(table / scale).clip(-127, 127).astype(np.int8), f"{name}.scale": np.array([scale])}


def export_network(network: SmallNetwork, folder: Path) -> None:
    heads = network.heads
    arrays = _bytes("features", array(network.features.weight))
    if heads.has_readings:
        arrays |= _bytes("readings", array(heads.reading_vectors.weight))
    write_arrays(arrays, folder / EMBEDDINGS)
    scale = arrays["features.scale"][0]

    graph = _Writer(network)
    words = graph.op(
        "Mul", graph.op("Cast", graph.input("words", np.int16, 3), to=onnx.TensorProto.FLOAT), scale
    )
    distances = graph.input("distances", np.int64, 2)
    x = graph.linear(network.project, graph.norm(network.word_norm, words))
    for block in network.blocks:
        assert isinstance(block, Block)
        x = graph.block(block, x, distances)
    graph.save(folder / "encoder.onnx", {graph.norm(network.norm, x): np.uint8})

    for task in heads.tasks:
        graph = _Writer(network)
        logits = graph.linear(getattr(heads, task), graph.input("states", np.uint8, 2))
        graph.save(folder / f"{task}.onnx", {graph.op("LogSoftmax", logits): np.float32})
    if heads.has_readings:
        graph = _Writer(network)
        graph.save(
            folder / f"{QUERIES}.onnx",
            {graph.linear(heads.query, graph.input("states", np.uint8, 2)): np.float32},
        )

    graph = _Writer(network)
    states, distances = graph.input("states", np.uint8, 3), graph.input("distances", np.int64, 2)
    dependents, governors = graph.linear(heads.dependent, states), graph.linear(heads.governor, states)
    arcs = graph.fused("FusedMatMul", dependents, governors, transB=1, alpha=ARC_WIDTH**-0.5)
    # Row i of `distances` indexes word i's own scores, which lie at i * DISTANCES once flattened.
    rows = graph.op(
        "Range", np.int64(0), graph.op("Gather", graph.op("Shape", distances), np.int64(0)), np.int64(1)
    )
    places = graph.op(
        "Add", distances, graph.op("Unsqueeze", graph.op("Mul", rows, np.int64(DISTANCES)), [1])
    )
    by_distance = graph.op(
        "Gather", graph.op("Flatten", graph.linear(heads.distance, states)), places, axis=1
    )
    graph.save(folder / "arcs.onnx", {graph.op("LogSoftmax", graph.op("Add", arcs, by_distance)): np.float32})

    graph = _Writer(network)
    pairs = graph.op("Concat", graph.input("words", np.uint8, 2), graph.input("heads", np.uint8, 2), axis=1)
    hidden = graph.quantise(graph.linear(heads.pair, pairs), _RECTIFIED)
    graph.save(folder / "relations.onnx", {graph.linear(heads.relation, hidden, _RECTIFIED): np.float32})


def import_network(folder: ModelFolder, labels: Labels) -> SmallNetwork:
    stored: dict[str, Array] = {
        tensor.name: numpy_helper.to_array(tensor)
        for name in ("encoder", "arcs", "relations", QUERIES, *labels)
        if f"{name}.onnx" in folder.manifest["files"]
        for tensor in onnx.load_from_string(folder.read(f"{name}.onnx")).graph.initializer
    }
    for name in [name for name in stored if f"{name}.scale" in stored]:
        weight = stored[name] if stored[name].ndim == 2 else stored[name].T
        stored[name] = (weight * stored[f"{name}.scale"]).T
    arrays = read_arrays(folder, EMBEDDINGS)
    stored["features.weight"] = arrays["features"] * arrays["features.scale"]
    vectors = stored["heads.reading_vectors.weight"] = reading_vectors(arrays)
    attention_width, width = stored["blocks.0.query.weight"].shape
    table_rows, word_width = arrays["features"].shape
    blocks = sum(name.endswith(".distance_bias") for name in stored)
    network = SmallNetwork(labels, Size(table_rows, word_width, width, attention_width, blocks), len(vectors))
    network.load_state_dict({name: torch.tensor(stored[name]) for name in network.state_dict()})
    return network
