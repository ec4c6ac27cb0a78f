"""A trained network, ready to answer."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator
from torch import Tensor

from hwdemo.core import Input
from hwdemo.core.draws import Cached
from hwdemo.models.card import Card
from hwdemo.models.defence import DefendedBert
from hwdemo.models.entries import Rewrite
from hwdemo.models.fast.batcher import map_texts
from hwdemo.models.fast.machine import Precision, best_device
from hwdemo.models.fast.precision import choose_ops, convert
from hwdemo.models.pieces import Batch, Pieces
from hwdemo.models.registry import bert_entry
from hwdemo.models.wrappers import LogitModel, with_noise, with_rewriting


class Classifier:
    def __init__(self, network: DefendedBert, pieces: Pieces, card: Card, precision: Precision) -> None:
        """Takes over `network`, which can no longer be trained."""
        self.network = network.eval().requires_grad_(False)
        self.pieces, self.card, self.precision = pieces, card, precision
        convert(network.bert, pieces, precision, decoder=card.defence.random)
        network.ops = choose_ops(precision)

    @cached_property
    def rewrite(self) -> Rewrite | None:
        return bert_entry(self.card.model).rewriter(self.card.codes)

    def placed(self) -> "Classifier":
        """On the device that answers."""
        self.network.to(best_device())
        return self

    def with_attributes(self, attributes: Mapping[str, Any]) -> "Classifier":
        """A copy that shares the weights, with other values for fields of the defence or attributes of the network."""
        own = copy(self)
        own.network = network = copy(self.network)
        for name, value in attributes.items():
            if hasattr(network.defence, name):
                network.defence = replace(network.defence, **{name: value})
            else:
                setattr(network, name, value)
        return own

    def undefended(self) -> LogitModel:
        """The same weights, with every defence off."""
        plain = self.with_attributes({"regenerate": False, "shuffle": False, "cut": False})
        return LogitModel(self.card.labels, False, Cached(plain._logits, self.card.labels, False))

    def start(self) -> LogitModel:
        """The model for one run. A network that is not random computes each text once in it."""
        card, random = self.card, self.network.random
        model = LogitModel(card.labels, random, self._logits if random else Cached(self._logits, card.labels, False))
        if self.rewrite:
            model = with_rewriting(model, self.rewrite, bert_entry(card.model).random)
        return with_noise(model, card.noise) if card.noise else model

    def _logits(self, inputs: Sequence[Input], rngs: Sequence[Generator]) -> np.ndarray:
        return map_texts(self._forward, inputs, self.pieces, rngs)

    def _forward(self, batch: Batch, rngs: list[Generator]) -> Tensor:
        return self.network(batch, rngs).logits.double()
