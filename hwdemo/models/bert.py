"""Plain BERT with a classifier head and a language-model head.

It takes transformers' weights and computes the same function. It is written out here so that the
defence can reach the attention weights, and so that the linear layers spend no work on padding.
"""

import math
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hwdemo.models.fast.dropout import Dropout
from hwdemo.models.pieces import Batch

# (layer number, attention weights [row, head, column]) -> the weights to use
Reweigh = Callable[[int, Tensor], Tensor]
# attention weights -> the rows whose feed-forward output is silenced
Cut = Callable[[Tensor], Tensor]


def _linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    linear = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    linear.weight, linear.bias = nn.Parameter(weight), nn.Parameter(bias)
    return linear


class Layer(nn.Module):
    def __init__(self, source: Any, number: int, heads: int, dropout: float) -> None:
        super().__init__()
        attention = source.attention.self
        parts = (attention.query, attention.key, attention.value)
        self.number, self.heads = number, heads
        self.qkv = _linear(torch.cat([p.weight for p in parts]), torch.cat([p.bias for p in parts]))
        self.merge = source.attention.output.dense
        self.attention_norm = source.attention.output.LayerNorm
        self.expand = source.intermediate.dense
        self.contract = source.output.dense
        self.output_norm = source.output.LayerNorm
        self.dropout = Dropout(dropout)

    def project(self, x: Tensor, batch: Batch) -> Tensor:
        """Queries, keys and values, each [text, head, position, channel]."""
        return batch.pad(self.qkv(x)).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)

    def attend(self, x: Tensor, batch: Batch) -> Tensor:
        """`weigh` and `mix` in one fused step, for when nothing needs the weights."""
        query, key, values = self.project(x, batch)
        context = F.scaled_dot_product_attention(query, key, values, batch.real, self.dropout.p * self.training)
        return batch.unpad(context.transpose(1, 2)).flatten(1)

    def weigh(self, x: Tensor, batch: Batch) -> tuple[Tensor, Any]:
        """Attention weights [row, head, column], zero past the end of a row's text; and the values for `mix`."""
        query, key, values = self.project(x, batch)
        scores = (query @ key.mT / math.sqrt(query.shape[-1])).where(batch.real, -math.inf)
        return batch.unpad(scores.softmax(dim=-1).transpose(1, 2)), values

    def mix(self, weights: Tensor, values: Any, batch: Batch) -> Tensor:
        return batch.unpad((batch.pad(self.dropout(weights)).transpose(1, 2) @ values).transpose(1, 2)).flatten(1)

    def forward(
        self,
        x: Tensor,
        batch: Batch,
        keep: Tensor | None = None,
        reweigh: Reweigh | None = None,
        cut: Cut | None = None,
    ) -> Tensor:
        """Transform the rows of `x`, or only the rows `keep` of them."""
        if reweigh or cut:
            weights, values = self.weigh(x, batch)
            context = self.mix(reweigh(self.number, weights) if reweigh else weights, values, batch)
            silent = cut(weights) if cut else None
        else:
            context, silent = self.attend(x, batch), None
        if keep is not None:
            x, context, silent = x[keep], context[keep], None if silent is None else silent[keep]
        return self.feed_forward(x, context, silent)

    def feed_forward(self, x: Tensor, context: Tensor, silent: Tensor | None) -> Tensor:
        x = self.attention_norm(x + self.dropout(self.merge(context)))
        y = self.dropout(self.contract(F.gelu(self.expand(x))))
        return self.output_norm(x + (y if silent is None else y.masked_fill(silent[:, None], 0)))


class Encoder(nn.Module):
    def __init__(self, source: Any, dropout: float = 0.0) -> None:
        """Take over the weights of transformers' `BertModel`."""
        super().__init__()
        self.words = source.embeddings.word_embeddings
        self.positions = source.embeddings.position_embeddings
        self.segments = source.embeddings.token_type_embeddings
        self.input_norm = source.embeddings.LayerNorm
        self.dropout = Dropout(dropout)
        self.heads: int = source.config.num_attention_heads
        self.layers = nn.ModuleList(
            Layer(layer, number, self.heads, dropout) for number, layer in enumerate(source.encoder.layer)
        )

    def enter(self, embedded: Tensor, batch: Batch) -> Tensor:
        """The first layer's input, given each piece's word embedding."""
        return self.dropout(self.input_norm(embedded + self.positions(batch.positions) + self.segments(batch.segments)))

    def encode(
        self,
        embedded: Tensor,
        batch: Batch,
        keep: Tensor | None,
        reweigh: Reweigh | None = None,
        cut: Cut | None = None,
    ) -> Tensor:
        """The last hidden states, of all rows or the rows `keep`."""
        x = self.enter(embedded, batch)
        for layer in self.layers:
            x = layer(x, batch, keep if layer.number == len(self.layers) - 1 else None, reweigh, cut)
        return x


class Bert(Encoder):
    def __init__(self, source: Any, classes: int, dropout: float = 0.0) -> None:
        """Take over the weights of transformers' `BertForPreTraining`, and add a new classifier."""
        super().__init__(source.bert, dropout)
        head = source.cls.predictions
        self.pooler = source.bert.pooler.dense
        self.classifier = nn.Linear(source.config.hidden_size, classes)
        self.transform = head.transform.dense
        self.transform_norm = head.transform.LayerNorm
        self.decoder = _linear(self.words.weight, head.bias)
        self.decoder.weight = self.words.weight
        self.missing: set[str] = set()  # parameters that the source lacked, and that nothing has set since

    def classify(
        self, embedded: Tensor, batch: Batch, reweigh: Reweigh | None = None, cut: Cut | None = None
    ) -> Tensor:
        """Class logits, one row for each text."""
        return self.decide(self.encode(embedded, batch, batch.starts, reweigh, cut))

    def decide(self, summary: Tensor) -> Tensor:
        return self.classifier(self.dropout(torch.tanh(self.pooler(summary)))).float()

    def predict_pieces(self, ids: Tensor, batch: Batch, rows: Tensor, reweigh: Reweigh | None = None) -> Tensor:
        """The masked language model's logits over the vocabulary, for the given rows."""
        hidden = self.encode(self.words(ids), batch, rows, reweigh)
        return self.decoder(self.transform_norm(F.gelu(self.transform(hidden)))).float()
