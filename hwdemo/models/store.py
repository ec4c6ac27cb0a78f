"""Models load when first used, and stay loaded."""

from functools import cache
from pathlib import Path
from threading import Lock

from hwdemo.errors import InputError, ModelError
from hwdemo.models import checkpoint
from hwdemo.models.classifier import Classifier
from hwdemo.models.embedder import Embedder
from hwdemo.models.machine import Precision, choose_precision, limit_threads
from hwdemo.tasks import Task

_loading = Lock()


def get_classifier(task: Task, model: str, checkpoints: Path | str | None = None) -> Classifier:
    root = checkpoint.SHIPPED if checkpoints is None else Path(checkpoints).expanduser()
    folder = root / task.name / model
    if not folder.is_dir():
        raise InputError(
            f"There is no checkpoint {folder}. Train it with: "
            f"hwdemo train --task {task.name} --model {model} --out {root}"
        )
    with _loading:
        classifier = _load_classifier(folder.resolve(), choose_precision())
    card = classifier.card
    if (card.task, card.model) != (task.name, model):
        raise ModelError(f"{folder} holds {card.model} for {card.task}, not {model} for {task.name}.")
    return classifier


def get_embedder() -> Embedder:
    with _loading:
        return _load_embedder(choose_precision())


@cache
def _load_classifier(folder: Path, precision: Precision) -> Classifier:
    limit_threads()
    return Classifier(*checkpoint.load(folder), precision)


@cache
def _load_embedder(precision: Precision) -> Embedder:
    return Embedder(precision)
