"""Save and load converted models. Loading runs no code: it allows only plain values, tensors and our classes."""

import json
import pickle
from pathlib import Path
from pkgutil import resolve_name
from types import SimpleNamespace
from typing import Any
from zipfile import ZipFile

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from hwdemo.models.card import Card

_ALLOWED = {
    "torch.nn.modules": "container.ModuleList linear.Linear normalization.LayerNorm sparse.Embedding",
    "hwdemo.models": "auxiliary.Deberta auxiliary.Embedder auxiliary.Entailment auxiliary.LanguageModel baselines.FGM "
    "baselines.HiddenCut baselines.MixUp bert.Bert bert.Dropout bert.Encoder bert.Layer bert.Ops card.Defence "
    "bert_like.BertLike bert_like.BertLikeEncoder defence.DefendedBert tokenizer.Tokenizer",
    "hwdemo.models.fast": "int8.Int8Layer int8.Int8Linear int8.KernelOps int8.RowLinear "
    "matmul.Avx2Matmul matmul.OneDnnMatmul matmul.SevenBitMatmul matmul.VnniMatmul precision.HalfLinear "
    "serialization._array serialization._card serialization._tokenizer",
}
ALLOWED = frozenset(f"{package}.{name}" for package, names in _ALLOWED.items() for name in names.split())


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.numpy()


def _card(fields: dict[str, Any], replacements: str) -> Card:
    return Card(**fields, replacements=json.loads(replacements))


def _tokenizer(description: str) -> Tokenizer:
    tokenizer = Tokenizer.from_str(description)
    tokenizer.encode_special_tokens = True  # as our `Tokenizer` sets it; the description leaves it out
    return tokenizer


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Store arrays as tensors and large tables as JSON, which `weights_only` loading reads much faster."""
        match value:
            case np.ndarray():
                return _array, (torch.tensor(value),)
            case Tokenizer():
                return _tokenizer, (value.to_str(),)
            case Card():
                return _card, (
                    {k: v for k, v in vars(value).items() if k != "replacements"},
                    json.dumps(value.replacements),
                )
        return NotImplemented


def save(model: object, file: Path) -> None:
    torch.save(model, file, pickle_module=SimpleNamespace(Pickler=_Pickler, __name__="pickle"))


def load(file: Path) -> Any:
    """Load a model with its tensors memory-mapped, so that only the parts in use take memory."""
    with ZipFile(file) as archive:
        if archive.testzip():
            raise OSError(f"{file} fails its checksum.")
    wanted = torch.serialization.get_unsafe_globals_in_checkpoint(file)
    torch.serialization.add_safe_globals([resolve_name(name) for name in ALLOWED.intersection(wanted)])
    return torch.load(file, mmap=True, weights_only=True)
