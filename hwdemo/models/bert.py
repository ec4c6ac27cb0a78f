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

from hwdemo.models.tokenizer import Batch, Tokenizer

# (layer number, attention weights [row, head, column]) -> the weights to use
AttentionHook = Callable[[int, Tensor], Tensor]
# attention weights -> a mask of the tokens whose feed-forward output is zeroed
Cut = Callable[[Tensor], Tensor]


class Dropout(nn.Dropout):
    """Faster dropout on a CPU, where PyTorch's draws its mask serially and takes a tenth of a training step."""

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.p and x.is_cpu):
            return super().forward(x)
        # Each random 64-bit number decides four values.
        words = torch.empty(-(-x.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        kept = words.view(torch.int16)[: x.numel()].view(x.shape) >= round(2**16 * self.p) - 2**15
        return x * (kept * (1 / (1 - self.p))).to(x.dtype)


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

    def fused_attention(self, x: Tensor, batch: Batch) -> Tensor:
        """`attention_weights` and `mix` in one fused step, for when nothing needs the weights."""
        query, key, values = self.project(x, batch)
        context = F.scaled_dot_product_attention(
            query, key, values, batch.attention_mask, self.dropout.p * self.training
        )
        return batch.unpad(context.transpose(1, 2)).flatten(1)

    def attention_weights(self, x: Tensor, batch: Batch) -> tuple[Tensor, Any]:
        """Attention weights [row, head, column], zero past the end of a row's text; and the values for `mix`."""
        query, key, values = self.project(x, batch)
        scores = (query @ key.mT / math.sqrt(query.shape[-1])).where(batch.attention_mask, -math.inf)
        return batch.unpad(scores.softmax(dim=-1).transpose(1, 2)), values

    def mix(self, weights: Tensor, values: Any, batch: Batch) -> Tensor:
        return batch.unpad((batch.pad(self.dropout(weights)).transpose(1, 2) @ values).transpose(1, 2)).flatten(1)

    def forward(
        self,
        x: Tensor,
        batch: Batch,
        keep: Tensor | None = None,
        attention_hook: AttentionHook | None = None,
        cut: Cut | None = None,
    ) -> Tensor:
        """`x` has a row for each token of the batch. Given the indices `keep`, only those rows are returned."""
        if attention_hook or cut:
            weights, values = self.attention_weights(x, batch)
            context = self.mix(attention_hook(self.number, weights) if attention_hook else weights, values, batch)
            silent = cut(weights) if cut else None
        else:
            context, silent = self.fused_attention(x, batch), None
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

    def embed(self, embedded: Tensor, batch: Batch) -> Tensor:
        """The first layer's input, given each token's word embedding."""
        return self.dropout(self.input_norm(embedded + self.positions(batch.positions) + self.segments(batch.segments)))

    def encode(
        self,
        embedded: Tensor,
        batch: Batch,
        keep: Tensor | None,
        attention_hook: AttentionHook | None = None,
        cut: Cut | None = None,
    ) -> Tensor:
        """The last hidden states of every token, or only of those at the indices `keep`."""
        x = self.embed(embedded, batch)
        for layer in self.layers:
            x = layer(x, batch, keep if layer.number == len(self.layers) - 1 else None, attention_hook, cut)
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
        self, embedded: Tensor, batch: Batch, attention_hook: AttentionHook | None = None, cut: Cut | None = None
    ) -> Tensor:
        """Class logits, one row for each text."""
        return self.classifier_head(self.encode(embedded, batch, batch.starts, attention_hook, cut))

    def classifier_head(self, summary: Tensor) -> Tensor:
        return self.classifier(self.dropout(torch.tanh(self.pooler(summary)))).float()

    def mlm_logits(
        self, ids: Tensor, batch: Batch, rows: Tensor, attention_hook: AttentionHook | None = None
    ) -> Tensor:
        """The masked language model's logits over the vocabulary, for the given rows."""
        hidden = self.encode(self.words(ids), batch, rows, attention_hook)
        return self.decoder(self.transform_norm(F.gelu(self.transform(hidden)))).float()


class Ops:
    """Two operations that the defence needs, in plain PyTorch. The int8 path has faster versions of both."""

    def top_columns(self, values: Tensor, allowed: Tensor, k: int) -> Tensor:
        """The columns of each row's k highest values, highest first; forbidden columns come last.

        values: [row, head, column], none negative; allowed: [row, column].
        """
        return values.masked_fill(~allowed[:, None], -1).topk(k).indices

    def sample_columns(self, logits: Tensor, u: Tensor) -> Tensor:
        """One sample from each row's softmax, by inverse CDF at that row's uniform number in `u`."""
        cumulative = torch.softmax(logits, dim=-1).cumsum_(dim=-1)
        return torch.searchsorted(cumulative, u[:, None] * cumulative[:, -1:])[:, 0]


class Network[E: Encoder](nn.Module):
    """An encoder with its tokenizer. `inference.for_inference` converts one to the machine's precision."""

    uses_mlm_head = False  # whether the language model's head must be converted too

    def __init__(self, bert: E, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.bert, self.tokenizer = bert, tokenizer
        self.precision, self.ops = "float32", Ops()
