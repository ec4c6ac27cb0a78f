"""Turn a float32 model into the fastest form that this machine runs faithfully."""

from typing import Any

import torch
from torch import Tensor, nn

from hwdemo.core import Input
from hwdemo.models.bert import Bert, Encoder
from hwdemo.models.fast.machine import Precision
from hwdemo.models.ops import Ops
from hwdemo.models.pieces import Pieces

LAYER_LINEARS = ("qkv", "merge", "expand", "contract")
# Read once in float32, to find the channels that run large. They are the same for any English text.
SAMPLE_TEXTS = (
    "The first hour is slow, but the cast is wonderful and the ending moved me.",
    "a dull , badly written mess that nobody should pay to see",
    "Shares fell 3% on Monday after the team [MASK] its final game!",
)


class HalfLinear(nn.Module):
    """A matmul in 16 bits. Everything around it stays in float32."""

    def __init__(self, linear: nn.Linear, dtype: torch.dtype) -> None:
        super().__init__()
        self.weight, self.bias = nn.Buffer(linear.weight.to(dtype)), nn.Buffer(linear.bias.to(dtype))

    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.linear(x.to(self.weight.dtype), self.weight, self.bias).float()


@torch.no_grad()
def convert(encoder: Encoder, pieces: Pieces, precision: Precision, decoder: bool = False) -> None:
    """Replace the large linear layers in place; with `decoder`, the language model's head too."""
    places: list[tuple[Any, str]] = [(layer, name) for layer in encoder.layers for name in LAYER_LINEARS]
    places += [(encoder, "transform"), (encoder, "decoder")] if decoder else []
    if precision == "int8":
        from hwdemo.models.fast.int8 import Int8Layer, Int8Linear, RowLinear  # Numba is installed on x86 only

        peaks = _input_peaks(encoder, pieces, [getattr(*place) for place in places])
        for owner, name in places:
            linear = getattr(owner, name)
            setattr(owner, name, Int8Linear(linear.weight, linear.bias, peaks.pop(linear)))
        encoder.layers = nn.ModuleList(map(Int8Layer, encoder.layers))
        for name in {"pooler", "classifier"} & dict(encoder.named_children()).keys():
            setattr(encoder, name, RowLinear(getattr(encoder, name)))
    elif precision != "float32":
        for owner, name in places:
            setattr(owner, name, HalfLinear(getattr(owner, name), getattr(torch, precision)))
    if precision != "float32":  # what is left still points into the mapped file, and would keep all of it in memory
        for parameter in encoder.parameters():
            parameter.data = parameter.data.clone()


@torch.no_grad()
def freeze_in_int8(bert: Bert, pieces: Pieces) -> None:
    """For training: replace the layers under PEFT's adapters, in place."""
    from hwdemo.models.fast.frozen import FrozenLinear

    adapted = [getattr(layer, name) for layer in bert.layers for name in LAYER_LINEARS]
    peaks = _input_peaks(bert.eval(), pieces, [adapter.base_layer for adapter in adapted])
    for adapter in adapted:
        adapter.base_layer = FrozenLinear(adapter.base_layer, peaks.pop(adapter.base_layer))


def choose_ops(precision: Precision) -> Ops:
    if precision != "int8":
        return Ops()
    from hwdemo.models.fast.int8 import KernelOps

    return KernelOps()


def _input_peaks(encoder: Encoder, pieces: Pieces, linears: list[nn.Module]) -> dict[nn.Module, Tensor]:
    peaks: dict[nn.Module, Tensor] = {}

    def note(linear: nn.Module, inputs: tuple[Tensor]) -> None:
        peaks[linear] = inputs[0].abs().amax(dim=0)

    def unfused(layer: int, weights: Tensor) -> Tensor:
        """Fused attention rounds in its own way, and the last bit of a peak can change a seed's run."""
        return weights

    hooks = [linear.register_forward_pre_hook(note) for linear in linears]
    batch = pieces.batch([pieces.encode(Input(text)) for text in SAMPLE_TEXTS])
    if isinstance(encoder, Bert):
        encoder.predict_pieces(batch.ids, batch, torch.arange(len(batch.ids)), unfused)
    else:
        encoder.encode(encoder.words(batch.ids), batch, None, unfused)
    for hook in hooks:
        hook.remove()
    return peaks
