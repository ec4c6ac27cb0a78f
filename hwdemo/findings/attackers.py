"""REG+AS and the noise control against every attacker, on the same SST-2 rows."""

from dataclasses import dataclass
from typing import Any

from hwdemo.attacks import ATTACKERS
from hwdemo.evaluation.summary import Estimate, accuracy
from hwdemo.findings.stored import Cell, Scores, StoredResults, difference

PAIR = ("reg_as", "noise")
VARIANTS: dict[str, dict[str, Any]] = {"[MASK] probe": {"probe": "mask"}, "counter-fitted synonyms": {"wordnet": False}}


@dataclass(frozen=True)
class Line:
    name: str
    scores: tuple[Scores, ...]  # for each of PAIR
    cells: tuple[Cell, ...]
    orig: Cell | None = None

    @property
    def accuracies(self) -> list[Estimate]:
        return [accuracy(list(scores.values())) for scores in self.scores]

    @property
    def difference(self) -> Estimate:
        return difference(*self.scores)


def lines(stored: StoredResults, attack: str, rule: str = "fresh_draws") -> dict[str, Line]:
    """A table line for each measured attacker, and for each variant of `standard`."""
    options = {attacker: {"attacker": attacker} for attacker in ATTACKERS} | VARIANTS
    found = {
        name: [cell for model in PAIR if (cell := stored.find("sst2", model, attack, **option))]
        for name, option in options.items()
    }
    found = {name: cells for name, cells in found.items() if len(cells) == len(PAIR)}
    if not found.keys() & ATTACKERS.keys():
        return {}
    rows = set.intersection(*(set(cell.row_results) for cells in found.values() for cell in cells))

    def line(name: str) -> Line:
        cells, orig = (
            tuple(cell.on(rows) for cell in found[name]),
            stored.find("sst2", "orig", attack, **options[name]),
        )
        complete = orig.on(rows) if orig and orig.row_results.keys() >= rows else None
        return Line(name, tuple(cell.scores(rule) for cell in cells), cells, complete)

    return {name: line(name) for name in found}
