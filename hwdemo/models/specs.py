"""Our models by name: how each is shown, what it is made of, and which settings a run may change."""

import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from hwdemo.core import Input, InputError, Range, Registry, Settings
from hwdemo.models.card import Defence, Replacements
from hwdemo.models.rewriters import Rewrite, cluster_synonyms, restoration, rse, sem
from hwdemo.text.word_counts import count_words


@dataclass(frozen=True)
class Setting:
    """A change to a defence that lasts for one run."""

    name: str
    title: str
    attribute: str  # the attribute that it sets, on the card's `Defence` or else on the network
    limits: Range | None = None  # None for an on/off setting
    label: str = ""  # the label of its control on the page, if the title says too little
    needs: str | None = None  # the switch without which it does nothing

    def check(self, value: Any) -> Any:
        if self.limits:
            return self.limits.check(f"setting {self.name}", value)
        if not isinstance(value, bool):
            raise InputError(f"The setting {self.name} must be true or false, not {value!r:.60}.")
        return value


_OF_DEFENCE = (
    Setting("regenerate", "Mask Regeneration", "regenerate"),
    Setting("shuffle", "Attention Shuffle", "shuffle"),
    Setting("mask_rate", "mask rate", "mask_rate", Range(0.0, 1.0), needs="regenerate"),
    Setting("top_k", "k", "top_k", Range(1, 8), "Weights shuffled, k", "shuffle"),  # all k! orders are tabulated
    Setting("temperature", "temperature", "sampling_temperature", Range(0.1, 5.0), needs="regenerate"),
)
_CUT = Setting("cut", "cutting", "cut", label="HiddenCut’s cutting")
SETTINGS = Registry(*_OF_DEFENCE, _CUT)


@dataclass(frozen=True)
class ModelSpec:
    """Describes one of our models. One that has its own network class is also listed in `baselines.NETWORKS`."""

    name: str
    title: str
    colour: str  # dark enough for white text
    description: str = ""
    phrase: str = ""  # its name in a sentence, if that is not its title
    random: bool = False  # with its settings as trained
    defence: Defence = field(default_factory=Defence)
    settings: tuple[Setting, ...] = ()
    # Given a card's replacements, returns the preprocessing that a text gets, in training and at inference.
    rewriter: Callable[[Replacements], Rewrite] | None = None
    # Makes those replacements from the training rows and the base model's vocabulary.
    build_replacements: Callable[[Iterable[Input], Sequence[str]], Replacements] | None = None
    adversarial: bool = False  # trained against edited texts
    calibrated: bool = False  # made by adding noise to another checkpoint, not by training
    variants: Mapping[str, Settings] = field(default_factory=dict)  # further lines in the tables of results

    @property
    def in_prose(self) -> str:
        return self.phrase or self.title


_defended = partial(ModelSpec, random=True, settings=_OF_DEFENCE)
_cutting = partial(ModelSpec, settings=(_CUT,), variants={"on": {_CUT.name: True}})

# These two colours differ for colour-blind eyes too.
PLAIN = ModelSpec("orig", "ORIG", "#B84A00", "plain BERT", "the plain BERT")
DEFENDED = _defended(
    "reg_as", "REG+AS", "#0072B2", "defended BERT", "the defended BERT", defence=Defence(regenerate=True, shuffle=True)
)
HARDENED = ModelSpec(
    "hardened",
    "Hardened",
    "#6B2FB3",
    "ours, not the paper’s",
    "our hardened BERT",
    rewriter=restoration,
    build_replacements=count_words,
    adversarial=True,
)
DEFAULT_MODELS = (PLAIN.name, DEFENDED.name)

MODELS = Registry(
    PLAIN,
    ModelSpec("fgm", "FGM", "#A23B72", "trained on pushed embeddings"),
    ModelSpec("mixup", "MixUp", "#806000", "trained on mixed rows"),
    ModelSpec("sem", "SEM", "#3F6C00", "one word for all synonyms", rewriter=sem, build_replacements=cluster_synonyms),
    ModelSpec("rse", "RSE", "#006D77", "reads random synonyms", rewriter=rse, random=True),
    _cutting("hiddencut", "HiddenCut", "#4B4FC4", "trained with spans cut out"),
    _defended("reg", "REG", "#00795A", "Mask Regeneration alone", defence=Defence(regenerate=True)),
    _defended("as", "AS", "#7B4FA3", "Attention Shuffle alone", defence=Defence(shuffle=True)),
    DEFENDED,
    ModelSpec("noise", "Noise", "#666666", "plain BERT plus noise", random=True, calibrated=True),
    HARDENED,
)

OUTSIDE_COLOURS = ("#9C2F5E", "#1F6F50", "#7A5A00", "#8A3FA0", "#A02C2C", "#55661A")  # none is near REG+AS’s blue


def model_spec(name: str) -> ModelSpec:
    """The spec for any name. A user's own model gets one derived from its name, so its record opens without it."""
    return MODELS.get(name) or ModelSpec(name, name, OUTSIDE_COLOURS[zlib.crc32(name.encode()) % len(OUTSIDE_COLOURS)])
