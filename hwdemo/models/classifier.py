"""A trained model as a function from texts to probabilities."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from torch import Tensor

from hwdemo.models.checkpoint import Card
from hwdemo.models.defence import DefendedBert
from hwdemo.models.machine import Precision, best_device
from hwdemo.models.pieces import Batch, Pieces
from hwdemo.models.precision import choose_ops, convert
from hwdemo.models.workers import map_texts


class Classifier:
    def __init__(self, model: DefendedBert, pieces: Pieces, card: Card, precision: Precision) -> None:
        """Takes over `model`, which can no longer be trained."""
        self.device = best_device()
        self.model = model.eval().requires_grad_(False).to(self.device)
        self.pieces, self.card = pieces, card
        self.labels, self.random = card.labels, card.defence.random
        self.precision = precision
        convert(model.bert, pieces, precision, decoder=card.defence.regenerate)
        model.ops = choose_ops(precision)

    def __call__(self, texts: Sequence[str], rngs: Sequence[Generator]) -> np.ndarray:
        """Probabilities [text, label], each from one draw of that text's generator."""

        def score(batch: Batch, numbers: list[int]) -> Tensor:
            return self.model(batch, [rngs[i] for i in numbers]).logits.double().softmax(dim=-1)

        return map_texts(score, texts, self.pieces, self.device) if texts else np.empty((0, len(self.labels)))
