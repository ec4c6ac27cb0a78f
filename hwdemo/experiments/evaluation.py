"""Accuracy over a data set, clean and under attack, by three rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
from more_itertools import chunked
from tqdm.auto import tqdm

from hwdemo.attacks.lane import Lane, Plan
from hwdemo.attacks.verdict import wilson
from hwdemo.draws import Model, generator
from hwdemo.experiments.data import load_splits
from hwdemo.limits import DRAWS
from hwdemo.models.store import get_classifier, get_embedder
from hwdemo.tasks import Task

CLEAN_DRAWS = 5
RULES = ("fresh_draws", "openattack", "first_flip")


@dataclass(frozen=True)
class Result:
    """Accuracies are percentages."""

    model: str
    attack: str
    n: int
    fresh_draws: float
    openattack: float
    first_flip: float
    intervals: dict[str, tuple[float, float]]  # Wilson, 95%
    mean_queries: float | None  # over the rows that were attacked
    draws: int
    rows_cut: int


def row_seed(seed: int, row: int) -> int:
    return seed * 2**32 + row


def clean_shares(model: Model, rows: dict[int, tuple[str, int]], draws: int, seed: int) -> np.ndarray:
    """For each row, the share of draws that give its true label."""
    questions = [(row, repeat) for row in rows for repeat in range(draws if model.random else 1)]
    right: list[bool] = []
    for chunk in tqdm(list(chunked(questions, 128)), unit="batch", desc="clean", leave=False):
        rngs = [generator(row_seed(seed, row), "predict", rows[row][0], repeat) for row, repeat in chunk]
        answers = model([rows[row][0] for row, _ in chunk], rngs).argmax(axis=1)
        right += [answer == rows[row][1] for answer, (row, _) in zip(answers, chunk, strict=True)]
    return np.reshape(right, (len(rows), -1)).mean(axis=1)


def attack_row(name: str, model: Model, plan: Plan) -> tuple[tuple[float, float, float], int]:
    """The row's score under each of RULES, and the queries that it took."""
    run = Lane(name, model, plan).run()
    right, flipped = run.verdict != "already_wrong", run.stop == "flip"
    repeated = False
    if flipped:
        again = model([run.final_text], [generator(plan.seed, "repeat", run.final_text, 0)])
        repeated = model.labels[int(again.argmax())] != plan.label
    return (1 - run.fooled_draws / run.draws, right and not repeated, right and not flipped), run.queries


def evaluate(
    task: Task,
    models: Sequence[str],
    attacks: Sequence[str],
    data: Path | None = None,
    split: str = "test",
    limit: int | None = None,
    draws: int | None = None,
    seed: int = 0,
    checkpoints: Path | None = None,
) -> Iterator[Result]:
    """One result for each model and attack, all on the same seeded sample of rows."""
    table = load_splits(task, data, split)[split]
    sample = sorted(np.random.default_rng(seed).permutation(len(table.texts))[:limit].tolist())
    classifiers = {name: get_classifier(task, name, checkpoints) for name in models}
    for name, model in classifiers.items():
        rows = {row: (model.pieces.cut(table.texts[row]), table.labels[row]) for row in sample}
        cut = sum(text != table.texts[row] for row, (text, _) in rows.items())
        for attack in attacks:
            count = (draws or (CLEAN_DRAWS if attack == "none" else DRAWS)) if model.random else 1
            scores, queries = [], []
            if attack == "none":
                scores = [(share,) * len(RULES) for share in clean_shares(model, rows, count, seed)]
            else:
                for row, (text, label) in tqdm(rows.items(), unit="row", desc=f"{name}, {attack}", leave=False):
                    plan = Plan(text, attack, get_embedder(), task.labels[label], seed=row_seed(seed, row), draws=count)
                    score, asked = attack_row(name, model, plan)
                    scores.append(score)
                    queries += [asked] if asked else []
            means = dict(zip(RULES, map(fmean, zip(*scores, strict=True)), strict=True))
            yield Result(
                model=name,
                attack=attack,
                n=len(rows),
                **{rule: percent(mean) for rule, mean in means.items()},
                intervals={rule: _interval(mean, len(rows)) for rule, mean in means.items()},
                mean_queries=round(fmean(queries), 1) if queries else None,
                draws=count,
                rows_cut=cut,
            )


def percent(share: float) -> float:
    return round(100 * share, 1)


def _interval(share: float, n: int) -> tuple[float, float]:
    low, high = wilson(share * n, n)
    return percent(low), percent(high)
