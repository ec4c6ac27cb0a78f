"""Which tasks and models a folder of checkpoints holds. This needs no PyTorch, so it answers at once."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from hwdemo.errors import InputError, ModelError
from hwdemo.limits import check_choice
from hwdemo.tasks import MODELS, TASKS, Task

FORMAT_VERSION = 1
CARD = "card.json"
WEIGHTS = "weights.safetensors"
CODES = "codes.json"
TASK_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")

Root = Path | str | None  # a folder of checkpoints; None is the shipped one


def shipped(name: str) -> Path:
    """A wheel carries this folder inside the package; a checkout has it beside the package."""
    package = Path(__file__).resolve().parent
    return package / name if (package / name).is_dir() else package.parent / name


SHIPPED = shipped("checkpoints")


def _root(checkpoints: Root) -> Path:
    return SHIPPED if checkpoints is None else Path(checkpoints).expanduser()


def list_models(task: str, checkpoints: Root = None) -> list[str]:
    return [model for model in MODELS if (_root(checkpoints) / task / model).is_dir()]


def list_tasks(checkpoints: Root = None) -> list[str]:
    """Those with a model: the paper's first, then the user's own."""
    found = sorted(folder.name for folder in _root(checkpoints).glob("*") if TASK_NAME.fullmatch(folder.name))
    return [task for task in dict.fromkeys([*TASKS, *found]) if list_models(task, checkpoints)]


def get_task(name: object, checkpoints: Root = None) -> Task:
    """One of the paper's tasks, or a user's own as its checkpoints describe it."""
    task = check_choice("task", name, dict.fromkeys([*TASKS, *list_tasks(checkpoints)]))
    if task in TASKS:
        return TASKS[task]
    fields = read_fields(find(task, list_models(task, checkpoints)[0], checkpoints))
    return Task(task, task, tuple(fields["labels"]), fields.get("pair", False))


def find(task: str, model: str, checkpoints: Root = None) -> Path:
    folder = _root(checkpoints) / task / model
    if not folder.is_dir():
        out, source = ("runs/1", "comes with hwdemo") if checkpoints is None else (checkpoints, f"is in {checkpoints}")
        command = f"hwdemo train --task {task} --model {model}"
        raise InputError(
            f"No checkpoint of {model} for {task} {source}. Train it with: {command} --out {out}",
            public=f"This server has no checkpoint of {model} for {task}. It can be trained with: {command}",
        )
    return folder


def read_fields(folder: Path) -> dict[str, Any]:
    """A card's content, less its format version."""
    try:
        fields = json.loads((folder / CARD).read_text(encoding="utf-8-sig"))
        version = fields.pop("format_version")
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise ModelError(f"Could not read {folder / CARD}: {error}") from error
    if version != FORMAT_VERSION:
        raise ModelError(
            f"The checkpoint in {folder} has format version {version}, and this release reads "
            f"version {FORMAT_VERSION}. Upgrade hwdemo."
        )
    return fields


def fingerprint(folder: Path) -> str:
    """Changes with anything in a checkpoint that decides its answers."""
    fields = read_fields(folder)
    digest = hashlib.sha256(json.dumps([fields.get(key) for key in ("base", "labels", "defence", "noise")]).encode())
    for file in (folder / WEIGHTS, folder / CODES):
        if file.exists():
            with file.open("rb") as content:
                digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()[:16]
