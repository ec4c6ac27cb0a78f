"""A tiny random BERT, for tests of logic and of load."""

import string
from collections.abc import Iterable
from pathlib import Path

import torch
from transformers import BertConfig, BertForPreTraining, BertTokenizer


def save_tiny_bert(folder: Path, words: Iterable[str]) -> None:
    """It knows these words, and spells any other letter by letter."""
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, *string.ascii_lowercase, *string.punctuation]
    pieces = list(dict.fromkeys(pieces + [f"##{letter}" for letter in string.ascii_lowercase]))
    BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(pieces),
        hidden_size=48,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=96,
        initializer_range=0.1,
    )
    BertForPreTraining(config).save_pretrained(folder)
