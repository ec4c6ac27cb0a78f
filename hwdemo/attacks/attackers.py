"""The attackers. A search scores texts through an attacker, which decides how many queries each text takes."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from hwdemo.attacks.space import SearchSpace, Version
from hwdemo.attacks.state import AttackState, BudgetSpent, is_probe
from hwdemo.core import Input, Registry
from hwdemo.core.draws import generator, is_wrong

NAGS = 100

# A search queries through the attacker, and calls `rank` and `keep` on its state. It returns whether it claims a flip.
Search = Callable[["Attacker", SearchSpace], bool]


class Attacker:
    """The base attacker makes one query for each text, and trusts the answer."""

    name: str
    title: str
    description: str
    gave_up = "The attack ran out of edits to try."
    knows = True  # whether it knows that the model is random, and so distrusts the model's first answer
    uses_draws = False  # whether `attacker_draws` matters to it
    searches = True  # whether it edits the text at all
    ranks = True  # whether the order of words comes from the model's answers
    source: str | None = None  # the model that it searches on, before it submits the result to the real one

    def __init__(self, state: AttackState, label: int) -> None:
        """`label` is the answer under attack."""
        self.state, self.label, self.seed, self.draws = state, label, state.config.seed, state.config.attacker_draws
        self.rng = generator(self.seed, "order", Input(state.space.text), 0)
        self._flipped: set[Version] = set()  # the versions that it believes to fool the model

    def attack(self, search: Search) -> bool:
        """Returns whether it claims a flip."""
        try:
            return search(self, self.state.space)
        except BudgetSpent:
            if self.state.kept in self._flipped:  # the search had succeeded, and was only undoing needless edits
                return True
            raise

    def expect(self, versions: Iterable[Version]) -> None:
        """Announce the versions that will be scored next, so that they can be batched."""
        self.state.expect(versions)

    def score(self, versions: Sequence[Version]) -> np.ndarray:
        """Probabilities [version, label]."""
        return self.state.ask(versions)

    def flips(self, version: Version) -> bool:
        """Whether it believes that this version fools the model."""
        if flips := self._finds_flip(version):
            self._flipped.add(self.state.space.with_articles(version))
        return flips

    def _finds_flip(self, version: Version) -> bool:
        return bool(is_wrong(self.score([version]), self.label))

    def _is_wrong(self, version: Version) -> bool:
        """Whether a single query gives a wrong answer."""
        return bool(is_wrong(self.state.ask([version]), self.label))


ATTACKERS: Registry[type[Attacker]] = Registry()


@ATTACKERS.register
class Standard(Attacker):
    name = title = "standard"
    description = "The paper’s attacker, who does not know that the model is random."
    knows = False


class _Confirms(Attacker):
    uses_draws = True

    def _finds_flip(self, version: Version) -> bool:
        return super()._finds_flip(version) and all(self._is_wrong(version) for _ in range(self.draws))


@ATTACKERS.register
class Averaging(_Confirms):
    name = title = "averaging"
    description = (
        "The attacker asks each question several times and averages the answers, and confirms a flip before it stops."
    )

    def expect(self, versions: Iterable[Version]) -> None:
        super().expect(self._repeat(versions))

    def score(self, versions: Sequence[Version]) -> np.ndarray:
        return super().score(self._repeat(versions)).reshape(len(versions), self.draws, -1).mean(axis=1)

    def _repeat(self, versions: Iterable[Version]) -> list[Version]:
        return [version for version in versions for _ in range(self.draws)]


@ATTACKERS.register
class Confirming(_Confirms):
    name = title = "confirming"
    description = "The attacker asks again before it believes a flip, and goes on if it was luck."


@ATTACKERS.register
class Transfer(Attacker):
    name = title = "transfer"
    description = "The attacker works on ORIG, then submits that text once."
    gave_up = "The text made for ORIG did not fool it."
    source = "orig"

    def attack(self, search: Search) -> bool:
        with self.state.on_source():
            fooled_source = super().attack(search)
        self.state.update(source_held=not fooled_source)
        return self._is_wrong(self.state.kept)


class _SkipsProbes(Attacker):
    """Answers some importance probes with random probabilities, without querying the model."""

    def skips(self, version: Version) -> bool:
        return is_probe(version)

    def expect(self, versions: Iterable[Version]) -> None:
        super().expect(version for version in versions if not self.skips(version))

    def score(self, versions: Sequence[Version]) -> np.ndarray:
        answers = iter(super().score([version for version in versions if not self.skips(version)]))
        return np.array([self._make_up() if self.skips(version) else next(answers) for version in versions])

    def _make_up(self) -> np.ndarray:
        classes, confidence = len(self.state.model.labels), self.rng.uniform(0.51, 1)
        return np.where(np.arange(classes) == self.label, confidence, (1 - confidence) / (classes - 1))


@ATTACKERS.register
class RandomOrder(_SkipsProbes):
    name, title = "random_order", "random order"
    description = "The attacker takes the words in random order; its ranking scores are made up, and free."
    ranks = False


class ProbesTargets(_SkipsProbes):
    """`Standard`, for when only the order of the targets matters. Probes of other words do not affect it."""

    knows = False

    def skips(self, version: Version) -> bool:
        space = self.state.space
        return is_probe(version) and not any(is_probe(version[i : i + 1]) for i in space.targets)


@ATTACKERS.register
class Nagging(Attacker):
    name = title = "nagging"
    description = f"The attacker changes nothing, and asks up to {NAGS} times until the model slips."
    gave_up = "The model never slipped."
    searches = False

    def attack(self, search: Search) -> bool:
        self.expect([self.state.kept] * NAGS)
        return any(self._is_wrong(self.state.kept) for _ in range(NAGS))
