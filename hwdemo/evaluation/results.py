"""Stored results: a folder for each set-up, with a line for each row. Only a row's record holds text."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from hwdemo.core import Edit, InputError
from hwdemo.core.files import replacing
from hwdemo.evaluation.migration import migrate_row, migrate_setup

FORMAT_VERSION = 1
SETUP = "setup.json"
UNFINISHED = "unfinished"  # a marker file, present while a set-up's rows are being measured
CLEAN = "none"  # in the place of an attack

# Why an attack did not put the model to the test. The row is then scored on the text that the attack had reached.
Undecided = Literal["language", "no_target", "no_edit", "budget", "length", "cancelled"]


@dataclass(frozen=True)
class Setup:
    """Everything that decides a row's result."""

    task: str
    model: str
    checkpoint: str  # a fingerprint, as are `data` and `source`
    data: str
    precision: str
    draws: int
    attack: str = CLEAN
    attacker: str = "standard"
    source: str | None = None  # the checkpoint that the attacker searches on
    options: dict[str, Any] = field(default_factory=dict)  # the request's options, more fingerprints, and `code`

    def flat(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "options"} | self.options

    def folder(self, root: Path) -> Path:
        """The folder that already holds this set-up, whatever its name, or else a new one."""
        parent, name = root / self.task / self.model, f"{self.attack}-{self.attacker}"
        stored = (file.parent for file in sorted(parent.glob(f"{name}-*/{SETUP}")) if read_setup(file) == self)
        digest = hashlib.sha256(json.dumps(self.flat(), sort_keys=True).encode()).hexdigest()[:12]
        return next(stored, parent / f"{name}-{digest}")


@dataclass(frozen=True)
class RowResult:
    row: int  # from 0, among the data's rows
    fresh_draws: float  # the row's score under each rule, from 0 to 1
    openattack: float
    first_flip: float
    cut: bool = False
    queries: int = 0
    source_queries: int = 0
    modification_rate: float = 0.0
    levenshtein: int = 0
    met_an_edit: bool = True  # whether the attack got as far as trying one
    undecided: Undecided | None = None
    meaning_kept: bool | None = None  # None if it was not checked
    flat_scores: bool = False  # whether the scores told the attack nothing but the decision
    record: str | None = None  # the comparison that was scored, as JSON
    edits: tuple[tuple[int, int, str], ...] = ()  # in an audit: each changed word's start, end and replacement
    found_by: str | None = None  # in an audit: the attack that made those edits

    @property
    def attacked(self) -> bool:
        return self.queries + self.source_queries > 0

    def edits_of(self, text: str) -> list[Edit]:
        return [Edit(start, end, text[start:end], after) for start, end, after in self.edits]

    @property
    def succeeded(self) -> bool:
        """Whether the attack succeeded by OpenAttack's rule, as in the paper's Tables 2 and 3."""
        return self.attacked and not self.openattack


RowResults = dict[int, RowResult]

_SETUP, _ROW = TypeAdapter(Setup), TypeAdapter(RowResult)


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = "Put that right, and the same evaluation resumes."
        raise InputError(f"Cannot write to {folder}: {error.strerror}. {advice}") from error


def begin(folder: Path, setup: Setup, process: int = 0) -> None:
    """Create a set-up's folder and mark it unfinished. Call it before appending rows."""
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / UNFINISHED).touch()
        if not (folder / SETUP).exists():
            with replacing(folder / SETUP, f".{process}") as partial:
                partial.write_text(json.dumps({"format_version": FORMAT_VERSION, **setup.flat()}, indent=2) + "\n")


def append(folder: Path, results: Iterable[RowResult], process: int = 0) -> None:
    """Store rows. Each process has its own file, so a shared disk needs no lock."""
    with _writing(folder), (folder / f"rows-{process}.jsonl").open("a+b") as file:
        file.seek(max(0, file.tell() - 1))
        lines = [b"\n"] if file.read(1) not in (b"", b"\n") else []  # a killed run left a partial line
        file.seek(0, os.SEEK_END)
        file.write(b"".join(lines + [_to_line(result) for result in results]))


def finish(folder: Path) -> None:
    with suppress(OSError):  # a finished folder may be read-only
        (folder / UNFINISHED).unlink()


def _to_line(result: RowResult) -> bytes:
    optional = ("record", "edits", "found_by")
    return json.dumps({name: v for name, v in vars(result).items() if v or name not in optional}).encode() + b"\n"


def read_rows(folder: Path) -> RowResults:
    """Read a set-up's rows. A partial line from a killed run is skipped, so its row is measured again."""
    if not (folder / SETUP).exists():
        return {}
    setup, results = read_setup(folder / SETUP), RowResults()
    budget = setup.options.get("budget")
    for file in sorted(folder.glob("rows-*.jsonl")):
        for line in file.read_bytes().splitlines():
            try:
                fields = json.loads(line)
                result = _ROW.validate_python(fields if setup.attack == CLEAN else migrate_row(fields, budget))
            except (ValueError, KeyError, TypeError, AttributeError):
                continue
            if result.row not in results or (result.record and not results[result.row].record):
                results[result.row] = result
    return results


def read_setup(file: Path) -> Setup:
    try:
        fields = json.loads(file.read_bytes())
        if (version := fields.pop("format_version")) != FORMAT_VERSION:
            raise ValueError(f"it has format version {version}, and this release reads {FORMAT_VERSION}.")
        setup = _SETUP.validate_python(fields)
        fields = migrate_setup(setup.flat() | fields, setup.attack != CLEAN)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"Cannot read {file}: {error}") from error
    return replace(setup, options={name: value for name, value in fields.items() if name not in vars(setup)})


def read_all(root: Path) -> list[tuple[Setup, RowResults]]:
    return [(read_setup(file), read_rows(file.parent)) for file in sorted(root.glob(f"*/*/*/{SETUP}"))]
