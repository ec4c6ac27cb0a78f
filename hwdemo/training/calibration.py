"""The noise control: a plain model with just enough noise on its logits to match the defence's clean accuracy."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np

from hwdemo.core import InputError, Task
from hwdemo.core.draws import generators
from hwdemo.data.splits import Split
from hwdemo.evaluation.scoring import CLEAN_DRAWS, clean_shares
from hwdemo.evaluation.summary import percent
from hwdemo.models import Card, checkpoint
from hwdemo.models.card import fingerprint
from hwdemo.models.classifier import Classifier
from hwdemo.models.inference import for_inference

MAX_ROWS = 2000
SIMULATED_DRAWS = 500
MAX_NOISE = 100.0


def match_noise(logits: np.ndarray, labels: np.ndarray, target: float) -> float:
    """The standard deviation at which the expected accuracy is `target`, by bisection."""
    draws = np.random.default_rng(0).normal(size=(SIMULATED_DRAWS, *logits.shape)).astype(np.float32)

    def accuracy(size: float) -> float:
        return float(((logits + size * draws).argmax(axis=-1) == labels).mean())

    low, high = 0.0, MAX_NOISE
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
    base, match = (Classifier(for_inference(partial(checkpoint.load, folder))) for folder in (plain, defended))
    if base.random or base.rewrite:
        raise InputError(f"Noise is added to a plain model, and {plain} holds {base.card.model}.")
    if {(model.card.task, tuple(model.card.labels)) for model in (base, match)} != {(task.name, task.labels)}:
        raise InputError(f"{plain} and {defended} must both be models of {task.name}, with its labels.")
    rows = validation.numbered(validation.sample(MAX_ROWS), base.tokenizer.truncate)
    target = fmean(clean_shares(match, rows, CLEAN_DRAWS, seed=0))
    texts, labels = zip(*rows.values(), strict=True)
    noise = match_noise(base.logits(texts, generators(0, "predict", texts)), np.array(labels), target)
    training = {
        "name": "calibration",
        "start_from": {"model": base.card.model, "command": base.card.command},
        "match": {"model": match.card.model, "checkpoint": fingerprint(defended), "percent": percent(target)},
    }
    return replace(base.card, noise=noise, training=training)
