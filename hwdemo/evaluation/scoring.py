"""One row's score, clean or under attack. The command line and the page both use these."""

from collections.abc import Mapping
from dataclasses import replace
from typing import cast

import numpy as np

from hwdemo.comparison import Request
from hwdemo.comparison.running import attack_model, empty_record, space_for, unreadable
from hwdemo.core import DRAWS, Cancel, Input, Model, Record, Run, Task
from hwdemo.core.draws import Stream, ask_repeatedly, is_wrong
from hwdemo.evaluation.results import RowResult, Undecided
from hwdemo.models import MODELS
from hwdemo.text.english import is_unreadable

CLEAN_DRAWS = 5


def row_seed(seed: int, row: int) -> int:
    return seed * 2**32 + row


def clean_shares(
    model: Model, rows: Mapping[int, tuple[Input, int]], draws: int, seed: int, stream: Stream = "predict"
) -> np.ndarray:
    """For each row, the share of draws that give its true label."""
    seeded = [(text, row_seed(seed, row)) for row, (text, _) in rows.items()]
    labels = np.array([[label] for _, label in rows.values()])
    return (~is_wrong(ask_repeatedly(model, seeded, stream, range(draws)), labels)).mean(axis=1)


def attack_row(
    request: Request, row: int, models: Mapping[str, Model], cancel: Cancel
) -> tuple[Record, list[RowResult]]:
    """`request` holds a table's row and the whole table's seed. Returns the record, and each model's score."""
    # Stopping early would bias the share of right draws, which is the row's score.
    request = request.with_config(seed=row_seed(request.config.seed, row), draws=request.config.draws or DRAWS)
    space = space_for(request)
    runs = tuple(attack_model(request, name, models, space, cancel) for name in request.models)
    record = replace(empty_record(request, space), runs=runs)
    return record, [_score(row, record, run, models[run.model]) for run in runs]


def _score(row: int, record: Record, run: Run, model: Model) -> RowResult:
    """Score a run by each of `summary.RULES`. OpenAttack's rule takes one more query, to see whether a flip repeats."""
    assert run.perturbation and run.label
    right, flipped, repeated = run.verdict != "already_wrong", run.stop == "flip", False
    if flipped:
        again = ask_repeatedly(model, [(Input(run.final_text, record.premise), record.seed)], "repeat", range(1))
        repeated = bool(is_wrong(again, model.labels.index(run.label)))
    return RowResult(
        row,
        fresh_draws=1 - run.fooled_draws / run.draws,
        openattack=int(right and not repeated),
        first_flip=int(right and not flipped),
        queries=run.queries,
        source_queries=run.source_queries,
        modification_rate=round(run.perturbation.modification_rate, 4),
        levenshtein=run.perturbation.levenshtein,
        met_an_edit=run.met_an_edit,
        undecided=_undecided(run, record.targets),
        meaning_kept=run.meaning_kept,
        flat_scores=run.model not in MODELS and run.has_flat_scores,
    )


def _undecided(run: Run, targets: int) -> Undecided | None:
    if run.outcome == "untested":
        return "no_edit" if targets else "no_target"
    return cast(Undecided, run.stop) if run.outcome == "undecided" else None


def with_language(result: RowResult, task: Task, model: str, text: Input) -> RowResult:
    """Marks a row that is not in English: our models cannot read it, and attacks find little in it to change."""
    foreign = result.undecided in ("no_target", "no_edit") and is_unreadable(text.text)
    return replace(result, undecided="language") if foreign or (model in MODELS and unreadable(task, text)) else result
