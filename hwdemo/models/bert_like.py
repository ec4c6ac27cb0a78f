"""transformers' BERT, RoBERTa and DistilBERT classifiers, on our encoder layers so that they get the fast kernels."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
from torch import Tensor, nn

from hwdemo.models.bert import Encoder, Network
from hwdemo.models.tokenizer import Batch, Tokenizer

ROBERTAS = ("roberta", "xlm-roberta")
MIN_POSITIONS = 128  # room for the int8 calibration texts, even if they are spelled letter by letter

Encoded = list[dict[str, int]]  # for each token, its value in each of the model's inputs


def is_bert_like(source: Any, tokenizer: Any) -> bool:
    """Whether our layers compute the same function as this classifier of transformers', for every input."""
    config = source.config
    if config.model_type not in ("bert", "distilbert", *ROBERTAS) or not hasattr(tokenizer, "backend_tokenizer"):
        return False
    distilled = config.model_type == "distilbert"
    return (
        (config.activation if distilled else config.hidden_act) == "gelu"
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
        and not any(getattr(config, flag, None) for flag in ("is_decoder", "is_causal", "quantization_config"))
        and not any(type(module).__module__.startswith("peft.") for module in source.modules())
        and config.num_hidden_layers > 0
        and config.max_position_embeddings >= MIN_POSITIONS
        # The texts that calibrate and check it need these tokens, and an embedding for every id and segment.
        and None not in (tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.mask_token_id)
        and len(tokenizer) <= config.vocab_size
        and (distilled or max(tokenizer("a", "b").get("token_type_ids", [0])) < config.type_vocab_size)
    )


class BertLikeEncoder(Encoder):
    def __init__(self, source: Any) -> None:
        """Take over a classifier's weights. `source` shares them, and still works afterwards."""
        kind, base = source.config.model_type, source.base_model
        super().__init__(_with_berts_names(base) if kind == "distilbert" else base)
        if kind == "bert":
            head = base.pooler.dense, source.classifier
        elif kind == "distilbert":
            head = source.pre_classifier, source.classifier
        else:
            head = source.classifier.dense, source.classifier.out_proj
        self.pooler, self.classifier = deepcopy(head)
        self.distilled = kind == "distilbert"
        self.pad_id: int | None = base.embeddings.padding_idx if kind in ROBERTAS else None

    def embed(self, embedded: Tensor, batch: Batch) -> Tensor:
        positions = batch.positions
        if self.pad_id is not None:  # RoBERTa counts from its pad token's id, and skips a pad token in the text
            real = (batch.input_ids != self.pad_id).long()
            before = real.cumsum(0) - real
            positions = self.pad_id + real * (1 + before - before[batch.starts][batch.texts])
        embedded = embedded + self.positions(positions)
        return self.input_norm(embedded if self.distilled else embedded + self.segments(batch.segments))

    def classify(self, batch: Batch) -> Tensor:
        pooled = self.pooler(self.encode(self.words(batch.input_ids), batch, batch.starts))
        return self.classifier(pooled.relu() if self.distilled else pooled.tanh())


class BertLike(Network[BertLikeEncoder]):
    def __init__(self, source: Any, tokenizer: Any) -> None:
        super().__init__(BertLikeEncoder(source), Tokenizer(tokenizer, source.config.max_position_embeddings))

    def forward(self, texts: Sequence[Encoded]) -> Tensor:
        """Class logits. The ids and segments are from transformers' tokenizer, which knows each model's pair layout."""
        ids = [[token["input_ids"] for token in text] for text in texts]
        batch = self.tokenizer.batch(ids, self.bert.words.weight.device)
        segments = np.array([token.get("token_type_ids", 0) for text in texts for token in text])
        return self.bert.classify(replace(batch, segments=batch.to_device(segments)))


def _with_berts_names(distilbert: Any) -> Any:
    """DistilBERT's parts, where `Encoder` looks for BERT's. It has no segment embeddings."""

    def output(dense: nn.Module, norm: nn.Module) -> SimpleNamespace:
        return SimpleNamespace(dense=dense, LayerNorm=norm)

    def layer(block: Any) -> SimpleNamespace:
        own = block.attention
        projections = SimpleNamespace(query=own.q_lin, key=own.k_lin, value=own.v_lin)
        return SimpleNamespace(
            attention=SimpleNamespace(self=projections, output=output(own.out_lin, block.sa_layer_norm)),
            intermediate=SimpleNamespace(dense=block.ffn.lin1),
            output=output(block.ffn.lin2, block.output_layer_norm),
        )

    return SimpleNamespace(
        config=distilbert.config,
        embeddings=SimpleNamespace(**dict(distilbert.embeddings.named_children()), token_type_embeddings=None),
        encoder=SimpleNamespace(layer=map(layer, distilbert.transformer.layer)),
    )
