"""Stored results: a folder for each set-up, with a line for each row. They hold no text of a data set."""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from hwdemo.errors import InputError
from hwdemo.settings import Settings

FORMAT_VERSION = 1
SETUP = "setup.json"
# A set-up that does not name one of its parts had this one. Such a part stays out of its folder's name.
IMPLIED_PARTS = {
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
    parts: dict[str, str | float] = field(default_factory=dict)  # what no option names, such as the base model

    def folder(self, root: Path) -> Path:
        named = asdict(self)
        named |= {name: part for name, part in named.pop("parts").items() if part != IMPLIED_PARTS.get(name)}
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
    if (folder / SETUP).exists():
        read_setup(folder / SETUP)
    for file in sorted(folder.glob("rows-*.jsonl")):
        for line in file.read_bytes().splitlines():
            try:
                outcome = _OUTCOME.validate_json(line)
            except ValueError:
                continue
            outcomes.setdefault(outcome.row, outcome)
    return outcomes


def read_setup(file: Path) -> Setup:
    try:
        fields = json.loads(file.read_bytes())
        if (version := fields.pop("format_version")) != FORMAT_VERSION:
            raise ValueError(f"it has format version {version}, and this release reads {FORMAT_VERSION}.")
        return _SETUP.validate_python(fields)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"Cannot read {file}: {error}") from error


def read_all(root: Path) -> list[tuple[Setup, Outcomes]]:
    return [(read_setup(file), read_outcomes(file.parent)) for file in sorted(root.glob(f"*/*/*/{SETUP}"))]
