"""A checkpoint is a folder `<task>/<model>/` with `card.json` and `weights.safetensors`."""

import json
import os
import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor
from transformers import AutoConfig, AutoTokenizer, BertForPreTraining

from hwdemo.catalog import CARD, CODES, FORMAT_VERSION, WEIGHTS, read_fields
from hwdemo.errors import ModelError
from hwdemo.models.baselines import NETWORKS
from hwdemo.models.bert import Bert
from hwdemo.models.defence import Defence, DefendedBert
from hwdemo.models.hub import fetch
from hwdemo.models.pieces import Pieces

ADAPTER_SCALE = 2  # a layer's weight is W + 2·B·A; part of the format


@dataclass(frozen=True)
class Card:
    """What a checkpoint is and how it was made."""

    task: str
    model: str
    labels: list[str]
    base: str
    defence: Defence
    training: dict[str, Any] = field(default_factory=dict)
    data: dict[str, Any] = field(default_factory=dict)
    command: str = ""
    accuracy: dict[str, Any] = field(default_factory=dict)
    pair: bool = False  # whether a premise comes before the text
    noise: float = 0.0  # the control's standard deviation, on each logit
    codes: dict[str, str] = field(default_factory=dict)  # SEM's word for each word; it has a file of its own

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Card":
        named: dict[str, Any] = fields | {"defence": Defence(**fields["defence"])}
        return cls(**named)


def read_card(folder: Path) -> Card:
    fields = read_fields(folder)
    try:
        if fields["model"] == "sem":
            fields["codes"] = json.loads((folder / CODES).read_bytes())
        return Card.from_dict(fields)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ModelError(f"Could not read {folder / CARD}: {error}") from error


def read_weights(folder: Path) -> dict[str, Tensor]:
    try:
        return safetensors.torch.load_file(folder / WEIGHTS)
    except (OSError, SafetensorError) as error:
        raise ModelError(f"Could not read {folder / WEIGHTS}: {error}") from error


def save(folder: Path, card: Card, weights: dict[str, Tensor]) -> None:
    """Write a new checkpoint. It appears whole or not at all, and never replaces another."""
    staging = folder.with_name(f".{folder.name}.saving")
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    (staging / WEIGHTS).write_bytes(safetensors.torch.save(weights))
    fields = asdict(card)
    codes = fields.pop("codes")
    if card.model == "sem":
        (staging / CODES).write_text(json.dumps(codes, sort_keys=True), encoding="utf-8")
    text = json.dumps({"format_version": FORMAT_VERSION, **fields}, indent=2)
    (staging / CARD).write_text(text + "\n", encoding="utf-8")
    os.rename(staging, folder)


def build(card: Card, dropout: float = 0.0) -> tuple[DefendedBert, Pieces]:
    """The card's model before any fine-tuning."""
    config = fetch(AutoConfig, card.base)
    if config.model_type != "bert" or config.hidden_act != "gelu":
        raise ModelError(f"{card.base} is not a BERT with GELU activations.")
    bert = Bert(fetch(BertForPreTraining, card.base).float(), len(card.labels), dropout)
    pieces = Pieces(fetch(AutoTokenizer, card.base))
    return NETWORKS.get(card.model, DefendedBert)(bert, card.defence, pieces.mask_id), pieces


@torch.no_grad()
def apply_weights(bert: Bert, weights: dict[str, Tensor]) -> None:
    """Merge adapters into their layers; any other tensor replaces the parameter of its name."""
    for name, tensor in weights.items():
        if name.endswith(".lora_A.weight"):
            weight, other = bert.get_parameter(name.replace(".lora_A", "")), weights[name.replace("lora_A", "lora_B")]
            weight.addmm_(other.float(), tensor.float(), alpha=ADAPTER_SCALE)
        elif not name.endswith(".lora_B.weight"):
            bert.get_parameter(name).copy_(tensor)


def load(folder: Path) -> tuple[DefendedBert, Pieces, Card]:
    """The trained model in float32."""
    card, weights = read_card(folder), read_weights(folder)
    model, pieces = build(card)
    try:
        apply_weights(model.bert, weights)
    except (AttributeError, KeyError, RuntimeError) as error:
        raise ModelError(f"The weights in {folder} do not fit {card.base}: {error}") from error
    return model.eval(), pieces, card
