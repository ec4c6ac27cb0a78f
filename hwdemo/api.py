"""The Python API. Input is checked before anything heavy is imported, so a refusal is immediate."""

import secrets
from collections.abc import Iterable, Iterator
from inspect import Parameter, Signature
from threading import Event
from typing import Any

from more_itertools import last

from hwdemo.comparison import Options, Request, run_request
from hwdemo.comparison.request import as_list, check_premise, parameters
from hwdemo.comparison.running import load_for
from hwdemo.core import Cancel, Comparison, Input, InputError, Settings, at_index, check_choice, check_text
from hwdemo.core.draws import generators
from hwdemo.models import DEFENDED, MODELS, catalog

_REQUEST = Signature(parameters(local=True))


def predict(
    texts: str | Iterable[str],
    task: str = Request.model_fields["task"].default,
    model: str = DEFENDED.name,
    premises: Iterable[str] | None = None,
    seed: int | None = None,
    *,
    settings: Settings | None = None,
    checkpoints: catalog.Root = None,
) -> list[dict[str, float]]:
    """One {label: probability} for each text, from one draw each. The draws are fresh unless `seed` is given."""
    chosen, listed = catalog.get_task(task, checkpoints), as_list(texts, "texts")
    given = as_list(() if premises is None else premises, "premises") or [None] * len(listed)
    if len(given) != len(listed):
        raise InputError(f"Give one premise for each text, not {len(given)} for {len(listed)}.")
    inputs = []
    for index, (premise, text) in enumerate(zip(given, listed, strict=True)):
        with at_index(index, len(listed)):
            inputs.append(Input(check_text(text), check_premise(chosen, premise)))
    options = Options(seed=secrets.randbits(64) if seed is None else seed, settings=settings, checkpoints=checkpoints)
    loaded = load_for(chosen, check_choice("model", model, MODELS), options, inputs)
    answers = loaded.start()(inputs, generators(options.seed, "predict", inputs))
    return [dict(zip(chosen.labels, answer, strict=True)) for answer in answers.tolist()]


def compare(text: str, *args: Any, **options: Any) -> Comparison:
    """Attack each model on one text, and return the record. Bad input raises `InputError`."""
    return last(watch(text, *args, **options))


def watch(text: str, *args: Any, cancel: Cancel | None = None, **options: Any) -> Iterator[Comparison]:
    """`compare`, yielding the record as it grows. Setting `cancel` ends the attacks."""
    return run_request(Request(**_REQUEST.bind(text, *args, **options).arguments), cancel or Event())


# So that help() and notebooks list the options.
vars(compare)["__signature__"] = _REQUEST
vars(watch)["__signature__"] = Signature([*parameters(True), Parameter("cancel", Parameter.KEYWORD_ONLY, default=None)])
