"""Measure the first rows of each stored SST-2 cell again, and say how far they agree. It resumes after a kill."""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from doc_tables import table
from more_itertools import map_reduce

from hwdemo.comparison import Options
from hwdemo.core import TASKS
from hwdemo.data.loading import load_splits
from hwdemo.experiments.evaluation import Evaluation
from hwdemo.experiments.reports.measured import Cell, Measured, difference
from hwdemo.experiments.results import Setup
from hwdemo.models import MODELS
from hwdemo.text.thesaurus import WORDNET

ROWS = 20
TASK = TASKS["sst2"]


def _options(setup: Setup) -> dict[str, object]:
    return {name: setup.options[name] for name in ("edits", "probe", "settings", "synonyms") if name in setup.options}


def measure(cells: list[Cell], data: Path | None, synonyms: Path | None, out: Path) -> None:
    """One evaluation for all the attackers of an attack, since they share draws."""
    rows = load_splits(TASK, data, "test")["test"]
    for group in map_reduce((c.setup for c in cells), lambda s: (s.model, s.attack, repr(_options(s)))).values():
        given, attackers = _options(setup := group[0]), [setup.attacker for setup in group]
        options = Options(**given | {"synonyms": None if given.get("synonyms", WORDNET) == WORDNET else synonyms})
        Evaluation(TASK, rows, [setup.attack], attackers, options, out, ROWS).run([setup.model])


def report(cells: list[Cell], out: Path) -> None:
    def row(model: str, own: list[tuple[Cell, Cell]]) -> list[str]:
        pairs = [(old.outcomes[row], outcome) for old, new in own for row, outcome in new.outcomes.items()]
        same = sum((a.fresh_draws, a.queries) == (b.fresh_draws, b.queries) for a, b in pairs)
        verdicts = sum((a.fresh_draws > 0.5) == (b.fresh_draws > 0.5) for a, b in pairs)
        change = sum(b.fresh_draws - a.fresh_draws for a, b in pairs) / len(pairs)
        return [MODELS[model].title, *map(str, (len(own), len(pairs), same, verdicts)), f"{100 * change:+.1f}"]

    again = {cell.setup.folder(out): cell for cell in Measured(out).cells}
    both = [(cell, again[cell.setup.folder(out)]) for cell in cells if cell.setup.folder(out) in again]
    head = ["model", "cells", "rows", "same score and queries", "same majority", "change in accuracy"]
    print(table(head, (row(*item) for item in map_reduce(both, lambda pair: pair[0].setup.model).items())))
    print(f"{len(both)} of {len(cells)} cells were measured again.")
    for old, new in both:
        if (change := difference(new.scores(), old.scores())).interval and not change.interval[
            0
        ] <= 0 <= change.interval[1]:
            print(f"The interval of the change excludes zero: {old.setup.folder(Path())}, {change.format(sign='+')}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="SST-2's test rows; default: the hub's")
    parser.add_argument(
        "--synonyms", type=Path, help="the counter-fitted synonyms; without them their cells are left out"
    )
    parser.add_argument("--out", type=Path, default=Path("runs/recheck"), help="gets the new rows")
    args = parser.parse_args()
    stored = [cell for cell in Measured().cells if cell.setup.task == TASK.name]
    usable = [cell for cell in stored if args.synonyms or cell.setup.options.get("synonyms", WORDNET) == WORDNET]
    measure(usable, args.data, args.synonyms, args.out)
    report(stored, args.out)
