"""The stored audit of our own models on SST-2."""

from collections import Counter
from dataclasses import dataclass

from hwdemo.attacks.searching import QUERIES
from hwdemo.evaluation.audited import AUDIT, DEEP, is_lost
from hwdemo.evaluation.results import CLEAN
from hwdemo.findings.stored import Cell, StoredResults, difference
from hwdemo.models import DEFENDED, HARDENED, MODELS, PLAIN

AUDITED = (PLAIN.name, DEFENDED.name, "noise", HARDENED.name)
HEAD = ["model", "no attack", "under the audit", "ahead of ORIG by", "rows lost to Deep, and to the other attacks"]


@dataclass(frozen=True)
class Line:
    clean: Cell  # on the audit's rows
    robust: Cell

    @property
    def lost(self) -> tuple[int, int]:
        """The rows that an edited text takes: one of Deep's, and one of another attack's."""
        deep = Counter(r.found_by == DEEP for r in self.robust.row_results.values() if r.edits and is_lost(r))
        return deep[True], deep[False]


def lines(stored: StoredResults) -> dict[str, Line]:
    """By model."""
    found = {}
    for model in AUDITED:
        clean = stored.audits.find("sst2", model, CLEAN)
        if clean and (robust := stored.audits.find("sst2", model, AUDIT, budget=QUERIES, edits="meaning")):
            found[model] = Line(clean.on(robust.row_results), robust)
    return found


def table(stored: StoredResults) -> list[list[str]]:
    """The text under HEAD."""
    found = lines(stored)
    return [
        [
            MODELS[model].title,
            f"{line.clean.result.fresh_draws:.1f}",
            line.robust.result.accuracy().format(),
            ""
            if model == PLAIN.name
            else difference(line.robust.scores(), found[PLAIN.name].robust.scores()).format(sign="+"),
            "{} and {}".format(*line.lost),
        ]
        for model, line in found.items()
    ]


def method(stored: StoredResults) -> str:
    return (
        f"Accuracy in percent on {lines(stored)[PLAIN.name].robust.result.n} test rows of SST-2, with 95% intervals. "
        f"Each row counts by the most harmful text that our strongest attacks find in {QUERIES:,} queries each, with "
        "edits that keep the meaning. The figures are upper bounds."
    )
