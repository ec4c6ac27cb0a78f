"""BERT's linear layers as int8 products, with one range for each token and one scale for each output."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from hwdemo.models.bert import Layer
from hwdemo.models.kernels import attention, rows, selection
from hwdemo.models.ops import Ops
from hwdemo.models.pieces import Batch

ROW_BLOCK = 8  # oneDNN generates code for each new number of rows, so rows come in blocks
BALANCE = 0.5  # how much of a large input's size moves into its weights, as a power


class Bytes(NamedTuple):
    values: np.ndarray  # padded to whole blocks of rows
    limits: np.ndarray  # each real row's low and step

    @classmethod
    def empty(cls, count: int, width: int) -> "Bytes":
        return cls(np.empty((count + -count % ROW_BLOCK, width), np.uint8), np.empty((count, 2), np.float32))


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear, peaks: Tensor) -> None:
        """`peaks` is the typical largest size of each input.

        A few of BERT's channels are many times larger than the rest and would use up a row's range.
        Dividing such an input by a factor and multiplying its weights by it changes nothing but the
        rounding (Xiao et al., SmoothQuant).
        """
        super().__init__()
        factors = (peaks / peaks.median()).clamp(min=1) ** BALANCE
        weight = linear.weight * factors
        self.scales = torch.maximum(weight.amax(dim=1), -weight.amin(dim=1)).clamp(min=1e-20) / 127
        rounded = weight.div_(self.scales[:, None]).round_()
        self.packed = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8), None)
        self.zeros = torch.zeros(len(rounded), dtype=torch.long)
        self.balance = factors.reciprocal().numpy()
        self.finish = (rounded.sum(dim=1) * self.scales).numpy(), linear.bias.clone().numpy()

    def quantise(self, x: Tensor) -> Bytes:
        stored = Bytes.empty(*x.shape)
        rows.quantise(x.contiguous().numpy(), self.balance, *stored)
        return stored

    def product(self, x: Bytes) -> np.ndarray:
        """W · bytes, which a `rescale` kernel turns into the layer's output."""
        unscaled = (1.0, 0)  # a scale and a zero point
        output: tuple[object, ...] = (torch.float32, "none", [], "")  # no fused operation
        y = torch.ops.onednn.qlinear_pointwise(
            torch.from_numpy(x.values), *unscaled, self.packed, self.scales, self.zeros, None, *unscaled, *output
        )
        return y.numpy()[: len(x.limits)]

    def add_norm(self, x: Bytes, residual: Tensor, norm: nn.LayerNorm) -> Tensor:
        y = self.product(x)
        gain, shift = norm.weight.numpy(), norm.bias.numpy()
        rows.rescale_add_norm(y, x.limits, *self.finish, residual.numpy(), gain, shift, norm.eps)
        return torch.from_numpy(y)

    def forward(self, x: Tensor) -> Tensor:
        stored = self.quantise(x)
        y = self.product(stored)
        rows.rescale(y, stored.limits, *self.finish)
        return torch.from_numpy(y)


class Int8Layer(Layer):
    """A `Layer` whose four linear layers are `Int8Linear`. It inherits `forward`, where the defence acts."""

    def weigh(self, x: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        qkv = self.qkv(x).view(len(x), 3, self.heads, -1)
        weights = torch.empty(len(x), self.heads, batch.width)
        attention.weigh(qkv.numpy(), batch.starts.numpy(), weights.numpy())
        return weights, qkv

    def mix(self, weights: Tensor, values: Tensor, batch: Batch) -> Tensor:
        context = torch.empty_like(values[:, 2], memory_format=torch.contiguous_format)
        attention.mix(weights.numpy(), values.numpy(), batch.starts.numpy(), context.numpy())
        return context.flatten(1)

    def feed_forward(self, x: Tensor, context: Tensor) -> Tensor:
        x = self.merge.add_norm(self.merge.quantise(context), x, self.attention_norm)
        narrow = self.expand.quantise(x)
        y = self.expand.product(narrow)
        wide = Bytes.empty(*y.shape)._replace(limits=narrow.limits)
        rows.rescale_gelu_quantise(y, narrow.limits, *self.expand.finish, self.contract.balance, wide.values)
        return self.contract.add_norm(wide, x, self.output_norm)


class KernelOps(Ops):
    def top_columns(self, values: Tensor, allowed: Tensor, k: int) -> Tensor:
        return torch.from_numpy(selection.top_columns(values.numpy(), allowed.numpy(), k))

    def sample_columns(self, logits: Tensor, u: Tensor) -> Tensor:
        return torch.from_numpy(selection.sample_columns(logits.numpy(), u.numpy()))
