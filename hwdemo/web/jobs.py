"""What visitors can ask of the models. Arguments and updates can be pickled, so a job can run in another process."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from more_itertools import last

from hwdemo.comparison import Request, load_models, make_plan, run_request, with_notes
from hwdemo.core import DRAWS, Cancel, Comparison, Input, InputError, Model
from hwdemo.core.diagnostics import REPEATS, Draw, Spread, Tally
from hwdemo.core.draws import ask_repeatedly, count_votes, generator, majority
from hwdemo.core.limits import MOST_QUERIES
from hwdemo.experiments.results import Outcome
from hwdemo.experiments.scoring import row_seed, score_run
from hwdemo.models.inspection import look_inside


def race(cancel: Cancel, request: Request) -> Iterator[Comparison]:
    """The record keeps the budget that was asked for, so it differs from the API's only if the limit is reached."""
    for comparison in run_request(request.model_copy(update={"budget": request.budget or MOST_QUERIES}), cancel):
        yield with_notes(replace(comparison, budget=request.budget))


def row(cancel: Cancel, request: Request, number: int) -> Iterator[tuple[Comparison, list[Outcome]]]:
    """A table's row, seeded and scored as `hwdemo evaluate` does it."""
    request = request.model_copy(update={"seed": row_seed(request.seed, number)})
    comparison, models = last(race(cancel, request)), _start_models(request)
    plan = make_plan(request, models)
    yield comparison, [score_run(number, run, models[run.model], plan) for run in comparison.runs]


def inside(_: Cancel, request: Request, number: int) -> Iterator[Draw]:
    """The draw that `predict` gives to that copy of the text."""
    (model,), text = load_models(request).values(), Input(request.text, request.premise)
    assert model.classifier
    yield look_inside(model.classifier, text, generator(request.seed, "predict", text, number))


def tally(_: Cancel, request: Request, number: int) -> Iterator[list[Tally]]:
    yield [_tally(name, model, request, number) for name, model in _start_models(request).items()]


def spread(cancel: Cancel, request: Request) -> Iterator[Spread]:
    """The first model's ranking, then the second's, each time with the next seed."""
    models = _start_models(request)
    plan, (first, second) = make_plan(request, models, budget=None, cancel=cancel), models.values()
    if not plan.moves.targets:
        raise InputError("There is no word to attack, so there is no ranking.")
    found = Spread(request.models[1], request.attack, plan.rank_targets(first, majority(_answers(first, request))), ())
    label = majority(_answers(second, request))
    for repeat in range(REPEATS):
        ranking = replace(plan, seed=plan.seed + repeat).rank_targets(second, label)
        if cancel.is_set():
            return
        found = replace(found, repeats=(*found.repeats, ranking))
        yield found


def _start_models(request: Request) -> dict[str, Model]:
    return {name: model.start() for name, model in load_models(request).items()}


def _answers(model: Model, request: Request, number: int = 0) -> np.ndarray:
    seeded = [(Input(request.text, request.premise), request.seed)]
    return ask_repeatedly(model, seeded, "predict", range(number * DRAWS, (number + 1) * DRAWS))[0]


def _tally(name: str, model: Model, request: Request, number: int) -> Tally:
    answers = _answers(model, request, number)
    columns = (count_votes(answers), answers.mean(axis=0))
    return Tally(name, *(dict(zip(model.labels, column.tolist(), strict=True)) for column in columns))
