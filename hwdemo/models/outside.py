"""A user's own model. Its answers are checked: one that cannot be right is an error, never a verdict."""

import secrets
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from threading import Lock
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from hwdemo.core import NAME, Input, InputError, Model, ModelError, Score, Task, normalise
from hwdemo.core.checks import check_switch
from hwdemo.core.draws import AnswerCache
from hwdemo.core.threads import check_cancel
from hwdemo.models.answers import to_probabilities
from hwdemo.models.specs import MODELS

TOLERANCE = 1e-3  # the allowed gap between a deterministic model's answers, whose rounding can depend on the batch
RECHECKS = 8  # this many of a run's first calls repeat an earlier text, to detect unintended randomness


class OutsideModel(Model):
    serial = False  # whether it answers one caller at a time
    tolerance = TOLERANCE

    def __init__(
        self,
        score: Score,
        labels: Iterable[Any],
        name: str,
        random: bool = False,
        pair: bool | None = False,
        version: str | None = None,
    ) -> None:
        """`pair` is None if it can read both single texts and pairs. Stored results resume under one `version`."""
        if not NAME.fullmatch(name := str(name).strip().lower()) or name in MODELS:
            raise InputError(f"The name {name!r:.60} is one of hwdemo’s, or is not up to 40 letters, digits, _ and -.")
        names = tuple(map(normalise, labels)) if isinstance(labels, Iterable) and not isinstance(labels, str) else ()
        if len(names) < 2 or len(set(names)) < len(names) or not all(names):
            raise InputError("Give a list of at least two different labels, in the order of the model’s answers.")
        super().__init__(names, random)
        self.name, self.pair, self.version = name, pair, version
        self.description = "a function" if version is None else f"a function, version {version}"  # for a report
        self._score, self._columns = score, names  # `labels` may later take a task's order
        self._forget()

    def __repr__(self) -> str:
        return f"<hwdemo model {self.name}: {', '.join(self.labels)}>"

    def __call__(self, inputs: Sequence[Input], rngs: Sequence[Generator]) -> np.ndarray:
        answers = self._cache.get(self._ask_and_recheck, inputs, rngs)
        return answers[:, list(map(self._columns.index, self.labels))]

    @property
    def batch_characters(self) -> int:
        from hwdemo.models.fast.machine import capacity  # imports PyTorch

        return capacity().characters

    def fits(self, task: Task) -> bool:
        return set(self.labels) == set(task.labels) and self.pair in (None, task.pair)

    def for_task(self, task: Task) -> Self:
        """A fresh copy that answers in the order of the task's labels."""
        own = self.fresh()
        own.labels = task.labels
        own.fingerprint = f"{self.version} {self._columns}" if self.version else secrets.token_hex(8)
        return own

    def fresh(self) -> Self:
        own = copy(self)
        own._forget()
        return own

    def _forget(self) -> None:
        self._cache = AnswerCache(self.random)
        self._rechecks = 0 if self.random else RECHECKS
        self._earlier: tuple[Input, np.ndarray] | None = None

    def _ask_and_recheck(self, inputs: Sequence[Input], rngs: Sequence[Generator]) -> np.ndarray:
        if not self._rechecks:
            return self._ask(inputs, rngs)
        self._rechecks -= 1
        text, first = self._earlier or (inputs[0], self._ask(inputs[:1], rngs[:1])[0])
        answers = self._ask([*inputs, text], [*rngs, rngs[0]])
        if abs(answers[-1] - first).max() > self.tolerance:
            raise ModelError(
                f"{self.name} gave two different answers to one text. If it is meant to be random, pass "
                "random=True, so that luck cannot win a verdict. Otherwise switch its dropout off."
            )
        self._earlier = inputs[-1], answers[-2]
        return answers[:-1]

    def _ask(self, inputs: Sequence[Input], rngs: Sequence[Generator]) -> np.ndarray:
        try:
            returned = self._score(inputs, rngs)
        except StopIteration as error:  # an enclosing iterator would mistake it for its own end
            raise ModelError(f"{self.name} raised StopIteration.") from error
        return to_probabilities(returned, self._columns, len(inputs), self.name)


def from_function(
    function: Callable[[list[Any]], Any],
    labels: Iterable[Any],
    name: str = "mine",
    random: bool = False,
    *,
    pair: bool = False,
    version: str | None = None,
) -> OutsideModel:
    """`function` takes a list of texts, or with `pair` of (premise, text), and gives probabilities [text, label].

    It may also give class names, which have no scores, or a pipeline's label dictionaries.
    It is never called from two threads at once. Give a `version` to let a stored evaluation resume.
    """
    if not callable(function):
        raise InputError(f"The model must be a function, such as predict_proba, not a {type(function).__name__}.")
    lock, random, pair = Lock(), check_switch("`random`", random), check_switch("`pair`", pair)

    def score(inputs: Sequence[Input], _: Sequence[Generator]) -> Any:
        with lock:
            check_cancel()  # the caller may have left while it waited for the lock
            return function([(one.premise, one.fill("[UNK]")) if pair else one.fill("[UNK]") for one in inputs])

    model = OutsideModel(score, labels, name, random, pair, version)
    model.serial = True
    return model
