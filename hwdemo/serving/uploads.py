"""Files that visitors choose. The browser sends their content with the request, so none is ever written here."""

import base64
import json
from dataclasses import dataclass
from pathlib import Path

from hwdemo.draws import split_premise
from hwdemo.errors import InputError
from hwdemo.experiments.data import Names, to_split
from hwdemo.experiments.tables import read_table
from hwdemo.limits import MOST_UPLOAD_BYTES, MOST_UPLOAD_ROWS, check_unicode
from hwdemo.tasks import Task


@dataclass(frozen=True)
class Example:
    number: int  # its row in the file
    premise: str | None
    text: str
    label: str


def receive(payload: str) -> tuple[str, bytes]:
    """The name and content from page.js's `read`, which leaves out the content of a file past the limit."""
    try:
        file = json.loads(payload)
        name, content = check_unicode(file["name"])[-100:], base64.b64decode(file["content"])
        size = max(len(content), file["size"])
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise InputError("Choose a file first.") from error
    if size > MOST_UPLOAD_BYTES:
        raise InputError(f"{name} is too large: the limit is {MOST_UPLOAD_BYTES:,} bytes.")
    return name, content


def read_examples(payload: str, task: Task, names: Names) -> list[Example]:
    name, content = receive(payload)
    rows = read_table(Path(name), names.columns(task.pair), content)
    if len(rows) > MOST_UPLOAD_ROWS:
        raise InputError(f"{name} has {len(rows):,} rows, and the page takes {MOST_UPLOAD_ROWS}. Use hwdemo evaluate.")
    table = to_split(task, rows, name)
    return [
        Example(number, *split_premise(text), task.labels[label])
        for (number, _), text, label in zip(rows, table.texts, table.labels, strict=True)
    ]
