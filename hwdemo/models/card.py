"""What a checkpoint is and how it was made. This needs no PyTorch."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field, with_config

Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


@with_config(extra="forbid")
@dataclass(frozen=True)
class Defence:
    regenerate: bool = False  # REG
    shuffle: bool = False  # AS
    mask_rate: Share = 0.15
    temperature: Positive = 1.0  # τ in Eq. 1
    generation_weight: Share = 0.5  # λ in Eq. 6
    top_k: Annotated[int, Field(ge=1, le=8)] = 5
    shuffle_special: bool = False  # whether the weights on [CLS] and [SEP] can move
    sampling_temperature: Positive = 1.0  # divides the logits in prediction, where τ changes nothing

    @property
    def random(self) -> bool:
        return self.regenerate or self.shuffle


@dataclass(frozen=True)
class Card:
    task: str
    model: str
    labels: Annotated[list[str], Field(min_length=2)]
    base: str
    defence: Defence
    training: dict[str, Any] = field(default_factory=dict)
    data: dict[str, Any] = field(default_factory=dict)
    command: str = ""
    accuracy: dict[str, Any] = field(default_factory=dict)
    pair: bool = False  # whether a premise comes before the text
    noise: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0.0  # the control's standard deviation, on each logit
    codes: dict[str, str] = field(default_factory=dict)  # SEM's word for each word; it has a file of its own
