"""Labelled rows of a task, from the hub or from the user's files."""

import hashlib
import json
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hwdemo.catalog import TASK_NAME
from hwdemo.draws import join
from hwdemo.errors import InputError
from hwdemo.experiments.tables import FORMATS, Columns, MissingColumns, Row, is_blank, read_table, table_format
from hwdemo.limits import check_unicode
from hwdemo.tasks import Task

FILE_NAMES = {"train": ("train",), "validation": ("validation", "dev"), "test": ("test",)}
MOST_CLASSES = 100


@dataclass(frozen=True)
class Names:
    """A file's column names, where they are not the usual ones."""

    text: str | None = None
    label: str | None = None
    premise: str | None = None

    def columns(self, pair: bool) -> Columns:
        usual = [("sentence", "text"), ("label",)]
        if pair:
            usual = [("hypothesis", "sentence2", "text"), ("label", "gold_label"), ("premise", "sentence1")]
        named = (self.text, self.label, self.premise)
        return [(name.strip().casefold(),) if name else names for name, names in zip(named, usual, strict=False)]


USUAL_NAMES = Names()


@dataclass(frozen=True)
class Split:
    texts: list[str]  # each joined to its premise, if it has one
    labels: list[int]
    source: str  # a hub data set or a file's name

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps([self.texts, self.labels]).encode()).hexdigest()[:16]

    def sample(self, limit: int | None, seed: int = 0) -> list[int]:
        """Row numbers. A larger sample begins with the smaller one."""
        return np.random.default_rng(seed).permutation(len(self.texts))[:limit].tolist()

    def numbered(
        self, rows: Iterable[int] | None = None, cut: Callable[[str], str] = str
    ) -> dict[int, tuple[str, int]]:
        return {row: (cut(self.texts[row]), self.labels[row]) for row in rows or range(len(self.texts))}


def load_splits(
    task: Task, data: Path | None, required: str, optional: Sequence[str] = (), names: Names = USUAL_NAMES
) -> dict[str, Split]:
    """The named splits. A single file is the required split; a folder has a file for each."""
    if data is None:
        return {name: _from_hub(task, name) for name in (required, *optional)}
    files = {required: _required_file(data, required)} | {name: _find(data, name) for name in optional if data.is_dir()}
    columns = names.columns(task.pair)
    return {name: to_split(task, read_table(file, columns), file.name) for name, file in files.items() if file}


def discover_task(name: str, data: Path | None, names: Names, labels: Sequence[str] | None = None) -> Task:
    """A user's own task. Its classes are `labels`, or else those in its training file."""
    if not TASK_NAME.fullmatch(name):
        raise InputError(f"A task's name has up to 40 letters, digits, _ and -, so {name!r:.60} will not do.")
    if data is None:
        raise InputError(f"Unknown task {name!r}. To train a task of your own, name its file with --data.")
    file = _required_file(data, "train")
    try:
        rows, pair = read_table(file, names.columns(pair=True)), True
    except MissingColumns:
        if names.premise:
            raise
        rows, pair = read_table(file, names.columns(pair=False)), False
    found = Counter(_spell(cells[1]) for _, cells in rows if not is_blank(cells[1]))
    classes = tuple(dict.fromkeys(map(_spell, labels))) if labels else tuple(sorted(found))
    if not labels and (twin := next((label for label in classes if f"{label}." in classes), None)):
        raise InputError(f"{file.name} has the labels {twin!r} and '{twin}.'. If both are meant, list all in --labels.")
    if not 2 <= len(classes) <= MOST_CLASSES:
        raise InputError(f"A task needs from 2 to {MOST_CLASSES} classes, and this one has {len(classes):,}.")
    print(f"Labels in {file.name}:", ", ".join(f"{label} ({n:,})" for label, n in found.items()), file=sys.stderr)
    return Task(name, name, classes, pair)


def _required_file(data: Path, split: str) -> Path:
    if not data.exists():
        raise InputError(f"There is no file or folder {data}.")
    if not (file := _find(data, split) if data.is_dir() else data):
        raise InputError(f"{data} has no file named {split} with one of the endings {', '.join(FORMATS)}.")
    return file


def _find(folder: Path, split: str) -> Path | None:
    files = [
        file
        for file in sorted(folder.iterdir())
        if file.name.lower().split(".")[0] in FILE_NAMES[split] and table_format(file) in FORMATS
    ]
    if len(files) > 1:
        raise InputError(f"{folder} has several {split} files ({', '.join(f.name for f in files)}); keep one of them.")
    return files[0] if files else None


def _from_hub(task: Task, split: str) -> Split:
    import datasets  # slow to import, and local files do without it

    if not task.hub_data:
        raise InputError(f"The task {task.name} is not on the hub. Name its files with --data.")
    name, part = task.hub_data[split]
    try:
        table = datasets.load_dataset(name, split=part)
    except Exception as error:  # the hub's client, its HTTP library and datasets share no base class
        raise InputError(f"Could not fetch the data set {name} from the hub. Name local files with --data.") from error
    columns = [next(name for name in names if name in table.column_names) for names in USUAL_NAMES.columns(task.pair)]
    rows = [(number, [row[column] for column in columns]) for number, row in enumerate(table, 1) if row["label"] != -1]
    if len(rows) < len(table):
        print(f"Left out {len(table) - len(rows):,} {split} rows of {name} that have no agreed label.", file=sys.stderr)
    return to_split(task, rows, name)


def to_split(task: Task, rows: Iterable[Row], source: str) -> Split:
    texts, labels = [], []
    for number, (text, label, *premise) in rows:
        try:
            texts.append(join(_text(premise[0], "premise") if premise else None, _text(text, "text")))
            labels.append(_label_number(task, label))
        except InputError as error:
            raise InputError(f"{source}, row {number}: {error}") from error
    if not texts:
        raise InputError(f"{source} has no rows.")
    return Split(texts, labels, source)


def _text(cell: Any, kind: str) -> str:
    if is_blank(cell):
        raise InputError(f"The {kind} is empty.")
    if isinstance(cell, list | dict | bytes):
        raise InputError(f"The {kind} is a {type(cell).__name__}, not text.")
    return check_unicode(str(cell).strip())


def _spell(label: Any) -> str:
    """Spreadsheets write 1 as 1.0."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", " ".join(unicodedata.normalize("NFKC", str(label)).lower().split()))


def _label_number(task: Task, label: Any) -> int:
    """By name, or by place if no name is itself a number."""
    numbered = not any(name.lstrip("-").isdigit() for name in task.labels)
    spellings = [(name, str(number)) if numbered else (name,) for number, name in enumerate(task.labels)]
    for number, names in enumerate(spellings):
        if not is_blank(label) and _spell(label) in names:
            return number
    raise InputError(f"Unknown label {label!r:.60}. Use {', '.join(' or '.join(names) for names in spellings)}.")
