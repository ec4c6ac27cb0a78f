"""Fine-tune ORIG or REG+AS. A run that is killed resumes from its last saved step."""

import itertools
import math
import os
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from peft import LoraConfig, inject_adapter_in_model
from peft.helpers import disable_input_dtype_casting
from torch import Tensor
from tqdm.auto import tqdm
from transformers import get_linear_schedule_with_warmup

from hwdemo.errors import InputError
from hwdemo.experiments.data import Split, load_splits
from hwdemo.experiments.evaluation import CLEAN_DRAWS, clean_shares, percent
from hwdemo.limits import MAX_PIECES
from hwdemo.models import checkpoint
from hwdemo.models.bert import Bert
from hwdemo.models.checkpoint import Card
from hwdemo.models.classifier import Classifier
from hwdemo.models.defence import Defence
from hwdemo.models.machine import choose_precision, has_bfloat16, limit_threads
from hwdemo.tasks import Task

SAVE_EVERY_SECONDS = 60
ADAPTED_LAYERS = ["qkv", "merge", "expand", "contract", "pooler", "transform"]


@dataclass(frozen=True)
class Recipe:
    name: str
    rank: int | None  # of the LoRA adapters; None trains every weight
    learning_rate: float
    epochs: int
    batch_size: int = 32
    dropout: float = 0.1
    warmup: float = 0.06
    seed: int = 0


RECIPES = {
    "adapter": Recipe("adapter", rank=12, learning_rate=5e-4, epochs=1),
    "paper": Recipe("paper", rank=None, learning_rate=5e-5, epochs=3),
}


def train(
    task: Task,
    model: str,
    defence: Defence,
    recipe: Recipe,
    base: str,
    data: Path | None = None,
    out: Path | None = None,
    start_from: Path | None = None,
    command: str = "",
) -> Path:
    """Train one model and return its checkpoint's folder, `<out>/<task>/<model>`."""
    splits = load_splits(task, data, "train", optional=("validation", "test"))
    card = Card(
        task=task.name,
        model=model,
        labels=list(task.labels),
        base=base,
        defence=defence,
        training={**asdict(recipe), "start_from": _describe_start(start_from, base, recipe)},
        data={name: {"source": s.source, "rows": len(s.texts), "sha256": s.fingerprint} for name, s in splits.items()},
    )
    folder = _choose_folder(card, out)
    print(f"Training {model} on {len(splits['train'].texts):,} rows, into {folder}")
    weights, effort = _fit(card, recipe, splits["train"], start_from, _progress_file(folder))

    trained, pieces = checkpoint.build(card)
    checkpoint.apply_weights(trained.bert, weights)
    classifier = Classifier(trained, pieces, card, choose_precision())
    accuracy = {name: _card_accuracy(classifier, split) for name, split in splits.items() if name != "train"}
    checkpoint.save(folder, replace(card, training=card.training | effort, command=command, accuracy=accuracy), weights)
    _progress_file(folder).unlink()
    for name, figures in accuracy.items():
        print(f"Accuracy on {figures['n']:,} {name} rows: {figures['percent']}")
    return folder


def _describe_start(folder: Path | None, base: str, recipe: Recipe) -> dict[str, Any] | None:
    if folder is None:
        return None
    card = checkpoint.read_card(folder)
    if (card.base, card.training.get("rank")) != (base, recipe.rank):
        raise InputError(f"Cannot start from {folder}: it was trained with another base model or recipe.")
    return {"model": card.model, "command": card.command}


def _progress_file(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.progress.pt")


def _choose_folder(card: Card, out: Path | None) -> Path:
    """The named folder or, by default, the first of runs/1, runs/2, … that is free or can resume."""
    if out is None:
        folders = (Path("runs", str(number), card.task, card.model) for number in itertools.count(1))
        folder = next(folder for folder in folders if not _obstacle(folder, card))
    else:
        folder = out / card.task / card.model
        if obstacle := _obstacle(folder, card):
            raise InputError(f"{obstacle} Remove it, or name another folder with --out.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    return folder


def _obstacle(folder: Path, card: Card) -> str | None:
    progress = _progress_file(folder)
    if folder.exists():
        return f"{folder} already exists, and training never overwrites a checkpoint."
    if progress.exists() and torch.load(progress, map_location="cpu", mmap=True)["card"] != asdict(card):
        return f"{progress} is an unfinished run with other data or settings."
    return None


def add_adapters(bert: Bert, rank: int, bfloat16: bool) -> None:
    config = LoraConfig(r=rank, lora_alpha=rank * checkpoint.ADAPTER_SCALE, target_modules=ADAPTED_LAYERS)
    inject_adapter_in_model(config, bert)
    bert.classifier.requires_grad_(True)
    if bfloat16:  # autocast would convert the frozen weights again at every step
        for name, module in bert.named_modules():
            if name.endswith("base_layer"):
                module.bfloat16()


def trainable(bert: Bert) -> dict[str, Tensor]:
    """The parameters that training changes, under their names in a checkpoint."""
    return {name.replace(".default", ""): p for name, p in bert.named_parameters() if p.requires_grad}


def _plan_batches(lengths: list[int], recipe: Recipe) -> list[np.ndarray]:
    """Every step's rows: batches of similar length, in a new order each epoch."""
    rng = np.random.default_rng(recipe.seed)
    plan = []
    for _ in range(recipe.epochs):
        rows = np.lexsort((rng.random(len(lengths)), np.array(lengths)))
        batches = np.array_split(rows, math.ceil(len(rows) / recipe.batch_size))
        plan += [batches[i] for i in rng.permutation(len(batches))]
    return plan


def _fit(
    card: Card, recipe: Recipe, rows: Split, start_from: Path | None, progress: Path
) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """Run the steps that are left. Returns the trained weights and what they took."""
    accelerator = Accelerator()
    if accelerator.num_processes > 1:
        raise InputError("Training runs in one process: start it with python, not with several processes.")
    limit_threads()
    device = accelerator.device
    bfloat16 = has_bfloat16(device)
    torch.manual_seed(recipe.seed)
    model, pieces = checkpoint.build(card, recipe.dropout)
    if recipe.rank:
        add_adapters(model.bert, recipe.rank, bfloat16)
    model = accelerator.prepare(model).train()
    trained = trainable(model.bert)

    texts = [pieces.cut(text) for text in rows.texts]
    cut = sum(text != whole for text, whole in zip(texts, rows.texts, strict=True))
    if cut:
        print(f"{cut:,} training rows are longer than {MAX_PIECES} word pieces and were cut.")
    encoded = [pieces.encode(text) for text in texts]
    labels = torch.tensor(rows.labels, device=device)
    plan = _plan_batches([len(ids) for ids in encoded], recipe)
    optimizer = torch.optim.Adam(trained.values(), lr=recipe.learning_rate)
    schedule = get_linear_schedule_with_warmup(optimizer, int(recipe.warmup * len(plan)), len(plan))

    done, seconds = 0, 0.0
    weights = checkpoint.read_weights(start_from) if start_from else {}
    if progress.exists():
        state = torch.load(progress, map_location="cpu")
        done, seconds, weights = state["steps"], state["seconds"], state["weights"]
        optimizer.load_state_dict(state["optimizer"])
        schedule.load_state_dict(state["schedule"])
        print(f"Resuming after step {done:,} of {len(plan):,}")
    for name, tensor in weights.items():
        trained[name].data.copy_(tensor)

    saved_at = time.monotonic()
    bar = tqdm(range(done, len(plan)), initial=done, total=len(plan), unit="step", desc=card.model)
    for step in bar:
        # Each step has its own seed, so a resumed run repeats an unbroken one.
        rng = np.random.default_rng([recipe.seed, step])
        torch.manual_seed(int(rng.integers(2**63)))  # for dropout
        batch = pieces.batch([encoded[row] for row in plan[step]], device)
        with torch.autocast(device.type, torch.bfloat16, enabled=bfloat16), disable_input_dtype_casting(model):
            loss = model(batch, [rng] * len(batch.lengths), labels[plan[step]]).loss
        accelerator.backward(loss)
        accelerator.clip_grad_norm_(trained.values(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        bar.set_postfix(loss=f"{loss.item():.3f}", refresh=False)
        if time.monotonic() - saved_at >= SAVE_EVERY_SECONDS or step + 1 == len(plan):
            seconds += time.monotonic() - saved_at
            saved_at = time.monotonic()
            state = {"card": asdict(card), "steps": step + 1, "seconds": seconds, "weights": trained}
            partial = progress.with_suffix(".partial")
            torch.save(state | {"optimizer": optimizer.state_dict(), "schedule": schedule.state_dict()}, partial)
            os.replace(partial, progress)

    dtype = torch.float16 if recipe.rank else torch.float32
    effort = {
        "steps": len(plan),
        "rows_cut": cut,
        "minutes": round(seconds / 60, 1),
        "device": device.type,
        "precision": "bfloat16" if bfloat16 else "float32",
    }
    return {name: p.detach().to("cpu", dtype) for name, p in trained.items()}, effort


def _card_accuracy(classifier: Classifier, split: Split) -> dict[str, Any]:
    """What `hwdemo evaluate --attacks none` prints for these rows."""
    rows = dict(enumerate(zip(map(classifier.pieces.cut, split.texts), split.labels, strict=True)))
    shares = clean_shares(classifier, rows, CLEAN_DRAWS, seed=0)
    draws = CLEAN_DRAWS if classifier.random else 1
    return {
        "percent": percent(fmean(shares)),
        "n": len(rows),
        "draws": draws,
        "precision": classifier.precision,
    }
