"""Every model, with all that is particular to it."""

import zlib
from functools import partial

from hwdemo.core import InputError, Registry, lazy
from hwdemo.models.card import Defence
from hwdemo.models.entries import BertEntry, Looks, ModelEntry
from hwdemo.models.settings import CUT, DEFENCE_SETTINGS, Setting

_FGM, _MIXUP, _HIDDENCUT = (lazy(f"hwdemo.models.baselines:{name}") for name in ("FGM", "MixUp", "HiddenCut"))
_CODES, _SEM, _RSE = (lazy(f"hwdemo.models.rewriters:{name}") for name in ("build_codes", "sem", "rse"))
_cutting = partial(BertEntry, settings=(CUT,), variants={"on": {CUT.name: True}})
_defended = partial(BertEntry, random=True, settings=DEFENCE_SETTINGS)

# These two colours differ for colour-blind eyes too.
PLAIN = BertEntry("orig", "ORIG", "#B84A00", "plain BERT", phrase="the plain BERT")
DEFENDED = _defended(
    "reg_as",
    "REG+AS",
    "#0072B2",
    "defended BERT",
    phrase="the defended BERT",
    defence=Defence(regenerate=True, shuffle=True),
)
HARDENED = BertEntry(
    "hardened",
    "Hardened",
    "#6B2FB3",
    "ours, not the paper’s",
    phrase="our hardened BERT",
    objective=lazy("hwdemo.models.hardened:AdversarialObjective"),
    rewriter=lazy("hwdemo.models.hardened:Restoration"),
    build_codes=lazy("hwdemo.models.hardened:count_words"),
)
DEFAULT_MODELS = (PLAIN.name, DEFENDED.name)

MODELS: Registry[ModelEntry] = Registry(
    PLAIN,
    BertEntry("fgm", "FGM", "#A23B72", "trained on pushed embeddings", network=_FGM),
    BertEntry("mixup", "MixUp", "#806000", "trained on mixed rows", network=_MIXUP),
    BertEntry("sem", "SEM", "#3F6C00", "one word for all synonyms", rewriter=_SEM, build_codes=_CODES),
    BertEntry("rse", "RSE", "#006D77", "reads random synonyms", rewriter=_RSE, random=True),
    _cutting("hiddencut", "HiddenCut", "#4B4FC4", "trained with spans cut out", network=_HIDDENCUT),
    _defended("reg", "REG", "#00795A", "Mask Regeneration alone", defence=Defence(regenerate=True)),
    _defended("as", "AS", "#7B4FA3", "Attention Shuffle alone", defence=Defence(shuffle=True)),
    DEFENDED,
    BertEntry("noise", "Noise", "#666666", "plain BERT plus noise", random=True, calibrated=True),
    HARDENED,
)


OUTSIDE_COLOURS = ("#9C2F5E", "#1F6F50", "#7A5A00", "#8A3FA0", "#A02C2C", "#55661A")  # none is near REG+AS’s blue


def looks(name: str) -> Looks:
    """A user's own model is known by its name alone, so its record can be shown without it."""
    return MODELS.get(name) or Looks(name, name, OUTSIDE_COLOURS[zlib.crc32(name.encode()) % len(OUTSIDE_COLOURS)], "")


def all_settings() -> dict[str, Setting]:
    """The paper's first."""
    return {setting.name: setting for entry in (DEFENDED, *MODELS.values()) for setting in entry.settings}


def bert_entry(name: str) -> BertEntry:
    if not isinstance(entry := MODELS.get(name), BertEntry):
        raise InputError(f"{name} is not a model that hwdemo trains.")
    return entry
