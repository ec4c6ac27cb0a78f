"""The model as the attacker meets it: every answer is counted, and the budget is kept."""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

import numpy as np
from numpy.random import Generator

from hwdemo.core import MASK, Input, Model, Stop
from hwdemo.core.draws import Cached, generator


class Stopped(Exception):
    """Ends a search from the inside."""

    def __init__(self, reason: Stop) -> None:
        self.reason: Stop = reason


class Victim:
    """A query is one text scored for the attacker. Caching and scoring ahead never change the count."""

    def __init__(
        self, model: Model, seed: int, budget: int | None, pause: Callable[[], None], mask: bool, batch: int
    ) -> None:
        """`pause` is called before each batch, and may raise `Stopped`. With `mask`, a hidden word is [MASK].

        A batch holds about `batch` characters.
        """
        self._batch = batch
        self._model = Cached(model, model.labels, model.random)
        self.restore = self._model.restore
        self._seed, self._budget, self._pause, self._mask = seed, budget, pause, mask
        self._asked: Counter[Input] = Counter()
        self._expected: deque[Input] = deque()
        self.queries = 0

    def expect(self, texts: Iterable[Input]) -> None:
        """Name the next queries, so that they can share batches. A wrong guess only costs time."""
        self._expected = deque(texts)

    def ask_all(self, texts: Sequence[Input]) -> Iterator[np.ndarray]:
        if texts and not (self._expected and self._expected[0] == texts[0]):
            self.expect(texts)
        return map(self._ask, texts)

    def _ask(self, text: Input) -> np.ndarray:
        if self.queries == self._budget:
            raise Stopped("budget")
        if not self._expected or self._expected[0] != text:
            self.expect([text])
        key = self._model.key(*self._question(text, self._asked[text]))
        if key not in self._model.answers:
            self._pause()
            self._score_expected()
        self._expected.popleft()
        self._asked[text] += 1
        self.queries += 1
        return self._model.answers[key]

    def _question(self, text: Input, repeat: int) -> tuple[Input, Generator]:
        shown = Input(text.fill(MASK), text.premise) if self._mask else text
        return shown, generator(self._seed, "attack", text, repeat)

    def _score_expected(self) -> None:
        ahead: Counter[Input] = Counter()
        batch: dict[Hashable, tuple[Input, Generator]] = {}
        size = 0
        for text in list(self._expected)[: self._budget and self._budget - self.queries]:
            question = self._question(text, self._asked[text] + ahead[text])
            ahead[text] += 1
            if (key := self._model.key(*question)) not in self._model.answers and key not in batch:
                size += len(question[0].key)
                if batch and size > self._batch:
                    break
                batch[key] = question
        self._model(*zip(*batch.values(), strict=True))
