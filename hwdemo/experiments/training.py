"""Make a checkpoint: choose its folder, train or calibrate it, measure it and save it."""

import itertools
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from accelerate.utils import broadcast_object_list
from torch import Tensor

from hwdemo import catalog
from hwdemo.errors import InputError
from hwdemo.experiments.calibration import MOST_ROWS, calibrate
from hwdemo.experiments.data import USUAL_NAMES, Names, Split, load_splits
from hwdemo.experiments.fitting import Recipe, fit
from hwdemo.experiments.processes import join_processes
from hwdemo.experiments.scoring import clean_shares
from hwdemo.experiments.summary import percent
from hwdemo.models import checkpoint
from hwdemo.models.checkpoint import Card
from hwdemo.models.classifier import Classifier
from hwdemo.models.defence import Defence
from hwdemo.models.machine import choose_precision
from hwdemo.models.rewriters import build_codes
from hwdemo.tasks import Task


@dataclass(frozen=True)
class Training:
    task: Task
    data: Path | None = None
    names: Names = USUAL_NAMES
    out: Path | None = None
    start_from: Path | None = None
    command: str = ""

    def train(self, model: str, defence: Defence, recipe: Recipe, base: str) -> Path:
        """Train one model and return its checkpoint's folder, `<out>/<task>/<model>`."""
        task, state = self.task, join_processes()
        splits = load_splits(task, self.data, "train", ("validation", "test"), self.names)
        start, weights = self._start(base, recipe)
        card = Card(
            task=task.name,
            model=model,
            labels=list(task.labels),
            base=base,
            defence=defence,
            training={**recipe.describe(), "start_from": start},
            data=_describe(splits),
            pair=task.pair,
            codes=build_codes(splits["train"].texts) if model == "sem" else {},
        )
        (folder,) = broadcast_object_list([self._choose_folder(model, card)])
        state.print(f"Training {model} on {len(splits['train'].texts):,} rows, into {folder}")
        weights, effort = fit(card, recipe, splits.pop("train"), weights, _progress_file(folder))
        if state.is_main_process:
            self._save(folder, replace(card, training=card.training | effort), weights, splits)
            _progress_file(folder).unlink()
        state.wait_for_everyone()
        return folder

    def add_noise(self, match: Path | None) -> Path:
        """Make the control. By default its pair is the ORIG and REG+AS beside it, or else the shipped ones."""
        task, state = self.task, join_processes()
        splits = load_splits(task, self.data, "validation", ("test",), self.names)
        (folder,) = broadcast_object_list([self._choose_folder("noise", None)])
        root = folder.parents[1] if catalog.list_models(task.name, folder.parents[1]) else None
        plain = self.start_from or catalog.find(task.name, "orig", root)
        defended = match or catalog.find(task.name, "reg_as", root)
        state.print(f"Adding noise to {plain} until it matches {defended}, into {folder}")
        if state.is_main_process:
            card = replace(calibrate(task, splits["validation"], plain, defended), data=_describe(splits))
            print(f"The noise on each logit has a standard deviation of {card.noise}")
            self._save(folder, card, checkpoint.read_weights(plain), splits)
        state.wait_for_everyone()
        return folder

    def _start(self, base: str, recipe: Recipe) -> tuple[dict[str, Any] | None, dict[str, Tensor]]:
        if self.start_from is None:
            return None, {}
        card, weights = checkpoint.read_card(self.start_from), checkpoint.read_weights(self.start_from)
        if (card.base, card.training.get("rank")) != (base, recipe.rank):
            raise InputError(f"Cannot start from {self.start_from}: it was trained with another base model or recipe.")
        if tuple(card.labels) != self.task.labels:
            weights = {name: tensor for name, tensor in weights.items() if not name.startswith("classifier.")}
        return {"model": card.model, "command": card.command}, weights

    def _choose_folder(self, model: str, card: Card | None) -> Path:
        """The named folder or, by default, the first of runs/1, runs/2, … that is free or can resume."""
        if self.out is None:
            folders = (Path("runs", str(number), self.task.name, model) for number in itertools.count(1))
            folder = next(folder for folder in folders if not _obstacle(folder, card))
        else:
            folder = self.out / self.task.name / model
            if obstacle := _obstacle(folder, card):
                raise InputError(f"{obstacle} Remove it, or name another folder with --out.")
        folder.parent.mkdir(parents=True, exist_ok=True)
        return folder

    def _save(self, folder: Path, card: Card, weights: dict[str, Tensor], splits: dict[str, Split]) -> None:
        trained, pieces = checkpoint.build(card)
        checkpoint.apply_weights(trained.bert, weights)
        classifier = Classifier(trained, pieces, card, choose_precision())
        accuracy = {name: _accuracy(classifier, split) for name, split in splits.items()}
        checkpoint.save(folder, replace(card, command=self.command, accuracy=accuracy), weights)
        for name, figures in accuracy.items():
            print(f"Accuracy on {figures['n']:,} {name} rows: {figures['percent']}")


def _describe(splits: dict[str, Split]) -> dict[str, Any]:
    return {name: {"source": s.source, "rows": len(s.texts), "sha256": s.fingerprint} for name, s in splits.items()}


def _progress_file(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.progress.pt")


def _obstacle(folder: Path, card: Card | None) -> str | None:
    progress = _progress_file(folder)
    if folder.exists():
        return f"{folder} already exists, and training never overwrites a checkpoint."
    if progress.exists() and Card.from_dict(torch.load(progress, map_location="cpu", mmap=True)["card"]) != card:
        return f"{progress} is an unfinished run with other data or settings."
    return None


def _accuracy(classifier: Classifier, split: Split) -> dict[str, Any]:
    """What `hwdemo evaluate --attacks none --limit 2000 --draws 1` prints for these rows."""
    rows = split.numbered(split.sample(MOST_ROWS), classifier.pieces.cut)
    return {
        "percent": percent(fmean(clean_shares(classifier, rows, draws=1, seed=0))),
        "n": len(rows),
        "draws": 1,
        "precision": classifier.precision,
    }
