"""The public names: tasks, models, attacks and attackers."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Task:
    name: str
    title: str
    labels: tuple[str, ...]
    pair: bool = False  # whether a premise comes before the text
    no_label: tuple[str, ...] = ()  # marks a row whose annotators did not agree
    hub_data: dict[str, tuple[str, str]] = field(default_factory=dict)  # split -> the hub's data set, and its split


SPLITS = ("train", "validation", "test")
TASKS = {
    "sst2": Task(
        "sst2",
        "SST-2",
        ("negative", "positive"),
        # GLUE hides its test labels; SetFit's copy has the paper's 1,821 labelled rows.
        hub_data={split: ("SetFit/sst2" if split == "test" else "stanfordnlp/sst2", split) for split in SPLITS},
    ),
    "ag_news": Task(
        "ag_news",
        "AG News",
        ("world", "sports", "business", "sci/tech"),
        # It comes without validation rows, so we hold some back.
        hub_data={
            split: ("fancyzhx/ag_news", part)
            for split, part in zip(SPLITS, ("train[:-2000]", "train[-2000:]", "test"), strict=True)
        },
    ),
    "snli": Task(
        "snli",
        "SNLI",
        ("entailment", "neutral", "contradiction"),
        pair=True,
        no_label=("-", "-1"),
        hub_data={split: ("stanfordnlp/snli", split) for split in SPLITS},
    ),
}
MODELS = {
    "orig": "ORIG",
    "fgm": "FGM",
    "mixup": "MixUp",
    "sem": "SEM",
    "rse": "RSE",
    "hiddencut": "HiddenCut",
    "reg": "REG",
    "as": "AS",
    "reg_as": "REG+AS",
    "noise": "Noise",
}
DEFAULT_MODELS = ("orig", "reg_as")
ATTACKS = {"textfooler": "TextFooler", "textbugger": "TextBugger", "pwws": "PWWS"}
ATTACKERS = ("standard", "averaging", "confirming", "transfer", "random_order", "nagging")
PROBES = ("unk", "mask")
