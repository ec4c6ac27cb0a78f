"""The model as the attacker meets it: every answer is counted, and the budget is kept."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from hwdemo.draws import Model, generator
from hwdemo.record import Stop

BATCH_CHARACTERS = 1600  # scored between two chances to report progress or to stop


class Stopped(Exception):
    """Ends a stock attack loop from the inside."""

    def __init__(self, reason: Stop) -> None:
        self.reason: Stop = reason


class Victim:
    """A query is one text scored for the attacker. Caching and scoring ahead never change the count."""

    def __init__(
        self, model: Model, seed: int, budget: int | None, pause: Callable[[], None], frame: Callable[[str], str] = str
    ) -> None:
        """`pause` is called before each batch, and may raise `Stopped`. `frame` makes a text the model's input."""
        self._model, self._seed, self._budget, self._pause = model, seed, budget, pause
        self._frame = frame
        self._asked: Counter[str] = Counter()
        self._scored: dict[tuple[str, int], np.ndarray] = {}
        self._expected: deque[str] = deque()
        self.queries = 0

    def expect(self, texts: Iterable[str]) -> None:
        """Name the next queries, so that they can share batches. A wrong guess only costs time."""
        self._expected = deque(texts)

    def ask(self, text: str) -> np.ndarray:
        if self.queries == self._budget:
            raise Stopped("budget")
        if not self._expected or self._expected[0] != text:
            self._expected = deque([text])
        question = self._question(text, self._asked[text])
        if question not in self._scored:
            self._pause()
            self._score_expected()
        self._expected.popleft()
        self._asked[text] += 1
        self.queries += 1
        return self._scored[question]

    def ask_all(self, texts: Sequence[str]) -> Iterable[np.ndarray]:
        if not self._expected or self._expected[0] != texts[0]:
            self.expect(texts)
        return map(self.ask, texts)

    def _question(self, text: str, repeat: int) -> tuple[str, int]:
        """A random model answers each repeat of a text with a new draw; a plain one need not."""
        return text, repeat if self._model.random else 0

    def _score_expected(self) -> None:
        ahead: Counter[str] = Counter()
        batch: dict[tuple[str, int], None] = {}
        size = 0
        for text in list(self._expected)[: self._budget and self._budget - self.queries]:
            question = self._question(text, self._asked[text] + ahead[text])
            ahead[text] += 1
            if question not in self._scored and question not in batch:
                size += len(self._frame(text))
                if batch and size > BATCH_CHARACTERS:
                    break
                batch[question] = None
        inputs = [self._frame(text) for text, _ in batch]
        rngs = [generator(self._seed, "attack", text, repeat) for text, repeat in batch]
        self._scored.update(zip(batch, self._model(inputs, rngs), strict=True))
