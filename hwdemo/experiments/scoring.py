"""One row's score, clean or under attack, by three rules."""

from collections.abc import Mapping

import numpy as np
from more_itertools import chunked

from hwdemo.attacks.lane import Lane, Plan
from hwdemo.draws import Model, generator
from hwdemo.experiments.results import Outcome

CLEAN_DRAWS = 5


def row_seed(seed: int, row: int) -> int:
    return seed * 2**32 + row


def clean_shares(model: Model, rows: Mapping[int, tuple[str, int]], draws: int, seed: int) -> np.ndarray:
    """For each row, the share of draws that give its true label."""
    questions = [(row, repeat) for row in rows for repeat in range(draws if model.random else 1)]
    right: list[bool] = []
    for chunk in chunked(questions, 128):
        rngs = [generator(row_seed(seed, row), "predict", rows[row][0], repeat) for row, repeat in chunk]
        answers = model([rows[row][0] for row, _ in chunk], rngs).argmax(axis=1)
        right += [answer == rows[row][1] for answer, (row, _) in zip(answers, chunk, strict=True)]
    return np.reshape(right, (len(rows), -1)).mean(axis=1)


def attack_row(row: int, model: Model, plan: Plan) -> Outcome:
    run = Lane("", model, plan).run()
    right, flipped = run.verdict != "already_wrong", run.stop == "flip"
    repeated = False
    if flipped:
        again = model([plan.frame(run.final_text)], [generator(plan.seed, "repeat", run.final_text, 0)])
        repeated = model.labels[int(again.argmax())] != plan.label
    assert run.perturbation
    return Outcome(
        row,
        fresh_draws=1 - run.fooled_draws / run.draws,
        openattack=int(right and not repeated),
        first_flip=int(right and not flipped),
        queries=run.queries,
        source_queries=run.source_queries,
        modification_rate=round(run.perturbation.modification_rate, 4),
        levenshtein=run.perturbation.levenshtein,
    )
