"""The three pretrained networks behind `ConstraintModels`, with which attacks check their candidates."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hwdemo.core import MASK, Input
from hwdemo.core.memo import Memo
from hwdemo.core.model import Gap
from hwdemo.models.bert import Bert, Encoder, Network
from hwdemo.models.card import BASE
from hwdemo.models.fast.batcher import Forward, map_texts
from hwdemo.models.hub import fetch, fetch_tokenizer
from hwdemo.models.pretrained import load_base
from hwdemo.models.tokenizer import Batch, Tokenizer
from hwdemo.text.word_counts import general_frequency

MAX_PAIR_TOKENS = 1536  # DeBERTa's positions are relative, so it has no limit of its own
_DISTRIBUTIONS = Memo(512)  # the language model's, for a gap; each takes 60 kB


class Embedder(Network[Encoder]):
    """Sentence embeddings, for TextFooler's similarity check and the similarity that we report."""

    source = "sentence-transformers/all-MiniLM-L6-v2"

    def __init__(self) -> None:
        encoder = Encoder(fetch("BertModel", self.source))
        super().__init__(encoder, Tokenizer(fetch_tokenizer(self.source), encoder.positions.num_embeddings))

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """The mean of each text's hidden states, as a unit vector. A text that is too long is truncated."""
        inputs = [self.tokenizer.truncate(Input(text), self.tokenizer.max_tokens) for text in texts]
        return map_texts(self.forward, inputs, self.tokenizer)

    def forward(self, batch: Batch, _: list[None]) -> Tensor:
        hidden = self.bert.encode(self.bert.words(batch.input_ids), batch, None)
        return F.normalize(torch.stack([rows.mean(dim=0) for rows in hidden.split(batch.lengths)]))


class LanguageModel(Network[Bert]):
    """Which words fit a gap, by the pretrained BERT's masked language model."""

    source = BASE
    uses_mlm_head = True

    def __init__(self) -> None:
        bert = load_base(self.source, classes=2)
        super().__init__(bert, Tokenizer(fetch_tokenizer(self.source), bert.positions.num_embeddings))

    def guess(self, gaps: Sequence[Gap], count: int) -> list[dict[str, float]]:
        if not gaps:
            return []
        best = self._fill(self.best_guesses, gaps, count)[..., :count].tolist()
        return [{self.tokenizer.token(int(i)): value for value, i in zip(*found, strict=True)} for found in best]

    def evidence(self, gaps: Sequence[Gap], words: Sequence[Collection[str]]) -> list[dict[str, float]]:
        """How many times likelier each word is in its gap than in general English.

        It is 1 for a word of several pieces, about which one mask says nothing.
        """
        first, evidence = self.tokenizer.token_id("the") or 0, []
        for log_p, own in zip(_DISTRIBUTIONS(self._distributions, gaps), words, strict=True):
            ids = {word: i for word in own if (i := self.tokenizer.token_id(word)) is not None and i >= first}
            known = {word: math.exp(log_p[i]) / general_frequency(i - first) for word, i in ids.items()}
            evidence.append(dict.fromkeys(own, 1.0) | known)
        return evidence

    def _distributions(self, gaps: Sequence[Gap]) -> np.ndarray:
        return self._fill(self.log_probabilities, gaps).astype(np.float16)

    def _fill(self, forward: Forward, gaps: Sequence[Gap], count: int = 0) -> np.ndarray:
        inputs = [Input(f"{gap.before}{MASK}{gap.after}", gap.hint) for gap in gaps]
        asked = [(len(self.tokenizer.encode(Input(gap.after))), count) for gap in gaps]
        return map_texts(forward, inputs, self.tokenizer, asked)

    def log_probabilities(self, batch: Batch, asked: list[tuple[int, int]]) -> Tensor:
        """`asked` has, for each text, the distance from its gap to its end and the number of guesses wanted."""
        rows = batch.starts + batch.to_device(np.subtract(batch.lengths, [distance for distance, _ in asked]))
        return self.bert.mlm_logits(batch.input_ids, batch, rows).log_softmax(dim=-1)

    def best_guesses(self, batch: Batch, asked: list[tuple[int, int]]) -> Tensor:
        best = self.log_probabilities(batch, asked).topk(max(count for _, count in asked))
        return torch.stack([best.values, best.indices.float()], dim=1)


class Deberta(Encoder):
    """DeBERTa's attention on relative positions, written on our BERT's layers so that it gets their fast kernels."""

    @torch.no_grad()
    def __init__(self, source: Any) -> None:
        from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

        encoder, config = source.deberta.encoder, source.config
        attentions = [layer.attention.self for layer in encoder.layer]
        for attention in attentions:
            attention.query, attention.key = attention.query_proj, attention.key_proj
            attention.value = attention.value_proj
        super().__init__(source.deberta)
        self.pooler, self.classifier = source.pooler.dense, source.classifier
        span, places = config.position_buckets, torch.arange(MAX_PAIR_TOKENS)
        buckets = make_log_bucket_position(places[:, None] - places, span, config.max_position_embeddings)
        self.buckets = (buckets.long() + span).clamp(0, 2 * span - 1).short().numpy()  # [query position, key position]
        distances = encoder.get_rel_embedding()
        projected = torch.stack([torch.stack([a.query(distances), a.key(distances)]) for a in attentions])
        # [layer, query or key, head, channel, bucket of distance]
        self.distances = nn.Buffer(projected.unflatten(-1, (self.heads, -1)).permute(0, 1, 3, 4, 2).contiguous())

    def encode(self, embedded: Tensor, batch: Batch, keep: Tensor | None, *_: Any) -> Tensor:
        first, last = int(self.buckets[0, batch.width - 1]), int(self.buckets[batch.width - 1, 0])
        buckets = batch.to_device(self.buckets[: batch.width, : batch.width].astype(np.int64) - first)
        buckets = buckets.expand(len(batch.lengths), self.heads, -1, -1)
        x = self.input_norm(embedded)
        # Padding changes the rounding, and int8 would magnify that. In float64, an answer does not depend on its batch.
        dtype = torch.float64 if x.is_cpu else x.dtype
        layers: list[Any] = list(self.layers)
        for layer, (as_query, as_key) in zip(layers, self.distances[..., first : last + 1].to(dtype), strict=True):
            query, key, values = layer.project(x, batch).to(dtype)
            scores = query @ key.mT + (query @ as_key).gather(-1, buckets) + (key @ as_query).gather(-1, buckets.mT).mT
            weights = (scores / math.sqrt(3 * query.shape[-1])).where(batch.attention_mask, -math.inf).softmax(dim=-1)
            context = (weights @ values).to(x.dtype).transpose(1, 2)
            x = layer.feed_forward(x, batch.unpad(context).flatten(1).contiguous(), None)
        return x if keep is None else x[keep]


class Entailment(Network[Deberta]):
    """Whether one text entails another, by a small DeBERTa that was trained on SNLI and MultiNLI."""

    source = "cross-encoder/nli-deberta-v3-xsmall"

    def __init__(self) -> None:
        model = fetch("DebertaV2ForSequenceClassification", self.source).float()
        super().__init__(Deberta(model), Tokenizer(fetch_tokenizer(self.source), MAX_PAIR_TOKENS))
        self.label = model.config.label2id["entailment"]

    def entail(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """For each pair, the probability that the first text entails the second."""
        return map_texts(self.forward, [Input(second, first) for first, second in pairs], self.tokenizer)

    def forward(self, batch: Batch, _: list[None]) -> Tensor:
        summary = self.bert.encode(self.bert.words(batch.input_ids), batch, batch.starts)
        return self.bert.classifier(F.gelu(self.bert.pooler(summary))).softmax(dim=-1)[:, self.label]
