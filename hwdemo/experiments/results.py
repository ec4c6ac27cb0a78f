"""Stored results: a folder for each set-up, with a line for each row. They hold no text of a data set."""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from hwdemo.errors import InputError
from hwdemo.settings import Settings

FORMAT_VERSION = 1
SETUP = "setup.json"


@dataclass(frozen=True)
class Setup:
    """Everything that decides a row's outcome."""

    task: str
    model: str
    checkpoint: str  # fingerprints, as are data, synonyms and source
    data: str
    precision: str
    seed: int
    draws: int
    settings: Settings = field(default_factory=dict)
    attack: str = "none"
    attacker: str = "standard"
    attacker_draws: int | None = None
    probe: str = "unk"
    synonyms: str = "wordnet"
    budget: int | None = None
    source: str | None = None  # the checkpoint that `transfer` attacks

    def folder(self, root: Path) -> Path:
        digest = hashlib.sha256(json.dumps(asdict(self), sort_keys=True).encode()).hexdigest()[:12]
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

    @property
    def attacked(self) -> bool:
        return self.queries + self.source_queries > 0

    @property
    def succeeded(self) -> bool:
        """By OpenAttack's rule, as in the paper's Tables 2 and 3."""
        return self.attacked and not self.openattack


Outcomes = dict[int, Outcome]


def append(root: Path, setup: Setup, outcomes: Iterable[Outcome], process: int = 0) -> None:
    """Each process has its own file, so a shared disk needs no lock."""
    folder = setup.folder(root)
    if not (folder / SETUP).exists():
        folder.mkdir(parents=True, exist_ok=True)
        partial = folder / f"setup-{process}.partial"
        partial.write_text(json.dumps({"format_version": FORMAT_VERSION, **asdict(setup)}, indent=2) + "\n")
        partial.replace(folder / SETUP)
    with (folder / f"rows-{process}.jsonl").open("a+b") as file:
        file.seek(max(0, file.tell() - 1))
        torn = file.read(1) not in (b"", b"\n")
        file.seek(0, os.SEEK_END)
        file.write(b"\n" * torn + "".join(json.dumps(asdict(outcome)) + "\n" for outcome in outcomes).encode())


def read_outcomes(folder: Path) -> Outcomes:
    """A line that a kill cut short is left out, so its row is measured again."""
    outcomes: Outcomes = {}
    for file in sorted(folder.glob("rows-*.jsonl")):
        for line in file.read_bytes().splitlines():
            try:
                outcome = Outcome(**json.loads(line))
            except ValueError:
                continue
            outcomes.setdefault(outcome.row, outcome)
    return outcomes


def read_all(root: Path) -> list[tuple[Setup, Outcomes]]:
    found = []
    for file in sorted(root.glob(f"*/*/*/{SETUP}")):
        fields = json.loads(file.read_bytes())
        if (version := fields.pop("format_version")) != FORMAT_VERSION:
            raise InputError(f"{file} has format version {version}, and this release reads {FORMAT_VERSION}.")
        found.append((Setup(**fields), read_outcomes(file.parent)))
    return found
