"""Frozen linear layers in 8-bit integers, which VNNI multiplies twice as fast as bfloat16."""

from typing import Any

import torch
from torch import Tensor, nn

_LARGEST = 127
_ZERO = 128


class _Matrix:
    """Weights [outputs, inputs], with a scale for each output."""

    def __init__(self, weight: Tensor) -> None:
        self._scales = weight.abs().amax(dim=1).clamp(min=1e-12).float() / _LARGEST
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        integers = (weight / self._scales[:, None]).round_().to(torch.int8).contiguous()
        self._packed = torch.ops.onednn.qlinear_prepack(integers, None)

    def times(self, rows: Tensor, dtype: torch.dtype) -> Tensor:
        """Each row has its own scale, so that no row's result depends on another."""
        steps = torch.maximum(rows.amax(1, True), -rows.amin(1, True)).clamp_(min=1e-30) / _LARGEST
        integers = (rows * (1 / steps)).add_(_ZERO + 0.5).to(torch.int32).to(torch.uint8)
        weights = (self._packed, self._scales, self._zeros, None)
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            integers, 1.0, _ZERO, *weights, 1.0, 0, dtype, "none", [], ""
        )
        return product.mul_(steps.to(dtype))


class IntegerLinear(nn.Module):
    """`sample` has typical inputs. A few of XLM-R's channels are far larger than the rest, and would take up
    the whole range, so half of each channel's size moves into the weights (Xiao et al. 2023)."""

    def __init__(self, layer: nn.Linear, sample: Tensor, *, trainable: bool = True) -> None:
        super().__init__()
        self.bias = layer.bias
        sizes = sample.float().square().mean(dim=0).sqrt()
        self._shrink = ((sizes + sizes.mean()) / layer.weight.float().norm(dim=0)).rsqrt()
        self._forwards = _Matrix(layer.weight / self._shrink)
        # Only gradients need the transpose.
        self._backwards = _Matrix(layer.weight.T) if trainable else None

    def forward(self, rows: Tensor) -> Tensor:
        result: Tensor = _Product.apply(rows, self)  # type: ignore[no-untyped-call]
        return result


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, layer: IntegerLinear) -> Tensor:
        context.layer = layer
        return layer._forwards.times(rows * layer._shrink, layer.bias.dtype).add_(layer.bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.layer._backwards.times(gradient.float(), gradient.dtype), None
