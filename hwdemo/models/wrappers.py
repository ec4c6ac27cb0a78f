"""Models that wrap another: noise on its logits, or other words in its input."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.random import Generator

from hwdemo.core import Input, Score, apply_edits
from hwdemo.text.words import edit_input, edits_for, split_words

Rewrite = Callable[[list[str], Generator], list[str]]  # lower-case words -> as many


@dataclass(frozen=True)
class LogitModel:
    labels: Sequence[str]
    random: bool
    logits: Score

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
        return model.logits([rewrite_input(text, rewrite, rng) for text, rng in zip(inputs, rngs, strict=True)], rngs)

    return replace(model, random=model.random or random, logits=logits)


def rewrite_input(source: Input, rewrite: Rewrite, rng: Generator) -> Input:
    """The words of the premise and the text are rewritten together. Hidden ones take no part."""
    starts = itertools.chain([0], (end for _, end in source.hidden))
    words = [word for part, start in zip(source.visible, starts, strict=True) for word in split_words(part, start)]
    premise_words = split_words(source.premise or "")
    keys, count = rewrite([word.key for word in premise_words + words], rng), len(premise_words)
    premise = source.premise and apply_edits(source.premise, edits_for(premise_words, keys[:count]))
    return edit_input(source._replace(premise=premise), edits_for(words, keys[count:]))
