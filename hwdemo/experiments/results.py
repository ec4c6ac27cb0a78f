"""Stored results: a folder for each set-up, with a line for each row. Only a row's record holds text."""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from hwdemo.core import InputError
from hwdemo.core.record import Undecided

FORMAT_VERSION = 1
SETUP = "setup.json"
CLEAN = "none"  # in the place of an attack
# A set-up that does not name one of these had this value, which therefore stays out of its folder's name.
IMPLIED: dict[str, Any] = {
    "edits": "paper",
    "base": "31388887f4a6a45d",
    "wordnet": "14d9894dc142499a",
    "most_pieces": 128,
    "embedder": "0147dd92681809c0",
    "similarity_threshold": 0.5,
}


@dataclass(frozen=True)
class Setup:
    """Everything that decides a row's outcome."""

    task: str
    model: str
    checkpoint: str  # fingerprints, as are data and source
    data: str
    precision: str
    draws: int
    attack: str = CLEAN
    attacker: str = "standard"
    source: str | None = None  # the checkpoint that the attacker searches on
    options: dict[str, Any] = field(default_factory=dict)  # the request's, and those that IMPLIED names

    def flat(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "options"} | self.options

    def folder(self, root: Path) -> Path:
        named = {name: value for name, value in self.flat().items() if (name, value) not in IMPLIED.items()}
        digest = hashlib.sha256(json.dumps(named, sort_keys=True).encode()).hexdigest()[:12]
        return root / self.task / self.model / f"{self.attack}-{self.attacker}-{digest}"


@dataclass(frozen=True)
class Outcome:
    row: int  # from 0, among the data's rows
    fresh_draws: float  # the row's score under each rule, from 0 to 1
    openattack: float
    first_flip: float
    cut: bool = False
    queries: int = 0
    source_queries: int = 0
    modification_rate: float = 0.0
    levenshtein: int = 0
    undecided: Undecided | None = None
    meaning_kept: bool | None = None  # None if it was not checked
    record: str | None = None  # the comparison that was scored, as JSON

    @property
    def attacked(self) -> bool:
        return self.queries + self.source_queries > 0

    @property
    def succeeded(self) -> bool:
        """By OpenAttack's rule, as in the paper's Tables 2 and 3."""
        return self.attacked and not self.openattack


Outcomes = dict[int, Outcome]

_SETUP, _OUTCOME = TypeAdapter(Setup), TypeAdapter(Outcome)


def append(root: Path, setup: Setup, outcomes: Iterable[Outcome], process: int = 0) -> None:
    """Each process has its own file, so a shared disk needs no lock."""
    folder = setup.folder(root)
    if not (folder / SETUP).exists():
        folder.mkdir(parents=True, exist_ok=True)
        partial = folder / f"setup-{process}.partial"
        partial.write_text(json.dumps({"format_version": FORMAT_VERSION, **setup.flat()}, indent=2) + "\n")
        partial.replace(folder / SETUP)
    with (folder / f"rows-{process}.jsonl").open("a+b") as file:
        file.seek(max(0, file.tell() - 1))
        lines = [b"\n"] if file.read(1) not in (b"", b"\n") else []  # a kill cut the last line short
        file.seek(0, os.SEEK_END)
        file.write(b"".join(lines + [_to_line(outcome) for outcome in outcomes]))


def _to_line(outcome: Outcome) -> bytes:
    return json.dumps({name: v for name, v in vars(outcome).items() if v or name != "record"}).encode() + b"\n"


def read_outcomes(folder: Path) -> Outcomes:
    """A line that a kill cut short is left out, so its row is measured again."""
    if not (folder / SETUP).exists():
        return {}
    setup, outcomes = read_setup(folder / SETUP), Outcomes()
    for file in sorted(folder.glob("rows-*.jsonl")):
        for line in file.read_bytes().splitlines():
            try:
                outcome = _OUTCOME.validate_json(line)
            except ValueError:
                continue
            if outcome.row not in outcomes or (outcome.record and not outcomes[outcome.row].record):
                outcomes[outcome.row] = outcome if b'"undecided"' in line else _infer_undecided(setup, outcome)
    return outcomes


def _infer_undecided(setup: Setup, outcome: Outcome) -> Outcome:
    """For a row that was stored without that field."""
    if setup.attack == CLEAN or not outcome.first_flip:
        return outcome
    spent = setup.options.get("budget") in (outcome.queries, outcome.source_queries) and outcome.fresh_draws > 1 / 3
    return replace(outcome, undecided="no_target" if not outcome.attacked else "budget" if spent else None)


def read_setup(file: Path) -> Setup:
    try:
        fields = json.loads(file.read_bytes())
        if (version := fields.pop("format_version")) != FORMAT_VERSION:
            raise ValueError(f"it has format version {version}, and this release reads {FORMAT_VERSION}.")
        setup = _SETUP.validate_python(fields)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"Cannot read {file}: {error}") from error
    return replace(setup, options={name: value for name, value in fields.items() if name not in vars(setup)})


def read_all(root: Path) -> list[tuple[Setup, Outcomes]]:
    return [(read_setup(file), read_outcomes(file.parent)) for file in sorted(root.glob(f"*/*/*/{SETUP}"))]
