"""Frozen linear layers in int8, for faster training on x86 without bfloat16.

Under adapters a layer's weights never change, so its answer and its input's gradient are both
matmuls with a fixed matrix, and can be int8 (as in Wortsman et al., SwitchBack). The rest stays float32.
"""

from typing import Any

import torch
from torch import Tensor, nn

from hwdemo.models.fast.int8 import Int8Linear
from hwdemo.models.fast.matmul import SevenBitMatmul


class _FrozenMatmul(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, layer: "FrozenLinear") -> Tensor:
        context.layer = layer
        return layer.ahead(x.detach())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.layer.back(gradient), None


class FrozenLinear(nn.Module):
    @torch.no_grad()
    def __init__(self, linear: nn.Linear, peaks: Tensor) -> None:
        super().__init__()
        weight = linear.weight
        self.ahead = Int8Linear(weight, linear.bias, peaks, SevenBitMatmul)
        self.back = Int8Linear(weight.T.contiguous(), torch.zeros(len(peaks)), torch.ones(len(weight)), SevenBitMatmul)

    def forward(self, x: Tensor) -> Tensor:
        return _FrozenMatmul.apply(x, self)
