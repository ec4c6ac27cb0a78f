"""Look up stored results. A cell is one model under one attack, and a defender is one line of a table."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from hwdemo.core import InputError, Settings, shipped
from hwdemo.evaluation.results import RowResults, Setup, read_all
from hwdemo.evaluation.summary import Estimate, Result, estimate, summarise
from hwdemo.models import MODELS
from hwdemo.text.thesaurus import WORDNET

SHIPPED = shipped("results")
# A cell that is looked up has these options, which are the paper's, unless others are named.
_DEFAULTS: dict[str, Any] = {
    "attacker": "standard",
    "probe": "unk",
    "budget": None,
    "settings": {},
    "edits": "paper",
    "protect": None,
}

Scores = Mapping[int, float]  # row -> its score under one rule


@dataclass(frozen=True)
class Defender:
    """A line of the paper's tables."""

    title: str
    model: str
    settings: Settings = field(default_factory=dict)


DEFENDERS = [
    Defender(f"{spec.title}, {variant}" if variant else spec.title, spec.name, settings)
    for spec in MODELS.values()
    for variant, settings in {"": {}, **spec.variants}.items()
]


@dataclass(frozen=True)
class Cell:
    setup: Setup
    row_results: RowResults

    @cached_property
    def result(self) -> Result:
        return summarise(self.setup, self.row_results.values())

    @property
    def uses_wordnet(self) -> bool:
        return self.setup.options.get("synonyms", WORDNET) == WORDNET

    def on(self, rows: Collection[int]) -> "Cell":
        if lacking := len(set(rows) - self.row_results.keys()):
            named = f"{self.setup.model} under {self.setup.attack} on {self.setup.task}"
            raise InputError(f"The results of {named} lack {lacking:,} of the rows that a table needs. Measure them.")
        return Cell(self.setup, {row: self.row_results[row] for row in rows})

    def scores(self, rule: str = "fresh_draws") -> Scores:
        return {row: getattr(row_result, rule) for row, row_result in self.row_results.items()}


class StoredResults:
    def __init__(self, root: Path = SHIPPED) -> None:
        self.root = root
        self.cells = [Cell(setup, row_results) for setup, row_results in read_all(root) if row_results]
        self._lineups: dict[tuple[object, ...], dict[str, Cell]] = {}

    @cached_property
    def audits(self) -> "StoredResults":
        """An audit's steps are kept apart, since most of them meet only the rows that earlier ones left."""
        return StoredResults(self.root / "audit")

    def find(
        self, task: str, model: str, attack: str, settings: Settings | None = None, wordnet: bool = True, **others: Any
    ) -> Cell | None:
        """The matching cell with the most rows; cells are never pooled. Options not named take their defaults."""
        wanted = _DEFAULTS | {"task": task, "model": model, "attack": attack, "settings": settings or {}} | others
        fitting = (cell for cell in self.cells if wanted.items() <= (_DEFAULTS | cell.setup.flat()).items())
        fitting = (cell for cell in fitting if cell.uses_wordnet == wordnet)
        return max(fitting, key=lambda cell: len(cell.row_results), default=None)

    def lineup(self, task: str, attack: str, wordnet: bool = True) -> dict[str, Cell]:
        """By title, the cell of every defender that was measured, on the rows that they all have."""
        if (key := (task, attack, wordnet)) not in self._lineups:
            found = {d.title: self.find(task, d.model, attack, d.settings, wordnet) for d in DEFENDERS}
            cells = {title: cell for title, cell in found.items() if cell}
            rows = set.intersection(*(set(cell.row_results) for cell in cells.values())) if cells else set()
            self._lineups[key] = {title: cell.on(rows) for title, cell in cells.items()}
        return self._lineups[key]

    def published(
        self, task: str, model: str, attack: str, settings: Settings | None = None, **others: Any
    ) -> Cell | None:
        """`find`, restricted to the rows of `lineup`. Tables, charts and claims use this, so their figures agree."""
        cell = self.find(task, model, attack, settings, **others)
        first = next(iter(self.lineup(task, attack).values()), None)
        return cell.on(cell.row_results.keys() & first.row_results.keys()) if cell and first else cell

    def result(self, task: str, defender: Defender, attack: str) -> Result | None:
        """A defender's result, on the same rows as every other defender's."""
        cell = self.lineup(task, attack).get(defender.title)
        return cell.result if cell else None

    def accuracy(self, task: str, defender: Defender, attack: str, rule: str = "fresh_draws") -> Estimate | None:
        result = self.result(task, defender, attack)
        return result.accuracy(rule) if result else None


def difference(first: Scores, second: Scores) -> Estimate:
    """`first` minus `second`, in percentage points, paired over the rows that both have."""
    return estimate([100 * (first[row] - second[row]) for row in first.keys() & second.keys()])
