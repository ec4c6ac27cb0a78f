"""The Python API. Input is checked before anything heavy is imported, so a refusal is immediate."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any

from more_itertools import last

from hwdemo import wording
from hwdemo.draws import generators
from hwdemo.errors import InputError
from hwdemo.limits import MAX_PIECES, PIECE_LIMIT, check_choice, check_number, check_text
from hwdemo.record import Comparison
from hwdemo.tasks import ATTACKERS, ATTACKS, MODELS, Task, get_task

if TYPE_CHECKING:
    from hwdemo.models.classifier import Classifier


def predict(
    texts: str | Iterable[str],
    task: str = "sst2",
    model: str = "reg_as",
    premises: Sequence[str] | None = None,
    seed: int = 0,
    *,
    checkpoints: Path | str | None = None,
) -> list[dict[str, float]]:
    """One {label: probability} for each text, from one draw each."""
    chosen = get_task(task)
    _refuse_premise(chosen, premises)
    checked = [check_text(text) for text in _as_list(texts)]
    seed = check_number("seed", seed, 0)
    classifier = _load(chosen, check_choice("model", model, MODELS), checkpoints, checked)
    rows = classifier(checked, generators(seed, "predict", checked))
    return [dict(zip(chosen.labels, row, strict=True)) for row in rows.tolist()]


def compare(
    text: str,
    task: str = "sst2",
    attack: str = "pwws",
    models: Sequence[str] = ("orig", "reg_as"),
    premise: str | None = None,
    label: str | None = None,
    attacker: str = "standard",
    budget: int | None = None,
    seed: int = 0,
    *,
    checkpoints: Path | str | None = None,
) -> Comparison:
    """Attack each model on one text, and return the record. Bad input raises `InputError`."""
    return last(watch(text, task, attack, models, premise, label, attacker, budget, seed, checkpoints=checkpoints))


def watch(
    text: str,
    task: str = "sst2",
    attack: str = "pwws",
    models: Sequence[str] = ("orig", "reg_as"),
    premise: str | None = None,
    label: str | None = None,
    attacker: str = "standard",
    budget: int | None = None,
    seed: int = 0,
    *,
    checkpoints: Path | str | None = None,
    cancel: Event | None = None,
) -> Iterator[Comparison]:
    """`compare`, yielding the record as it grows. Setting `cancel` ends it with `stop="cancelled"`.

    Consume the iterator from one thread.
    """
    chosen = get_task(task)
    text = check_text(text)
    _refuse_premise(chosen, premise)
    attack = check_choice("attack", attack, ATTACKS)
    attacker = check_choice("attacker", attacker, ATTACKERS)
    names = [check_choice("model", name, MODELS) for name in _as_list(models)]
    if not names or len(set(names)) < len(names):
        raise InputError("Name at least one model, and each only once.")
    label = None if label is None else check_choice("label", label, chosen.labels)
    budget = None if budget is None else check_number("budget", budget, 1)
    seed = check_number("seed", seed, 0)
    classifiers = {name: _load(chosen, name, checkpoints, [text]) for name in names}

    from hwdemo.attacks.lane import Plan
    from hwdemo.attacks.race import race
    from hwdemo.attacks.stock import STOP_WORDS
    from hwdemo.language.words import is_target, is_unreadable, split_words
    from hwdemo.models.store import get_embedder

    targets = sum(is_target(word, STOP_WORDS) for word in split_words(text))
    start = Comparison(chosen.name, attack, attacker, text, None, seed, budget, label, targets, is_unreadable(text), ())
    plan = Plan(text, attack, get_embedder(), label, budget, seed, cancel=cancel or Event())
    for runs in race(classifiers, plan):
        comparison = replace(start, runs=runs)
        yield replace(comparison, notes=wording.notes(comparison))


def _as_list(values: Any) -> list[Any]:
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def _refuse_premise(task: Task, premise: object) -> None:
    if premise:
        raise InputError(f"The task {task.name} reads one text and takes no premise.")


def _load(task: Task, model: str, checkpoints: Path | str | None, texts: Sequence[str]) -> "Classifier":
    """The model, once it is known to have room for the texts."""
    from hwdemo.models.store import get_classifier

    classifier = get_classifier(task, model, checkpoints)
    for text in texts:
        if (pieces := len(classifier.pieces.encode(text))) > MAX_PIECES:
            raise InputError(f"The text has {pieces:,} word pieces; {PIECE_LIMIT}.")
    return classifier
