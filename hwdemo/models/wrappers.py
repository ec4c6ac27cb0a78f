"""Models that wrap another: noise on its logits, or other words in its input."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.random import Generator

from hwdemo.core import Input, Score
from hwdemo.core.model import Restore, restorer
from hwdemo.models.entries import Rewrite


@dataclass(frozen=True)
class LogitModel:
    labels: Sequence[str]
    random: bool
    logits: Score
    restore: Restore | None = None

    def __call__(self, inputs: Sequence[Input], rngs: Sequence[Generator]) -> np.ndarray:
        if not inputs:
            return np.empty((0, len(self.labels)))
        return torch.from_numpy(self.logits(inputs, rngs)).softmax(dim=-1).numpy()


def with_noise(model: LogitModel, deviation: float) -> LogitModel:
    def logits(inputs: Sequence[Input], rngs: Sequence[Generator]) -> np.ndarray:
        return model.logits(inputs, rngs) + deviation * np.array([rng.normal(size=len(model.labels)) for rng in rngs])

    return replace(model, random=True, logits=logits)


def with_rewriting(model: LogitModel, rewrite: Rewrite, random: bool) -> LogitModel:
    def logits(inputs: Sequence[Input], rngs: Sequence[Generator]) -> np.ndarray:
        return model.logits([rewrite(text, rng) for text, rng in zip(inputs, rngs, strict=True)], rngs)

    return replace(model, random=model.random or random, logits=logits, restore=restorer(rewrite))
