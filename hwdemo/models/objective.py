"""From a step's rows to its loss."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from torch import Tensor, nn

from hwdemo.core import Input
from hwdemo.models.card import Card
from hwdemo.models.defence import DefendedBert
from hwdemo.models.pieces import Batch, Pieces
from hwdemo.models.registry import bert_entry


class Objective(nn.Module):
    """The network's own loss, on the texts as the model reads them."""

    def __init__(self, network: DefendedBert, pieces: Pieces, card: Card) -> None:
        super().__init__()
        self.network, self.pieces = network, pieces
        self.rewrite = bert_entry(card.model).rewriter(card.codes)

    def batch(self, texts: Sequence[Input], rng: Generator) -> Batch:
        read = [self.rewrite(text, rng) for text in texts] if self.rewrite else texts
        return self.pieces.batch(list(map(self.pieces.encode, read)), self.network.bert.words.weight.device)

    def forward(self, texts: Sequence[Input], labels: np.ndarray, rng: Generator) -> Tensor:
        batch = self.batch(texts, rng)
        return self.network(batch, [rng] * len(texts), batch.upload(labels)).loss
