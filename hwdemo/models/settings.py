"""Changes to a defence that last for one run."""

from dataclasses import dataclass
from typing import Any

from hwdemo.core import InputError, Range


@dataclass(frozen=True)
class Setting:
    name: str
    title: str
    attribute: str  # of the card's `Defence`, or else of the network
    limits: Range | None = None  # a switch has none
    label: str = ""  # for its control, where the title says too little
    needs: str | None = None  # the switch without which it does nothing

    def check(self, value: Any) -> Any:
        if self.limits:
            return self.limits.check(f"setting {self.name}", value)
        if not isinstance(value, bool):
            raise InputError(f"The setting {self.name} must be true or false, not {value!r:.60}.")
        return value


DEFENCE_SETTINGS = (
    Setting("regenerate", "Mask Regeneration", "regenerate"),
    Setting("shuffle", "Attention Shuffle", "shuffle"),
    Setting("mask_rate", "mask rate", "mask_rate", Range(0.0, 1.0), needs="regenerate"),
    Setting("top_k", "k", "top_k", Range(1, 8), "Weights shuffled, k", "shuffle"),  # it tabulates k! orders
    Setting("temperature", "temperature", "sampling_temperature", Range(0.1, 5.0), needs="regenerate"),
)
CUT = Setting("cut", "cutting", "cut", label="HiddenCut’s cutting")
