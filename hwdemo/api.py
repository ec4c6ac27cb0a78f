"""The Python API. Input is checked before anything heavy is imported, so a refusal is immediate."""

import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from threading import Event
from typing import Any

from more_itertools import last

from hwdemo import catalog
from hwdemo.draws import generators, join
from hwdemo.errors import InputError, at_index
from hwdemo.limits import ATTACKER_DRAWS, check_choice, check_text
from hwdemo.record import Cancel, Comparison
from hwdemo.request import as_list, check_options, check_premise, check_request
from hwdemo.tasks import DEFAULT_MODELS, MODELS


def predict(
    texts: str | Iterable[str],
    task: str = "sst2",
    model: str = "reg_as",
    premises: Iterable[str] | None = None,
    seed: int | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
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
            inputs.append(join(check_premise(chosen, premise), check_text(text)))
    name = check_choice("model", model, MODELS)
    options = check_options(seed=secrets.randbits(64) if seed is None else seed, settings=settings)

    from hwdemo.models.store import load

    rows = load(chosen, name, checkpoints, options.settings, inputs)(
        inputs, generators(options.seed, "predict", inputs)
    )
    return [dict(zip(chosen.labels, row, strict=True)) for row in rows.tolist()]


def compare(
    text: str,
    task: str = "sst2",
    attack: str = "pwws",
    models: Sequence[str] = DEFAULT_MODELS,
    premise: str | None = None,
    label: str | int | None = None,
    attacker: str = "standard",
    budget: int | None = None,
    seed: int = 0,
    **options: Any,
) -> Comparison:
    """Attack each model on one text, and return the record. Further options are `watch`'s."""
    return last(watch(text, task, attack, models, premise, label, attacker, budget, seed, **options))


def watch(
    text: str,
    task: str = "sst2",
    attack: str = "pwws",
    models: Sequence[str] = DEFAULT_MODELS,
    premise: str | None = None,
    label: str | int | None = None,
    attacker: str = "standard",
    budget: int | None = None,
    seed: int = 0,
    *,
    attacker_draws: int = ATTACKER_DRAWS,
    probe: str = "unk",
    synonyms: Path | str | Mapping[str, list[str]] | None = None,
    settings: Mapping[str, Any] | None = None,
    checkpoints: catalog.Root = None,
    cancel: Cancel | None = None,
) -> Iterator[Comparison]:
    """`compare`, yielding the record as it grows. Setting `cancel` ends it with `stop="cancelled"`.

    Consume the iterator from one thread. Bad input raises `InputError`.
    """
    options = {"attacker_draws": attacker_draws, "probe": probe, "synonyms": synonyms, "settings": settings}
    request = check_request(
        text, task, attack, models, premise, label, attacker, checkpoints, budget=budget, seed=seed, **options
    )

    from hwdemo.comparing import run_request

    return run_request(request, cancel or Event())
