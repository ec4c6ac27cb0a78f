"""What an audit found for one model."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from hwdemo.evaluation.results import RowResult, RowResults

DEEP, INFORMED, TRANSFER, DECISIONS = "deep", "informed", "transfer", "decisions"
AUDIT = "audit"  # in the place of an attack, for the stored scores of the final texts
LOST = 1 / 3  # a row with no larger share of right answers is attacked no further; 10 of 32 is the verdict `fooled`


def is_lost(result: RowResult) -> bool:
    return result.fresh_draws <= LOST


@dataclass(frozen=True)
class Audited:
    model: str
    random: bool
    trained_on: int  # rows
    clean: RowResults
    steps: dict[str, RowResults]  # by attack, in order; each met the rows that were not lost before it
    final: RowResults  # each row's most harmful text, scored on new draws

    def is_tested(self, rows: Collection[int]) -> bool:
        """False if some of these rows could not be tested and no other met an edit, so that a figure says nothing."""
        others = [row for row in rows if row not in self.untested]
        return len(others) == len(rows) or any(result.met_an_edit for row in others for result in self._searches(row))

    @cached_property
    def standing(self) -> list[int]:
        """The rows that no attack took."""
        lost = {row for found in self.steps.values() for row, result in found.items() if is_lost(result)}
        return [row for row in self.final if row not in lost]

    @cached_property
    def untested(self) -> dict[int, str]:
        """The cause, for each row that stands because the attacks could not work on it."""
        causes: dict[int, str] = {}
        for row in self.standing:
            searches = self._searches(row)
            met = any(result.met_an_edit for result in searches)
            for cause in filter(None, (result.undecided for result in searches)):
                if cause in ("language", "length") or not met:
                    causes[row] = cause
        return causes

    @property
    def out_of_budget(self) -> int:
        """How many rows stand although a search would have gone on."""
        return sum(any(result.undecided == "budget" for result in self._searches(row)) for row in self.standing)

    @property
    def taken(self) -> Counter[str]:
        """By attack, the rows that it took after those before it had failed."""
        return Counter(
            {attack: sum(is_lost(r) and bool(r.edits) for r in found.values()) for attack, found in self.steps.items()}
        )

    def after(self, attack: str) -> list[float]:
        """Each row's score after this attack and those before it, on the draws that chose its text."""
        steps = list(self.steps.values())[: list(self.steps).index(attack) + 1]
        return [min(found[row].fresh_draws for found in steps if row in found) for row in self.final]

    def _searches(self, row: int) -> list[RowResult]:
        return [found[row] for attack, found in self.steps.items() if row in found and not attack.startswith(TRANSFER)]
