"""How an attacker turns a stock loop's questions into queries. It pays for every one that reaches the model."""

from collections.abc import Iterable, Sequence

import numpy as np

from hwdemo.attacks.search import Draft, Search
from hwdemo.draws import generator


class Tactic:
    """One draw for each question, believed at once. It aims at the label under attack."""

    aims = True
    ranks = True  # whether the order of words comes from the model's answers

    def __init__(self, search: Search, label: int, seed: int, draws: int) -> None:
        self.search, self.label, self.draws = search, label, draws
        self.rng = generator(seed, "order", search.text, 0)

    def expect(self, drafts: Iterable[Draft]) -> None:
        """Name the next questions, so that they can share batches."""
        self.search.victim.expect(drafts)

    def score(self, drafts: Sequence[Draft]) -> np.ndarray:
        return self.search.ask(drafts)

    def check(self, draft: Draft) -> int:
        """The answer that the loop should believe."""
        return int(self.score([draft]).argmax())


class Standard(Tactic):
    """The paper's attacker. Its TextFooler flees from its own first draw, whatever that was."""

    aims = False


class Confirming(Tactic):
    """Believes a flip only if each of `draws` further draws is wrong too."""

    def check(self, draft: Draft) -> int:
        answer = super().check(draft)
        again = (int(self.search.ask([draft]).argmax()) for _ in range(self.draws))
        return self.label if answer == self.label or self.label in again else answer


class Averaging(Confirming):
    def expect(self, drafts: Iterable[Draft]) -> None:
        super().expect(self._repeat(drafts))

    def score(self, drafts: Sequence[Draft]) -> np.ndarray:
        return super().score(self._repeat(drafts)).reshape(len(drafts), self.draws, -1).mean(axis=1)

    def _repeat(self, drafts: Iterable[Draft]) -> list[Draft]:
        return [draft for draft in drafts for _ in range(self.draws)]


class RandomOrder(Tactic):
    """Makes up the answer to every probe, so the words come in random order and their ranking is free."""

    ranks = False

    def expect(self, drafts: Iterable[Draft]) -> None:
        super().expect(draft for draft in drafts if not draft.is_probe)

    def score(self, drafts: Sequence[Draft]) -> np.ndarray:
        real = [draft for draft in drafts if not draft.is_probe]
        answers = iter(super().score(real) if real else ())
        return np.array([self._make_up() if draft.is_probe else next(answers) for draft in drafts])

    def _make_up(self) -> np.ndarray:
        classes, confidence = len(self.search.labels), self.rng.uniform(0.51, 1)
        return np.where(np.arange(classes) == self.label, confidence, (1 - confidence) / (classes - 1))


TACTICS = {
    "standard": Standard,
    "averaging": Averaging,
    "confirming": Confirming,
    "transfer": Tactic,
    "random_order": RandomOrder,
}
