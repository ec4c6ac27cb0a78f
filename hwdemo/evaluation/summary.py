"""Rows' results as figures with 95% intervals: the paper's Tables 1 to 3."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

import numpy as np

from hwdemo.core import Settings
from hwdemo.core.draws import wilson
from hwdemo.evaluation.results import CLEAN, RowResult, Setup

RULES = {
    "fresh_draws": "The final text is asked 32 more times",
    "openattack": "A flip counts if it repeats once",
    "first_flip": "Any flip counts",
}
RESAMPLES = 2000

Interval = tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    mean: float
    n: int
    interval: Interval | None  # none for a single value

    def format(self, digits: int = 1, sign: str = "") -> str:
        mean = f"{self.mean:{sign}.{digits}f}"
        if not self.interval:
            return mean
        return f"{mean} ({(' to ' if sign else '–').join(f'{end:{sign}.{digits}f}' for end in self.interval)})"


@dataclass(frozen=True)
class Result:
    """The summary of one model under one attack. Accuracies and the modification rate are percentages."""

    model: str
    attack: str
    attacker: str
    edits: str
    n: int
    fresh_draws: float
    openattack: float
    first_flip: float
    intervals: dict[str, Interval]
    queries: Estimate | None  # over the rows that were attacked
    source_queries: Estimate | None
    successes: dict[str, Estimate]  # over the attacks that succeeded; empty if none did
    meaning_changed: Estimate | None  # the share of those whose final text fails the entailment check
    draws: int
    rows_cut: int
    changed_settings: Settings
    rows_trained_on: int
    rows_undecided: dict[str, int]  # by cause
    rows_with_flat_scores: int
    tested: bool  # if not, its accuracies say nothing about robustness, and no report shows them

    def accuracy(self, rule: str = "fresh_draws") -> Estimate:
        return Estimate(getattr(self, rule), self.n, self.intervals[rule])

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | ({} if self.tested else dict.fromkeys(RULES) | {"intervals": dict.fromkeys(RULES)})


def percent(share: float) -> float:
    return round(100 * share, 1)


def accuracy(shares: Sequence[float]) -> Estimate:
    """The mean score in percent, with a Wilson interval over rows, which is conservative for fractional scores."""
    low, high = wilson(sum(shares), len(shares))
    return Estimate(percent(fmean(shares)), len(shares), (percent(low), percent(high)))


def estimate(values: Sequence[float]) -> Estimate:
    """The mean, with a percentile bootstrap interval."""
    interval = None
    if len(values) > 1:
        means = np.random.default_rng(0).choice(np.sort(values), (RESAMPLES, len(values))).mean(axis=1)
        low, high = np.percentile(means, (2.5, 97.5)).round(2).tolist()
        interval = low, high
    return Estimate(round(fmean(values), 2), len(values), interval)


def count_undecided(rows: Collection[RowResult]) -> dict[str, int]:
    return dict(Counter(row.undecided for row in rows if row.undecided))


def was_tested(rows: Collection[RowResult]) -> bool:
    """False if some rows could not be attacked, for lack of editable words or budget, and no other row was attacked."""
    beyond = [
        row.undecided in ("language", "no_target", "no_edit") or bool(row.undecided and not row.met_an_edit)
        for row in rows
    ]
    return not any(beyond) or any(row.attacked and not is_beyond for row, is_beyond in zip(rows, beyond, strict=True))


def summarise(setup: Setup, rows: Collection[RowResult], trained_on: int = 0) -> Result:
    scores = {rule: accuracy([getattr(row, rule) for row in rows]) for rule in RULES}
    attacked = [row for row in rows if row.attacked]
    queries = [row.queries for row in attacked]
    won = [row for row in attacked if row.succeeded]
    changed = [not row.meaning_kept for row in won if row.meaning_kept is not None]
    costs: dict[str, list[float]] = {
        "modification_rate": [100 * row.modification_rate for row in won],
        "levenshtein": [row.levenshtein for row in won],
        "queries": [row.queries for row in won],
    }
    return Result(
        model=setup.model,
        attack=setup.attack,
        attacker=setup.attacker,
        edits=setup.options["edits"],
        n=len(rows),
        **{rule: score.mean for rule, score in scores.items()},
        intervals={rule: score.interval for rule, score in scores.items() if score.interval},
        queries=estimate(queries) if attacked else None,
        source_queries=estimate([row.source_queries for row in attacked]) if attacked and setup.source else None,
        successes={name: estimate(values) for name, values in costs.items() if values},
        meaning_changed=accuracy(changed) if changed else None,
        draws=setup.draws,
        rows_cut=sum(row.cut for row in rows),
        changed_settings=setup.options.get("settings", {}),
        rows_trained_on=trained_on,
        rows_undecided=count_undecided(rows),
        rows_with_flat_scores=sum(row.flat_scores for row in rows),
        tested=setup.attack == CLEAN or was_tested(rows),
    )
