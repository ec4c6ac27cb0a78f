"""Randomly initialised models that need no download, for tests of logic, of load and of a GPU."""

import string
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
import transformers

TINY = {"hidden_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 96}
TINY_BERT = TINY | {"initializer_range": 0.1}
MINILM = {"hidden_size": 384, "num_hidden_layers": 6, "num_attention_heads": 6, "intermediate_size": 1536}
BERT_BASE = {"vocab_size": 30522}  # its other sizes are transformers' defaults


def _save_tokenizer(folder: Path, words: Iterable[str]) -> dict[str, Any]:
    """It knows these words, and spells any other letter by letter."""
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, *string.ascii_lowercase, *string.punctuation]
    pieces = list(dict.fromkeys(pieces + [f"##{letter}" for letter in string.ascii_lowercase]))
    transformers.BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(0)
    return {"vocab_size": len(pieces)}


def save_random_bert(folder: Path, words: Iterable[str], sizes: dict[str, Any] = TINY_BERT) -> None:
    config = transformers.BertConfig(**_save_tokenizer(folder, words) | sizes)
    transformers.BertForPreTraining(config).save_pretrained(folder)


def save_random_deberta(folder: Path, words: Iterable[str], sizes: dict[str, Any]) -> None:
    """Laid out as the entailment model is."""
    relative: dict[str, Any] = {"relative_attention": True, "position_buckets": 256, "position_biased_input": False}
    relative |= {"share_att_key": True, "pos_att_type": ["p2c", "c2p"], "norm_rel_ebd": "layer_norm"}
    labels: dict[str, Any] = {"id2label": {0: "neutral", 1: "entailment"}, "label2id": {"neutral": 0, "entailment": 1}}
    options = _save_tokenizer(folder, words) | sizes | relative | labels | {"pooler_hidden_size": sizes["hidden_size"]}
    transformers.DebertaV2ForSequenceClassification(transformers.DebertaV2Config(**options)).save_pretrained(folder)
