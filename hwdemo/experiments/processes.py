"""This process's place among those that `accelerate launch` started."""

from datetime import timedelta

import torch
from accelerate import PartialState

PATIENCE = timedelta(days=1)  # for the slowest process's last row


def join_processes() -> PartialState:
    """Call it before a model loads: it gives this process its GPU."""
    return PartialState(cpu=not torch.cuda.is_available(), timeout=PATIENCE)
