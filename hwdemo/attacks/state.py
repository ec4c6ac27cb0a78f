"""What an attack has asked, ranked and kept so far."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from hwdemo.attacks.victim import Victim
from hwdemo.core import Edit, Input, Step, Target
from hwdemo.core.record import Change, Kind
from hwdemo.text.words import edit_input, split_words, written

# A version of the text is one lower-case key for each of its words. These two keys probe a word.
Keys = Sequence[str]
HIDDEN, DELETED = "[UNK]", ""


def is_probe(keys: Keys) -> bool:
    return HIDDEN in keys or DELETED in keys


class EditState:
    def __init__(self, source: Input, labels: Sequence[str], victim: Victim, targets: Collection[int]) -> None:
        """`targets` holds the numbers of the words that may change."""
        self.source, self.labels, self.victim, self.targets = source, labels, victim, targets
        self.words = split_words(source.text)
        self.original = self.kept = tuple(word.key for word in self.words)
        self.log: list[Edit] = []  # every change that was kept, in order, also those that undo another
        self.steps: list[Step] = []
        self.ranking: tuple[Target, ...] = ()
        self.ranking_queries: int | None = None

    def variant(self, index: int, key: str) -> Keys:
        """The kept text with one more word changed."""
        return (*self.kept[:index], key, *self.kept[index + 1 :])

    def keep(self, keys: Keys) -> None:
        """Make this the attack's text. Any words may change, again or back to what they were."""
        for word, old, new in zip(self.words, self.kept, keys, strict=True):
            if new != old and written(word, new) != written(word, old):
                self.log.append(Edit(*word, written(word, new), self.victim.queries))
        self.kept = tuple(keys)

    def rank(self, order: Sequence[int], scores: Sequence[float]) -> None:
        """End the ranking stage. `order` lists word numbers; `scores` has one entry for every word."""
        self.ranking = tuple(Target(*self.words[i], float(scores[i])) for i in order if i in self.targets)
        self.ranking_queries = self.victim.queries

    def expect(self, versions: Iterable[Keys]) -> None:
        self.victim.expect(map(self._input, versions))

    def ask(self, versions: Sequence[Keys]) -> np.ndarray:
        answers = []
        for keys, answer in zip(versions, self.victim.ask_all(list(map(self._input, versions))), strict=True):
            answers.append(answer)
            self.steps.append(self._step(keys, answer))
        return np.array(answers)

    def _input(self, keys: Keys) -> Input:
        changed = [(word, key) for word, old, key in zip(self.words, self.original, keys, strict=True) if key != old]
        hidden = tuple((word.start, word.end) for word, key in changed if key == HIDDEN)
        edits = [Edit(*word, written(word, key)) for word, key in changed if key != HIDDEN]
        return edit_input(self.source._replace(hidden=hidden), edits)

    def _step(self, keys: Keys, answer: np.ndarray) -> Step:
        changes = [
            Change(word.start, word.end, None if new in (HIDDEN, DELETED) else written(word, new))
            for word, old, new in zip(self.words, self.kept, keys, strict=True)
            if new != old
        ]
        label, probabilities = self.labels[int(answer.argmax())], dict(zip(self.labels, answer.tolist(), strict=True))
        if not changes:
            return Step("check", None, None, None, label, probabilities)
        first, *others = changes
        kind: Kind = "probe" if is_probe(keys) else "candidate"
        return Step(kind, first.start, first.end, first.after, label, probabilities, tuple(others))
