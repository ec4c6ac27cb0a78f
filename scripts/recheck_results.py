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
from hwdemo.data.splits import Split
from hwdemo.experiments.evaluation import Evaluation
from hwdemo.experiments.job import Job
from hwdemo.experiments.reports.measured import Cell, Measured, difference
from hwdemo.experiments.results import Setup
from hwdemo.models import MODELS
from hwdemo.text.thesaurus import WORDNET

ROWS = 20
FURTHER_ROWS = 60  # for a cell that seems to have moved; among a hundred cells, five do by chance
TASK = TASKS["sst2"]


def _options(setup: Setup) -> dict[str, object]:
    return {name: setup.options[name] for name in ("edits", "probe", "settings", "synonyms") if name in setup.options}


def measure(cells: list[Cell], rows: Split, synonyms: Path | None, out: Path, limit: int) -> None:
    """One evaluation for all the attackers of an attack, since they share draws."""
    for group in map_reduce((c.setup for c in cells), lambda s: (s.model, s.attack, repr(_options(s)))).values():
        given, attackers = _options(setup := group[0]), [setup.attacker for setup in group]
        options = Options(**given | {"synonyms": None if given.get("synonyms", WORDNET) == WORDNET else synonyms})
        Evaluation(Job(TASK, rows, [setup.model], [setup.attack], attackers, options, limit), out).run()


def paired(cells: list[Cell], out: Path, rows: list[int]) -> list[tuple[Cell, Cell]]:
    """Each stored cell and its new measurement, on these rows."""
    again = {cell.setup.folder(out): cell for cell in Measured(out).cells}
    return [(cell.on(rows), again[cell.setup.folder(out)].on(rows)) for cell in cells]


def line(model: str, cells: list[tuple[Cell, Cell]]) -> list[str]:
    pairs = [(old.outcomes[row], outcome) for old, new in cells for row, outcome in new.outcomes.items()]
    same = sum((a.fresh_draws, a.queries) == (b.fresh_draws, b.queries) for a, b in pairs)
    verdicts = sum((a.fresh_draws > 0.5) == (b.fresh_draws > 0.5) for a, b in pairs)
    change = sum(b.fresh_draws - a.fresh_draws for a, b in pairs) / len(pairs)
    return [MODELS[model].title, *map(str, (len(cells), len(pairs), same, verdicts)), f"{100 * change:+.1f}"]


def main(data: Path | None, synonyms: Path | None, out: Path) -> None:
    cells = [cell for cell in Measured().cells if cell.setup.task == TASK.name]
    cells = [cell for cell in cells if synonyms or cell.uses_wordnet]
    rows = load_splits(TASK, data, "test")["test"]
    measure(cells, rows, synonyms, out, ROWS)
    both = paired(cells, out, rows.sample(ROWS))
    head = ["model", "cells", "rows", "same score and queries", "same majority", "change in accuracy"]
    print(table(head, (line(*item) for item in map_reduce(both, lambda pair: pair[0].setup.model).items())))

    changes = [difference(new.scores(), old.scores()) for old, new in both]
    moved = [
        (cell, c) for cell, c in zip(cells, changes, strict=True) if c.interval and c.interval[0] * c.interval[1] > 0
    ]
    measure([cell for cell, _ in moved], rows, synonyms, out, ROWS + FURTHER_ROWS)
    further = paired([cell for cell, _ in moved], out, rows.sample(ROWS + FURTHER_ROWS)[ROWS:])
    lines = (
        [str(old.setup.folder(Path())), first.format(sign="+"), difference(new.scores(), old.scores()).format(sign="+")]
        for (_, first), (old, new) in zip(moved, further, strict=True)
    )
    print(table(["cell that seemed to move", f"change on {ROWS} rows", f"on the next {FURTHER_ROWS}"], lines))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="SST-2's test rows; default: the hub's")
    parser.add_argument(
        "--synonyms", type=Path, help="the counter-fitted synonyms; without them their cells are left out"
    )
    parser.add_argument("--out", type=Path, default=Path("runs/recheck"), help="gets the new rows")
    main(**vars(parser.parse_args()))
