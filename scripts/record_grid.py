"""Print a seeded record for each case of a grid, one a line.

A refactoring must not change the output. Run this before and after it, on one machine, and compare the two files.
"""

import itertools
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import hwdemo
from hwdemo.models import MODELS

ATTACKS = ("textfooler", "textbugger", "pwws")
ATTACKERS = ("standard", "averaging", "confirming", "transfer", "random_order", "nagging")
OTHER_MODELS = (("fgm", "mixup", "sem"), ("rse", "hiddencut"), ("reg", "as"))
OUTSIDE_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
TEXTS = (
    "The film’s cast is GOOD, good and warm.",
    "Superb",
    "a [MASK] café story, <b>dull</b> but well-made for $3.50",
    "it is what it is",
    "The director turns a simple family story into a warm, funny and deeply moving film that I would gladly see twice.",
)
VARIANTS: tuple[dict[str, Any], ...] = (
    {"probe": "mask"},
    {"budget": 12, "attacker": "transfer"},
    {"label": "negative"},
    {"synonyms": {"good": ["fine", "so-so"], "warm": ["tepid"]}},
    {"models": ["hiddencut", "reg_as"], "settings": {"cut": True, "top_k": 3, "temperature": 0.5}},
    {"task": "ag_news", "text": "Late goal wins the cup."},
    {"task": "snli", "text": "A person plays music.", "premise": "A woman plays the violin."},
)


def cases() -> Iterator[dict[str, Any]]:
    for attack, attacker in itertools.product(ATTACKS, ATTACKERS):
        yield {"attack": attack, "attacker": attacker, "models": ["orig", "reg_as", "noise"]}
    for attack in ATTACKS:
        yield from ({"attack": attack, "models": models} for models in OTHER_MODELS)
        yield from ({"attack": attack, "text": text} for text in TEXTS[1:])
    yield from ({"attack": attack} | variant for variant in VARIANTS for attack in ATTACKS)
    yield from ({"attack": attack, "text": text, "edits": "meaning"} for attack in (*ATTACKS, "beam") for text in TEXTS)
    outside = hwdemo.from_pretrained(OUTSIDE_MODEL)
    for attack, edits in itertools.product((*ATTACKS, "beam"), ("paper", "meaning")):
        yield {"attack": attack, "edits": edits, "models": ["hardened", outside]}
        yield {"attack": attack, "edits": edits, "models": ["hardened", "reg_as"], "attacker": "informed"}


def repeatable(run: dict[str, Any]) -> dict[str, Any]:
    """Unless it runs in int8, the outside model's last digits depend on which texts happen to share a batch."""
    rounded = json.loads(json.dumps(run), parse_float=lambda number: round(float(number), 2) + 0.0)
    return (run if run["model"] in MODELS else rounded) | {"seconds": 0}


if __name__ == "__main__":
    for seed, case in enumerate(cases()):
        options: dict[str, Any] = {"text": TEXTS[0], "seed": seed, "edits": "paper"} | case
        record = hwdemo.compare(**options).to_dict()
        print(json.dumps(record | {"runs": list(map(repeatable, record["runs"]))}, sort_keys=True))
