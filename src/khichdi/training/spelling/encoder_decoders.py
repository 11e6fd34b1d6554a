"""Training the two character encoder-decoders, and writing them as ONNX."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from khichdi.decoding.beam import END
from khichdi.networks.device import best_device
from khichdi.networks.speller import SpellerNetwork
from khichdi.normalize.speller import INPUTS, OUTPUTS, encode, padded_length
from khichdi.storage.arrays import Array
from khichdi.training.graph import GraphWriter, array
from khichdi.training.loop import Effort, Schedule, train


def train_speller(
    pairs: Sequence[tuple[str, str]],
    language: str,
    effort: Effort,
    checkpoint: Path,
    *,
    orthogonal: bool = False,
) -> SpellerNetwork:
    """Learn to write the second of each pair from the first. `orthogonal` steps suit a short run."""
    device = best_device()
    by_length = defaultdict(list)
    for pair in pairs:
        by_length[padded_length(pair[0])].append(pair)
    groups = []
    for length, group in by_length.items():
        forms, words = zip(*group, strict=True)
        # The few longest outputs are cut short, or every batch would be padded to their length.
        letters, symbols = (
            encode(forms, INPUTS[language], length),
            encode(words, OUTPUTS[language], length + 5),
        )
        groups.append((torch.from_numpy(letters).to(device), torch.from_numpy(symbols).to(device)))
    shares = torch.tensor([float(len(letters)) for letters, _ in groups])
    network = SpellerNetwork(language).to(device)

    def loss_at(step: int) -> Tensor:
        letters, symbols = groups[int(torch.multinomial(shares, 1))]
        drawn = torch.randint(len(letters), (effort.batch,), device=device)
        letters, symbols = letters[drawn], symbols[drawn]
        previous = nn.functional.pad(symbols[:, :-1], (1, 0), value=END)
        past_end = previous == END
        past_end[:, 0] = False
        logits = network(letters, previous)
        return nn.functional.cross_entropy(
            logits.flatten(0, 1), symbols.masked_fill(past_end, -100).flatten()
        )

    schedule = Schedule(effort.steps, rate=1 / network.decoder.hidden_size, warmup=0.02, weight_decay=0.05)
    inner = nn.ModuleList([network.encoder, network.memory, network.start, network.decoder, network.combine])
    matrices = [weights for weights in inner.parameters() if orthogonal and weights.ndim == 2]
    train(network, loss_at, schedule, checkpoint=checkpoint, mixed_precision=False, hidden_matrices=matrices)
    return network


def export_speller(network: SpellerNetwork, language: str, folder: Path) -> None:
    graph = GraphWriter()
    letters = graph.op("Transpose", graph.input("letters", np.int64, 2))
    encoded = graph.op("Gather", graph.halved(array(network.letters.weight)), letters)
    encoded, final = _gru(graph, network.encoder, encoded)
    encoded = graph.op("Reshape", graph.op("Transpose", encoded, perm=[0, 2, 1, 3]), [0, 0, -1])
    memory = _linear(graph, network.memory, graph.op("Transpose", encoded, perm=[1, 0, 2]))
    final = graph.op("Reshape", graph.op("Transpose", final, perm=[1, 0, 2]), [0, -1])
    start = graph.op("Tanh", _linear(graph, network.start, final))
    graph.save(folder / f"{language}.speller-encoder.onnx", {memory: np.float32, start: np.float32})

    graph = GraphWriter()
    memory = graph.op("Gather", graph.input("memory", np.float32, 3), graph.input("owners", np.int64, 1))
    symbols = graph.op(
        "Gather", graph.halved(array(network.symbols.weight)), graph.input("symbols", np.int64, 1)
    )
    states = graph.op("Unsqueeze", graph.input("states", np.float32, 2), [0])
    _, states = _gru(graph, network.decoder, graph.op("Unsqueeze", symbols, [0]), states)
    states = graph.op("Squeeze", states, [0])
    energies = graph.op("Reshape", graph.op("MatMul", memory, graph.op("Unsqueeze", states, [2])), [0, 1, -1])
    context = graph.op("Squeeze", graph.op("MatMul", graph.op("Softmax", energies), memory), [1])
    combined = graph.op("Tanh", _linear(graph, network.combine, graph.op("Concat", states, context, axis=1)))
    scores = graph.op("LogSoftmax", _linear(graph, network.output, combined))
    graph.save(folder / f"{language}.speller-decoder.onnx", {scores: np.float32, states: np.float32})


def _linear(graph: GraphWriter, layer: nn.Linear, inputs: str) -> str:
    return graph.op("Add", graph.op("MatMul", inputs, graph.halved(array(layer.weight).T)), array(layer.bias))


def _gru(graph: GraphWriter, layer: nn.GRU, inputs: str, initial: str = "") -> list[str]:
    """The states at every step, and the final states."""

    def stacked(name: str) -> Array:
        suffixes = ("", "_reverse") if layer.bidirectional else ("",)
        gates = [np.split(array(getattr(layer, f"{name}_l0{suffix}")), 3) for suffix in suffixes]
        return np.stack([np.concatenate((update, reset, new)) for reset, update, new in gates])

    weights = graph.halved(stacked("weight_ih")), graph.halved(stacked("weight_hh"))
    biases = np.concatenate((stacked("bias_ih"), stacked("bias_hh")), axis=1)
    direction = "bidirectional" if layer.bidirectional else "forward"
    options = {"hidden_size": layer.hidden_size, "direction": direction, "linear_before_reset": 1}
    return graph.node("GRU", 2, inputs, *weights, biases, "", initial, **options)
