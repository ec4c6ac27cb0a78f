"""Whether one text entails another, by a small DeBERTa that was trained on SNLI and MultiNLI."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import AutoTokenizer, DebertaV2ForSequenceClassification
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

from hwdemo.core import Input
from hwdemo.models.bert import Encoder
from hwdemo.models.fast.machine import Precision
from hwdemo.models.fast.precision import convert
from hwdemo.models.fast.workers import map_texts
from hwdemo.models.hub import fetch
from hwdemo.models.pieces import Batch, Pieces

DEBERTA = "cross-encoder/nli-deberta-v3-xsmall"


class Deberta(Encoder):
    """BERT's layers, so that they run in the same fast arithmetic, with attention on relative positions."""

    @torch.no_grad()
    def __init__(self, source: Any) -> None:
        encoder, config = source.deberta.encoder, source.config
        attentions = [layer.attention.self for layer in encoder.layer]
        for attention in attentions:
            attention.query, attention.key = attention.query_proj, attention.key_proj
            attention.value = attention.value_proj
        super().__init__(source.deberta)
        self.pooler, self.classifier = source.pooler.dense, source.classifier
        self.span, self.longest = config.position_buckets, config.max_position_embeddings
        distances = encoder.get_rel_embedding()
        projected = torch.stack([torch.stack([a.query(distances), a.key(distances)]) for a in attentions])
        # [layer, query or key, head, channel, bucket of distance]
        self.distances = nn.Buffer(projected.unflatten(-1, (self.heads, -1)).permute(0, 1, 3, 4, 2).contiguous())

    def encode(self, embedded: Tensor, batch: Batch, keep: Tensor | None, *_: Any) -> Tensor:
        places = torch.arange(batch.width, device=embedded.device)
        buckets = make_log_bucket_position(places[:, None] - places, self.span, self.longest).long()
        buckets = (buckets + self.span).clamp(0, 2 * self.span - 1)
        first, last = int(buckets[0, -1]), int(buckets[-1, 0])
        buckets = (buckets - first).expand(len(batch.lengths), self.heads, -1, -1)
        padding = ~batch.pad(torch.ones_like(batch.special))[:, None, None]
        x = self.input_norm(embedded)
        layers: list[Any] = list(self.layers)
        for layer, (as_query, as_key) in zip(layers, self.distances[..., first : last + 1], strict=True):
            query, key, values = batch.pad(layer.qkv(x)).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
            scores = query @ key.mT + (query @ as_key).gather(-1, buckets) + (key @ as_query).gather(-1, buckets.mT).mT
            weights = (scores / math.sqrt(3 * query.shape[-1])).masked_fill_(padding, -math.inf).softmax(dim=-1)
            x = layer.feed_forward(x, batch.unpad((weights @ values).transpose(1, 2)).flatten(1).contiguous(), None)
        return x if keep is None else x[keep]


class Entailment:
    def __init__(self, precision: Precision) -> None:
        source = fetch(DebertaV2ForSequenceClassification, DEBERTA).float()
        self.network, self.label = Deberta(source).eval().requires_grad_(False), source.config.label2id["entailment"]
        self.pieces = Pieces(fetch(AutoTokenizer, DEBERTA))
        convert(self.network, self.pieces, precision)

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """For each pair, the probability that the first text entails the second."""
        network = self.network

        def score(batch: Batch, _: list[int]) -> Tensor:
            summary = network.encode(network.words(batch.ids), batch, batch.starts)
            return network.classifier(F.gelu(network.pooler(summary))).softmax(dim=-1)[:, self.label]

        return map_texts(score, [Input(second, first) for first, second in pairs], self.pieces, network)
