"""Dropout that is cheap on a CPU, where PyTorch's draws one number after another and takes a tenth of a step."""

import torch
from torch import Tensor, nn


class Dropout(nn.Dropout):
    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.p and x.is_cpu):
            return super().forward(x)
        # Each random 64-bit number decides four values.
        words = torch.empty(-(-x.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        kept = words.view(torch.int16)[: x.numel()].view(x.shape) >= round(2**16 * self.p) - 2**15
        return x * (kept * (1 / (1 - self.p))).to(x.dtype)
