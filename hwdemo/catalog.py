"""Which tasks and models a folder of checkpoints holds. This needs no PyTorch, so it answers at once."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from hwdemo.commands import command, options_of
from hwdemo.errors import InputError, ModelError
from hwdemo.limits import check_choice
from hwdemo.models.card import Card
from hwdemo.tasks import MODELS, TASKS, Task

FORMAT_VERSION = 1
CARD = "card.json"
WEIGHTS = "weights.safetensors"
CODES = "codes.json"
TRAINED_ROWS = "trained_rows.bin"
BASE = "google-bert/bert-base-uncased"
DATA_OPTIONS = ("--data", "--text-column", "--label-column", "--premise-column", "--label-map")
TASK_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")

Root = Path | str | None  # a folder of checkpoints; None is the shipped one

_CARD = TypeAdapter(Card)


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
    try:
        task = check_choice("task", name, dict.fromkeys([*TASKS, *list_tasks(checkpoints)]))
    except InputError as error:
        where = (
            f"{checkpoints} has no checkpoint of it." if checkpoints else "Your own task needs --checkpoints FOLDER."
        )
        raise InputError(f"{error} {where}", public=error.public) from error
    if task in TASKS:
        return TASKS[task]
    card = read_card(find(task, list_models(task, checkpoints)[0], checkpoints))
    return Task(task, task, tuple(card.labels), card.pair, no_label=("-",) if card.pair else ())


def find(task: str, model: str, checkpoints: Root = None) -> Path:
    folder = _root(checkpoints) / task / model
    if not folder.is_dir():
        source = "comes with hwdemo" if checkpoints is None else f"is in {checkpoints}"
        raise InputError(
            f"No checkpoint of {model} for {task} {source}. Train it with: {_training(task, model, checkpoints)}",
            public=f"This server has no checkpoint of {model} for {task}.",
        )
    return folder


def _training(task: str, model: str, checkpoints: Root) -> str:
    """The command that trains a model on the data of the one beside it."""
    words = ["train", "--task", task, "--model", model]
    if checkpoints is not None:
        for sibling in list_models(task, checkpoints)[:1]:
            folder = _root(checkpoints) / task / sibling
            words += options_of(read_card(folder).command, (*DATA_OPTIONS, "--labels", "--base", "--recipe"))
            words += ["--start-from", str(folder)] if sibling == "orig" else []
        words += ["--out", str(_root(checkpoints))]
    return command(*words)


def read_card(folder: Path) -> Card:
    try:
        card = _CARD.validate_json(json.dumps(_read_fields(folder)), strict=True)
        return replace(card, codes=json.loads((folder / CODES).read_bytes())) if card.model == "sem" else card
    except ValidationError as error:
        first = error.errors()[0]
        raise ModelError(
            f"Could not read {folder / CARD}: {'.'.join(map(str, first['loc']))}: {first['msg']}."
        ) from error
    except (OSError, ValueError) as error:
        raise ModelError(f"Could not read {folder / CODES}: {error}") from error


def read_trained_rows(folder: Path) -> np.ndarray:
    """The hashes of the texts that it was trained on, if it has them."""
    file = folder / TRAINED_ROWS
    return np.fromfile(file, "<u8") if file.exists() else np.empty(0, "<u8")


def _read_fields(folder: Path) -> dict[str, Any]:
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
    fields = _read_fields(folder)
    deciding = json.dumps([fields.get(key) for key in ("base", "labels", "defence", "noise")])
    return digest(deciding.encode(), [folder / WEIGHTS, folder / CODES])


def digest(head: bytes, files: Iterable[Path]) -> str:
    """Of `head` and those of the files that exist. A file is read again only once it has changed."""
    stats = ((file, file.stat()) for file in files if file.exists())
    parts = (
        _file_digest(file, (stat.st_ino, stat.st_size, stat.st_ctime_ns, stat.st_mtime_ns)) for file, stat in stats
    )
    return hashlib.sha256(head + b"".join(parts)).hexdigest()[:16]


@lru_cache(maxsize=256)
def _file_digest(file: Path, version: object) -> bytes:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").digest()
