"""A trained model as a function from texts to probabilities."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from hwdemo.models.card import Card
from hwdemo.models.defence import DefendedBert
from hwdemo.models.machine import Precision
from hwdemo.models.pieces import Batch, Pieces
from hwdemo.models.precision import choose_ops, convert
from hwdemo.models.rewriters import rewriter
from hwdemo.models.workers import map_texts
from hwdemo.settings import Settings


class Classifier:
    def __init__(self, model: DefendedBert, pieces: Pieces, card: Card, precision: Precision) -> None:
        """Takes over `model`, which can no longer be trained."""
        self.model = model.eval().requires_grad_(False)
        self.pieces, self.card, self.labels, self.precision = pieces, card, card.labels, precision
        self._rewrite = rewriter(card.model, card.codes)
        self._known: dict[str, np.ndarray] | None = None
        convert(model.bert, pieces, precision, decoder=card.defence.random)
        model.ops = choose_ops(precision)

    @property
    def random(self) -> bool:
        return self.model.random or self.card.noise > 0 or self.card.model == "rse"

    def for_run(self, changes: Settings | None = None) -> "Classifier":
        """The same weights, with one run's own settings and its own memory of a plain network's logits."""
        own, fields = copy(self), dict(changes or {})
        own.model, own._known = copy(self.model), {}
        if "cut" in fields:
            own.model.cut = fields.pop("cut")
        if "temperature" in fields:
            fields["sampling_temperature"] = fields.pop("temperature")
        own.model.defence = replace(self.model.defence, **fields)
        return own

    def __call__(self, texts: Sequence[str], rngs: Sequence[Generator]) -> np.ndarray:
        """Probabilities [text, label], each from one draw of that text's generator."""
        if not texts:
            return np.empty((0, len(self.labels)))
        logits = self.logits(texts, rngs)
        if self.card.noise:
            logits = logits + self.card.noise * noise(rngs, len(self.labels))
        return torch.from_numpy(logits).softmax(dim=-1).numpy()

    def logits(self, texts: Sequence[str], rngs: Sequence[Generator]) -> np.ndarray:
        """Before any noise."""
        texts = [self._rewrite(text, rng) for text, rng in zip(texts, rngs, strict=True)]
        if self.model.random:
            return self._run(texts, rngs)
        known = {} if self._known is None else self._known
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, self._run(new, rngs), strict=True))
        return np.array([known[text] for text in texts])

    def _run(self, texts: Sequence[str], rngs: Sequence[Generator]) -> np.ndarray:
        def score(batch: Batch, numbers: list[int]) -> Tensor:
            return self.model(batch, [rngs[i] for i in numbers]).logits.double()

        return map_texts(score, texts, self.pieces, self.model)


def noise(rngs: Sequence[Generator], classes: int) -> np.ndarray:
    """The control's draw: a standard normal number for each logit."""
    return np.array([rng.normal(size=classes) for rng in rngs])
