"""What visitors can ask of the models. A job takes a cancel and a request, and yields its result so far.

Its arguments and results can be pickled, so it can run in another process.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from hwdemo.attacks import ATTACKS
from hwdemo.comparison import Request, load_models, run_request, with_notes
from hwdemo.comparison.diagnostics import EditVerdict, RankStability, judge_edit, rank_stability
from hwdemo.core import Cancel, Input, InputError, Record, final
from hwdemo.core.checks import MAX_QUERIES
from hwdemo.core.draws import generator
from hwdemo.core.threads import as_finished
from hwdemo.evaluation.scoring import attack_row, with_language
from hwdemo.models.inspection import Draw, look_inside
from hwdemo.views.table_report import Found

Job = Callable[..., Iterator[Any]]


def race(cancel: Cancel, request: Request) -> Iterator[Record]:
    """Run a comparison within the server's limit on queries. The record shows the budget that was asked for."""
    for record in run_request(_within_limit(request), cancel):
        yield with_notes(replace(record, budget=request.config.budget))


def rows(cancel: Cancel, request: Request, items: list[tuple[int, Input, str]]) -> Iterator[list[tuple[int, Found]]]:
    """Attack and score rows as `hwdemo evaluate` does. Each item is a row's index, text and label."""

    def attack(item: tuple[int, Input, str]) -> tuple[int, Found]:
        place, text, label = item
        try:
            row = _within_limit(request).with_text(text.text, text.premise, label)
            record, results = attack_row(row, place, load_models(row), cancel)
        except InputError as error:
            return place, error.public
        named = zip(row.models, results, strict=True)
        return place, (record, [with_language(result, row.task, name, text) for name, result in named])

    return _together(attack, items, cancel)


def seeds(cancel: Cancel, request: Request, items: list[int]) -> Iterator[list[Record]]:
    return _together(lambda seed: final(race(cancel, request.with_config(seed=seed))), items, cancel)


def draws(_: Cancel, request: Request, numbers: range) -> Iterator[list[Draw]]:
    """Inspect the draws with these indices. They are the same draws that `predict` makes for this text and seed."""
    model: Any = load_models(request)[request.models[0]]
    text = Input(request.text, request.premise)
    yield [look_inside(model, text, generator(request.config.seed, "predict", text, number)) for number in numbers]


def hand_edit(_: Cancel, request: Request, edited: str, attempt: int) -> Iterator[list[EditVerdict]]:
    yield judge_edit(request, edited, attempt)


def rankings(cancel: Cancel, request: Request) -> Iterator[RankStability]:
    return rank_stability(request, cancel)


def _within_limit(request: Request) -> Request:
    return request.with_config(budget=request.config.budget or ATTACKS[request.config.attack].budget or MAX_QUERIES)


def _together[T](work: Callable[[Any], T], items: list[Any], cancel: Cancel) -> Iterator[list[T]]:
    """Run the items concurrently and yield the results so far. One that ends after a cancel is dropped."""
    done: list[T] = []
    yield done
    for result in as_finished(lambda item, _: work(item), items, len(items)):
        if not cancel.is_set():
            yield (done := [*done, result])
