import os
import string

os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"

import pytest
import torch
from hypothesis import settings
from transformers import BertConfig, BertForPreTraining, BertTokenizer

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

WORDS = ["a", "the", "film", "plot", "good", "great", "bad", "dull", "was", "and", "very", "fine"]


@pytest.fixture(scope="session")
def tiny_base(tmp_path_factory):
    """The folder of a small random BERT that spells other words letter by letter."""
    folder = tmp_path_factory.mktemp("tiny-bert")
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, *string.ascii_lowercase, *string.punctuation]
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
    return str(folder)


@pytest.fixture
def tiny(tiny_base):
    """Builds (model, pieces, card) on the tiny BERT, always with the same weights."""
    from hwdemo.models import checkpoint
    from hwdemo.models.defence import Defence

    def build(**defence):
        torch.manual_seed(1)
        card = checkpoint.Card("sst2", "orig", ["negative", "positive"], tiny_base, Defence(**defence))
        model, pieces = checkpoint.build(card)
        return model.eval(), pieces, card

    return build
