"""Changes to a defence that last for one run."""

import numbers
from collections.abc import Mapping
from typing import Any

from hwdemo.errors import InputError
from hwdemo.limits import check_choice, check_number

Settings = dict[str, Any]

NAMES = {
    "regenerate": "Mask Regeneration",
    "shuffle": "Attention Shuffle",
    "mask_rate": "mask rate",
    "top_k": "k",
    "temperature": "temperature",
    "cut": "cutting",
}
RANGES = {"mask_rate": (0.0, 1.0), "top_k": (1, 8), "temperature": (0.1, 5.0)}  # the shuffle tabulates k! orders
PAPER_MODELS = ("reg", "as", "reg_as")


def check_settings(settings: object) -> Settings:
    if settings is None:
        return {}
    if not isinstance(settings, Mapping):
        raise InputError(f"The settings must map names to values, not be a {type(settings).__name__}.")
    named = {check_choice("setting", name, NAMES): value for name, value in settings.items()}
    return {name: _check_value(name, named[name]) for name in NAMES if name in named}


def _check_value(name: str, value: Any) -> Any:
    if name not in RANGES:
        if not isinstance(value, bool):
            raise InputError(f"The setting {name} must be true or false, not {value!r:.60}.")
        return value
    least, most = RANGES[name]
    if isinstance(least, int):
        return check_number(f"setting {name}", value, least, int(most))
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not least <= value <= most:  # type: ignore[operator]
        raise InputError(f"The setting {name} must be a number from {least:g} to {most:g}, not {value!r:.60}.")
    return float(value)


def as_trained(model: str, defence: Mapping[str, Any]) -> Settings:
    """The settings that a model takes, with the values in its card."""
    if model in PAPER_MODELS:
        names = ("regenerate", "shuffle", "mask_rate", "top_k")
        return {name: defence[name] for name in names} | {"temperature": defence.get("sampling_temperature", 1.0)}
    return {"cut": False} if model == "hiddencut" else {}


def changes(settings: Settings, trained: Settings) -> Settings:
    """Those of the settings that make this model differ from its checkpoint."""
    return {name: value for name, value in settings.items() if trained.get(name, value) != value}


def describe(settings: Settings) -> str:
    spelled = {
        name: ("off", "on")[value] if isinstance(value, bool) else f"{value:g}" for name, value in settings.items()
    }
    return ", ".join(f"{NAMES[name]} {value}" for name, value in spelled.items())
