"""Sentence embeddings, for TextFooler's similarity check and the similarity that we report."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from transformers import AutoTokenizer, BertModel

from hwdemo.core import Input
from hwdemo.models.bert import Encoder
from hwdemo.models.fast.machine import Precision
from hwdemo.models.fast.precision import convert
from hwdemo.models.fast.workers import map_texts
from hwdemo.models.hub import fetch
from hwdemo.models.pieces import Batch, Pieces

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


class Embedder:
    def __init__(self, precision: Precision) -> None:
        self.encoder = Encoder(fetch(BertModel, MINILM)).eval().requires_grad_(False)
        self.pieces = Pieces(fetch(AutoTokenizer, MINILM))
        convert(self.encoder, self.pieces, precision)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """The mean of each text's hidden states, as a unit vector."""

        def embed(batch: Batch, _: list[int]) -> Tensor:
            hidden = self.encoder.encode(self.encoder.words(batch.ids), batch, None)
            return F.normalize(torch.stack([rows.mean(dim=0) for rows in hidden.split(batch.lengths)]))

        return map_texts(embed, [Input(text) for text in texts], self.pieces, self.encoder)
