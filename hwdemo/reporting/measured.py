"""Look up stored results."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from hwdemo import catalog
from hwdemo.experiments.results import Outcomes, Setup, read_all
from hwdemo.experiments.summary import Estimate, Result, estimate, summarise
from hwdemo.language.thesaurus import WORDNET
from hwdemo.settings import Settings
from hwdemo.tasks import MODELS

SHIPPED = catalog.shipped("results")

Scores = Mapping[int, float]  # row -> its score under one rule


@dataclass(frozen=True)
class Defender:
    """A line of the paper's tables."""

    title: str
    model: str
    settings: Settings = field(default_factory=dict)


DEFENDERS = [
    defender
    for model, title in MODELS.items()
    for defender in [Defender(title, model), *[Defender(f"{title}, on", model, {"cut": True})] * (model == "hiddencut")]
]


@dataclass(frozen=True)
class Cell:
    setup: Setup
    outcomes: Outcomes

    @cached_property
    def result(self) -> Result:
        return summarise(self.setup, self.outcomes.values())

    def on(self, rows: Collection[int]) -> "Cell":
        return Cell(self.setup, {row: self.outcomes[row] for row in rows})

    def scores(self, rule: str = "fresh_draws") -> Scores:
        return {row: getattr(outcome, rule) for row, outcome in self.outcomes.items()}


class Measured:
    def __init__(self, root: Path = SHIPPED) -> None:
        self.cells = [Cell(setup, outcomes) for setup, outcomes in read_all(root) if outcomes]

    def find(
        self,
        task: str,
        model: str,
        attack: str,
        settings: Settings | None = None,
        attacker: str = "standard",
        probe: str = "unk",
        wordnet: bool = True,
    ) -> Cell | None:
        """Where several set-ups fit, such as two precisions, the one with most rows. They are never pooled."""
        wanted = (task, model, attack, settings or {}, attacker, probe, wordnet, None)
        fitting = (
            cell
            for cell in self.cells
            if (s := cell.setup)
            and (s.task, s.model, s.attack, s.settings, s.attacker, s.probe, s.synonyms == WORDNET, s.budget) == wanted
        )
        return max(fitting, key=lambda cell: len(cell.outcomes), default=None)

    def result(self, task: str, defender: Defender, attack: str) -> Result | None:
        cell = self.find(task, defender.model, attack, defender.settings)
        return cell.result if cell else None

    def accuracy(self, task: str, defender: Defender, attack: str, rule: str = "fresh_draws") -> Estimate | None:
        result = self.result(task, defender, attack)
        return result.accuracy(rule) if result else None


def difference(first: Scores, second: Scores) -> Estimate:
    """First less second, in points, paired over the rows that both have."""
    return estimate([100 * (first[row] - second[row]) for row in first.keys() & second.keys()])
