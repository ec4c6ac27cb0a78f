"""What visitors can ask of the models. Arguments and updates can be pickled, so a job can run in another process."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hwdemo import wording
from hwdemo.attacks.ranking import rank_targets
from hwdemo.attacks.stock import STOP_WORDS
from hwdemo.attacks.verdict import majority
from hwdemo.comparing import load_models, make_plan, run_request
from hwdemo.draws import Model, generator, join
from hwdemo.errors import InputError
from hwdemo.findings import REPEATS, Draw, Spread, Tally
from hwdemo.language.words import count_targets
from hwdemo.limits import DRAWS, MOST_QUERIES
from hwdemo.models.inspection import look_inside
from hwdemo.record import Cancel, Comparison
from hwdemo.request import Request


def race(cancel: Cancel, request: Request) -> Iterator[Comparison]:
    """The record keeps the budget that was asked for, so it differs from the API's only if the limit is reached."""
    asked = request.options.budget
    limited = replace(request, options=replace(request.options, budget=asked or MOST_QUERIES))
    for comparison in run_request(limited, cancel):
        comparison = replace(comparison, budget=asked)
        yield replace(comparison, notes=wording.notes(comparison))


def inside(_: Cancel, request: Request, number: int) -> Iterator[Draw]:
    """The draw that `predict` gives to that copy of the text."""
    (model,), text = load_models(request).values(), join(request.premise, request.text)
    yield look_inside(model, text, generator(request.options.seed, "predict", text, number))


def tally(_: Cancel, request: Request, number: int) -> Iterator[list[Tally]]:
    yield [_tally(name, model, request, number) for name, model in load_models(request).items()]


def spread(cancel: Cancel, request: Request) -> Iterator[Spread]:
    """ORIG's ranking, then the second model's, each time with the next seed."""
    if not count_targets(request.text, STOP_WORDS):
        raise InputError("There is no word to attack, so there is no ranking.")
    options = replace(request.options, budget=None)
    plan = replace(
        make_plan(request.text, request.premise, None, request.attack, "standard", options, None), cancel=cancel
    )
    (_, orig), (name, other) = models = list(load_models(request).items())
    first, second = (m.labels.index(majority(m.labels, _answers(m, request, 0))[0]) for _, m in models)
    found = Spread(name, request.attack, rank_targets(orig, plan, first), ())
    for repeat in range(REPEATS):
        ranking = rank_targets(other, replace(plan, seed=plan.seed + repeat), second)
        if cancel.is_set():
            return
        found = replace(found, repeats=(*found.repeats, ranking))
        yield found


def _answers(model: Model, request: Request, number: int) -> np.ndarray:
    text, count = join(request.premise, request.text), DRAWS if model.random else 1
    rngs = [generator(request.options.seed, "predict", text, number * DRAWS + i) for i in range(count)]
    return model([text] * count, rngs)


def _tally(name: str, model: Model, request: Request, number: int) -> Tally:
    answers = _answers(model, request, number)
    votes = np.bincount(answers.argmax(axis=1), minlength=len(model.labels))
    return Tally(name, *(dict(zip(model.labels, row.tolist(), strict=True)) for row in (votes, answers.mean(axis=0))))
