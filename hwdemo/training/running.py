"""Make checkpoints: choose their folder, train or calibrate them, measure them and save them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from accelerate.utils import broadcast_object_list
from torch import Tensor

from hwdemo.core import InputError, Task
from hwdemo.data.loading import USUAL, Layout, load_splits, only_file
from hwdemo.data.splits import Split, hold_out
from hwdemo.evaluation.running import join_processes
from hwdemo.evaluation.scoring import clean_shares
from hwdemo.evaluation.summary import accuracy, percent
from hwdemo.models import DEFENDED, MODELS, PLAIN, Card, Catalog, Defence, checkpoint, read_card, read_trained_rows
from hwdemo.models.card import Replacements
from hwdemo.models.classifier import Classifier
from hwdemo.models.hub import fetch_tokenizer
from hwdemo.models.inference import for_inference
from hwdemo.models.pretrained import require_finite, supply_heads
from hwdemo.models.specs import ModelSpec
from hwdemo.training import progress
from hwdemo.training.calibration import MAX_ROWS, calibrate
from hwdemo.training.loop import Recipe, fit

Splits = dict[str, Split]
Weights = dict[str, Tensor]


@dataclass(frozen=True)
class Training:
    task: Task
    data: Path | None = None
    layout: Layout = USUAL
    out: Path | None = None
    start_from: Path | None = None
    command: str = ""

    def train(self, models: Sequence[str], recipe: Recipe, base: str, shuffle_special: bool) -> tuple[Path, Splits]:
        """Train each model from the one before it. Returns the folder that holds `<task>/<model>/`, and the data."""
        task, state = self.task, join_processes()
        splits = load_splits(task, self.data, "train", ("validation", "test"), self.layout)
        splits = hold_out(splits["train"]) if only_file(self.data) else splits
        recipe, cards = recipe.for_rows(len(splits["train"].texts)), []
        start = self.start_from and read_card(self.start_from)
        if start and (start.base, start.training.get("rank")) != (base, recipe.rank):
            raise InputError(f"Cannot start from {self.start_from}: it was trained with another base model or recipe.")
        for spec in map(MODELS.__getitem__, models):
            start = Card(
                task=task.name,
                model=spec.name,
                labels=list(task.labels),
                base=base,
                defence=replace(spec.defence, shuffle_special=shuffle_special),
                training=recipe.describe() | {"start_from": start and {"model": start.model, "command": start.command}},
                data=_describe(splits),
                command=self.command,
                pair=task.pair,
                replacements=_replacements(spec, splits["train"], base),
            )
            cards.append(start)
        heads, notes = supply_heads(base, task.labels, language_head=any(card.defence.random for card in cards))
        with self._claim(cards) as root:
            for note in notes:
                state.print(note)
            previous = self.start_from
            for card in cards:
                if not (folder := root / task.name / card.model).exists():
                    state.print(f"Training {card.model} on {len(splits['train'].texts):,} rows, into {folder}")
                    self._fit(folder, card, recipe, splits, heads, previous)
                previous = folder
        return root, splits

    def add_noise(self, model: str, match: Path | None) -> tuple[Path, Splits]:
        """Make the noise control from the ORIG and REG+AS in the same folder or, if that has none, the shipped ones."""
        task, state, file = self.task, join_processes(), only_file(self.data)
        splits = load_splits(task, file or self.data, "validation", ("test",), self.layout)
        with self._claim([Card(task.name, model, list(task.labels), "", Defence())]) as root:
            beside, folder = Catalog(root) if Catalog(root).models(task) else Catalog(), root / task.name / model
            plain = self.start_from or beside.find(task, PLAIN.name)
            defended = match or beside.find(task, DEFENDED.name)
            if file and (seen := (rows := splits["validation"]).trained(plain)).any():
                if seen.all():
                    raise InputError(f"{plain} was trained on every row of {file}. Name other rows with --data.")
                splits["validation"] = rows.select(~seen, f"{rows.source}, held out")
            state.print(f"Adding noise to {plain} until it matches {defended}, into {folder}")
            if state.is_main_process:
                card = calibrate(task, splits["validation"], plain, defended)
                print(f"The noise on each logit has a standard deviation of {card.noise}")
                card = replace(card, model=model, data=_describe(splits), command=self.command)
                _save(folder, card, checkpoint.read_weights(plain), splits, read_trained_rows(plain))
            state.wait_for_everyone()
        return root, splits

    @contextmanager
    def _claim(self, cards: Sequence[Card]) -> Iterator[Path]:
        with progress.claim(self.out, cards) if join_processes().is_main_process else nullcontext() as root:
            yield broadcast_object_list([root])[0]

    def _fit(
        self, folder: Path, card: Card, recipe: Recipe, splits: Splits, weights: Weights, start: Path | None
    ) -> None:
        state, seen = join_processes(), splits["train"].hashes
        if start:
            same_classes = read_card(start).labels == card.labels
            earlier = checkpoint.read_weights(start).items()
            weights = weights | {name: w for name, w in earlier if same_classes or not name.startswith("classifier.")}
            seen = np.concatenate([seen, read_trained_rows(start)])
        weights, effort = fit(card, recipe, splits["train"], weights, progress.progress_file(folder))
        if state.is_main_process:
            _save(folder, replace(card, training=card.training | effort), weights, splits, seen)
            progress.progress_file(folder).unlink()
        state.wait_for_everyone()


def _replacements(spec: ModelSpec, rows: Split, base: str) -> Replacements:
    if not spec.build_replacements:
        return {}
    vocabulary = fetch_tokenizer(base).get_vocab()
    return spec.build_replacements(rows.texts, sorted(vocabulary, key=vocabulary.get))


def _describe(splits: Splits) -> dict[str, Any]:
    return {name: {"source": s.source, "rows": len(s.texts), "sha256": s.fingerprint} for name, s in splits.items()}


def _save(folder: Path, card: Card, weights: Weights, splits: Splits, trained_rows: np.ndarray) -> None:
    """Measure and save a checkpoint. Its accuracy matches `hwdemo evaluate --attacks none --limit 2000 --draws 1`."""
    require_finite(weights, f"the trained {card.model}")
    trained = checkpoint.build(card)
    checkpoint.apply_weights(trained.bert, weights)
    classifier, measured, lines = Classifier(for_inference(lambda: trained)), {}, []
    for name in sorted(splits.keys() - {"train"}, reverse=True):
        rows = splits[name].numbered(splits[name].sample(MAX_ROWS), trained.tokenizer.truncate)
        shares = clean_shares(classifier.fresh(), rows, draws=1, seed=0).tolist()
        measured[name] = {
            "percent": percent(fmean(shares)),
            "n": len(rows),
            "draws": 1,
            "precision": trained.precision,
        }
        lines.append(_against_guessing(name, shares, [card.labels[label] for _, label in rows.values()]))
    checkpoint.save(folder, replace(card, accuracy=measured), weights, trained_rows)
    print(
        f"Saved {folder}.", *lines or ["There are too few rows to hold any out, so its accuracy is unknown."], sep="\n"
    )


def _against_guessing(split: str, shares: Sequence[float], labels: Sequence[str]) -> str:
    score, ((commonest, count),) = accuracy(shares), Counter(labels).most_common(1)
    guessing = percent(count / len(labels))
    line = f"Accuracy on {score.n:,} {split} rows: {score.mean}%. Always guessing {commonest} gives {guessing}%."
    if score.mean <= guessing:
        return f"{line} The model is no better than that: check the labels, or give it more rows or --epochs."
    if score.interval and score.interval[0] <= guessing:
        return f"{line} On so few rows, that difference could be chance."
    return line
