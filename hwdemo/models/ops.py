"""Two general operations in plain PyTorch. The int8 path brings faster versions of both."""

import torch
from torch import Tensor


class Ops:
    def top_columns(self, values: Tensor, allowed: Tensor, k: int) -> Tensor:
        """The columns of each row's k highest values, highest first; forbidden columns come last.

        values: [row, head, column], none negative; allowed: [row, column].
        """
        return values.masked_fill(~allowed[:, None], -1).topk(k).indices

    def sample_columns(self, logits: Tensor, u: Tensor) -> Tensor:
        """One sample of each row's softmax, from that row's uniform number in `u`."""
        cumulative = torch.softmax(logits, dim=-1).cumsum_(dim=-1)
        return torch.searchsorted(cumulative, u[:, None] * cumulative[:, -1:])[:, 0]
