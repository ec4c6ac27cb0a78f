"""The control: a plain model with just enough noise on its logits to lose what the defence loses."""

from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np

from hwdemo import catalog
from hwdemo.data.splits import Split
from hwdemo.draws import generators
from hwdemo.errors import InputError
from hwdemo.experiments.scoring import CLEAN_DRAWS, clean_shares
from hwdemo.experiments.summary import percent
from hwdemo.models import checkpoint
from hwdemo.models.card import Card
from hwdemo.models.classifier import Classifier
from hwdemo.models.machine import choose_precision
from hwdemo.tasks import Task

MOST_ROWS = 2000
SIMULATED_DRAWS = 500
MOST_NOISE = 100.0


def match_noise(logits: np.ndarray, labels: np.ndarray, target: float) -> float:
    """The standard deviation at which the expected accuracy is `target`, by bisection."""
    draws = np.random.default_rng(0).normal(size=(SIMULATED_DRAWS, *logits.shape)).astype(np.float32)

    def accuracy(size: float) -> float:
        return float(((logits + size * draws).argmax(axis=-1) == labels).mean())

    low, high = 0.0, MOST_NOISE
    if not accuracy(low) > target > accuracy(high):
        raise InputError(
            f"Noise gives accuracies from {percent(accuracy(high))} to just under {percent(accuracy(low))}, "
            f"so it cannot match {percent(target)}."
        )
    while high - low > 1e-4:
        middle = (low + high) / 2
        low, high = (middle, high) if accuracy(middle) > target else (low, middle)
    return round(high, 4)


def calibrate(task: Task, validation: Split, plain: Path, defended: Path) -> Card:
    """The control's card; its weights are `plain`'s."""
    base, match = (Classifier(*checkpoint.load(folder), choose_precision()) for folder in (plain, defended))
    if base.random or base.card.model == "sem":
        raise InputError(f"Noise is added to a plain model, and {plain} holds {base.card.model}.")
    if {(model.card.task, tuple(model.labels)) for model in (base, match)} != {(task.name, task.labels)}:
        raise InputError(f"{plain} and {defended} must both be models of {task.name}, with its labels.")
    rows = validation.numbered(validation.sample(MOST_ROWS), base.pieces.cut)
    target = fmean(clean_shares(match, rows, CLEAN_DRAWS, seed=0))
    texts, labels = zip(*rows.values(), strict=True)
    noise = match_noise(base.logits(texts, generators(0, "predict", texts)), np.array(labels), target)
    training = {
        "name": "calibration",
        "start_from": {"model": base.card.model, "command": base.card.command},
        "match": {"model": match.card.model, "checkpoint": catalog.fingerprint(defended), "percent": percent(target)},
    }
    return replace(base.card, model="noise", noise=noise, training=training)
