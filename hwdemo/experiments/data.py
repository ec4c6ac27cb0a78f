"""Labelled rows of a task, from the hub or from the user's files."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hwdemo.errors import InputError
from hwdemo.experiments.tables import FORMATS, Row, is_blank, read_table, table_format
from hwdemo.limits import check_unicode
from hwdemo.tasks import Task

TEXT_COLUMNS = ("sentence", "text")
LABEL_COLUMNS = ("label",)
FILE_NAMES = {"train": ("train",), "validation": ("validation", "dev"), "test": ("test",)}


@dataclass(frozen=True)
class Split:
    texts: list[str]
    labels: list[int]
    source: str  # a hub data set or a file's name

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps([self.texts, self.labels]).encode()).hexdigest()[:16]


def load_splits(task: Task, data: Path | None, required: str, optional: Sequence[str] = ()) -> dict[str, Split]:
    """The named splits. A single file is the required split; a folder has a file for each."""
    if data is None:
        return {name: _from_hub(task, name) for name in (required, *optional)}
    if not data.exists():
        raise InputError(f"There is no file or folder {data}.")
    files = {name: _find(data, name) for name in (required, *optional)} if data.is_dir() else {required: data}
    if files[required] is None:
        raise InputError(f"{data} has no file named {required} with one of the endings {', '.join(FORMATS)}.")
    return {
        name: _to_split(task, read_table(file, (TEXT_COLUMNS, LABEL_COLUMNS)), file.name)
        for name, file in files.items()
        if file
    }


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

    name = task.hub_data[split]
    try:
        table = datasets.load_dataset(name, split=split)
    except Exception as error:  # the hub's client, its HTTP library and datasets share no base class
        raise InputError(f"Could not fetch the data set {name} from the hub. Name local files with --data.") from error
    column = next(column for column in TEXT_COLUMNS if column in table.column_names)
    return _to_split(task, enumerate(([row[column], row["label"]] for row in table), 1), name)


def _to_split(task: Task, rows: Iterable[Row], source: str) -> Split:
    texts, labels = [], []
    for number, (text, label) in rows:
        try:
            if is_blank(text):
                raise InputError("The text is empty.")
            texts.append(check_unicode(str(text).strip()))
            labels.append(_label_number(task, label))
        except InputError as error:
            raise InputError(f"{source}, row {number}: {error}") from error
    if not texts:
        raise InputError(f"{source} has no rows.")
    return Split(texts, labels, source)


def _label_number(task: Task, label: Any) -> int:
    spelled = str(label).strip().casefold()
    for number, name in enumerate(task.labels):
        if spelled in (name, str(number), f"{number}.0"):
            return number
    choices = ", ".join(f"{name} or {number}" for number, name in enumerate(task.labels))
    raise InputError(f"Unknown label {label!r}. Use {choices}.")
