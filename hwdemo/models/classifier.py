"""One of our BERTs as a `Model`: it rewrites the text, runs the network, adds any noise and takes the softmax."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np
import torch
from numpy.random import Generator

from hwdemo.core import MAX_TOKENS, Input, Model, Settings
from hwdemo.core.draws import AnswerCache
from hwdemo.models.defence import DefendedBert
from hwdemo.models.fast.batcher import map_texts
from hwdemo.models.fast.machine import capacity
from hwdemo.models.specs import MODELS, SETTINGS


class Classifier(Model):
    """A classifier is cheap to create: all those of one checkpoint share its network."""

    row_tokens = MAX_TOKENS
    parallel = True

    def __init__(self, network: DefendedBert, changed_settings: Settings | None = None, fingerprint: str = "") -> None:
        self._as_trained = network  # it stays loaded for as long as anything refers to it
        self.card, self.tokenizer, self.rewrite = network.card, network.tokenizer, network.rewrite
        # Runs with no changed setting keep the very same object, which lets the batcher merge their batches.
        self.network = _with_settings(network, changed_settings) if changed_settings else network
        self.noise = self.card.noise
        random_rewrite = self.rewrite and MODELS[self.card.model].random
        super().__init__(self.card.labels, bool(self.network.random or self.noise or random_rewrite))
        self.changed_settings, self.fingerprint = changed_settings or {}, fingerprint
        self.restore = getattr(self.rewrite, "restore", None)  # only `Restoration` has it
        self.max_tokens = self.tokenizer.max_tokens
        self._cache = AnswerCache(self.network.random)

    @property
    def batch_characters(self) -> int:
        return capacity().characters

    def __call__(self, inputs: Sequence[Input], rngs: Sequence[Generator]) -> np.ndarray:
        if not inputs:
            return np.empty((0, len(self.labels)))
        return torch.from_numpy(self.logits(inputs, rngs)).softmax(dim=-1).numpy()

    def logits(self, inputs: Sequence[Input], rngs: Sequence[Generator]) -> np.ndarray:
        if self.rewrite:
            inputs = self.rewrite(inputs, rngs)
        logits = self._cache.get(self._run_network, inputs, rngs)
        if self.noise:
            logits = logits + self.noise * np.array([rng.normal(size=len(self.labels)) for rng in rngs])
        return logits

    def fresh(self) -> Self:
        return type(self)(self._as_trained, self.changed_settings, self.fingerprint)

    def undefended(self) -> Self:
        """The same weights, with every defence off."""
        plain = type(self)(self._as_trained, {name: False for name, setting in SETTINGS.items() if not setting.limits})
        plain.rewrite, plain.restore, plain.noise, plain.random = None, None, 0.0, False
        return plain

    def count_tokens(self, text: Input) -> int:
        return len(self.tokenizer.encode(text))

    def truncate(self, row: Input) -> Input:
        return self.tokenizer.truncate(super().truncate(row))

    def _run_network(self, inputs: Sequence[Input], rngs: Sequence[Generator]) -> np.ndarray:
        return map_texts(self.network.predict_logits, inputs, self.tokenizer, rngs)


def _with_settings(network: DefendedBert, settings: Settings) -> DefendedBert:
    """A shallow copy, which shares the weights."""
    own = copy(network)
    for name, value in settings.items():
        if hasattr(own.defence, attribute := SETTINGS[name].attribute):
            own.defence = replace(own.defence, **{attribute: value})
        else:
            setattr(own, attribute, value)
    return own
