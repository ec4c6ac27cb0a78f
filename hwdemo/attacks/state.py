"""What an attack has asked, ranked and kept so far."""

from collections.abc import Iterable, Sequence

import numpy as np

from hwdemo.attacks.moves import DELETED, HIDDEN, Keys, Moves
from hwdemo.attacks.victim import Victim
from hwdemo.core import Edit, Input, Step, Target
from hwdemo.core.record import Change, Kind
from hwdemo.text.words import edit_input, written


def is_probe(keys: Keys) -> bool:
    return HIDDEN in keys or DELETED in keys


class EditState:
    def __init__(self, moves: Moves, premise: str | None, labels: Sequence[str], victim: Victim) -> None:
        self.moves, self.labels, self.victim = moves, labels, victim
        self.source, self.words, self.kept = Input(moves.text, premise), moves.words, moves.original
        self.answered: Keys = self.kept  # what had been kept when the model last answered
        self.log: list[Edit] = []  # every change that was kept, in order, also those that undo another
        self.steps: list[Step] = []
        self.ranking: tuple[Target, ...] = ()
        self.ranking_queries: int | None = None

    def variant(self, index: int, key: str) -> Keys:
        """The kept text with one more word changed."""
        return (*self.kept[:index], key, *self.kept[index + 1 :])

    def keep(self, keys: Keys) -> bool:
        """Make this the attack's text, if the rules accept it. Any words may change, also again or back."""
        if not self.moves.accepts(keys := self.moves.with_articles(keys)):
            return False
        for i, (word, old, new) in enumerate(zip(self.words, self.kept, keys, strict=True)):
            if new != old and written(word, new) != written(word, old):
                self.log.append(Edit(*word, written(word, new), self.victim.queries, article=i in self.moves.articles))
        self.kept = keys
        return True

    def rank(self, order: Sequence[int], scores: Sequence[float]) -> None:
        """End the ranking stage. `order` lists word numbers; `scores` has one entry for every word."""
        self.ranking = tuple(Target(*self.words[i], float(scores[i])) for i in order if i in self.moves.targets)
        self.ranking_queries = self.victim.queries

    def expect(self, versions: Iterable[Keys]) -> None:
        self.victim.expect(map(self._input, versions))

    def ask(self, versions: Sequence[Keys]) -> np.ndarray:
        answers = []
        for keys, answer in zip(versions, self.victim.ask_all(list(map(self._input, versions))), strict=True):
            answers.append(answer)
            self.steps.append(self._step(keys, answer))
        self.answered = self.kept
        return np.array(answers)

    def _input(self, keys: Keys) -> Input:
        versions = zip(self.words, self.moves.original, self.moves.with_articles(keys), strict=True)
        changed = [(word, key) for word, old, key in versions if key != old]
        hidden = tuple((word.start, word.end) for word, key in changed if key == HIDDEN)
        edits = [Edit(*word, written(word, key)) for word, key in changed if key != HIDDEN]
        return edit_input(self.source._replace(hidden=hidden), edits)

    def _step(self, keys: Keys, answer: np.ndarray) -> Step:
        keys = self.moves.with_articles(keys)
        differing = [i for i, (old, new) in enumerate(zip(self.kept, keys, strict=True)) if new != old]
        changes = [
            Change(*self.words[i][:2], None if keys[i] in (HIDDEN, DELETED) else written(self.words[i], keys[i]))
            for i in sorted(differing, key=self.moves.articles.__contains__)
        ]
        label, probabilities = self.labels[int(answer.argmax())], dict(zip(self.labels, answer.tolist(), strict=True))
        if not changes:
            return Step("check", None, None, None, label, probabilities)
        first, *others = changes
        kind: Kind = "probe" if is_probe(keys) else "candidate"
        return Step(kind, first.start, first.end, first.after, label, probabilities, tuple(others))
