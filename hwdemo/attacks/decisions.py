"""A search that reads only the model's decisions, so that hiding or distorting the scores does not hinder it.

It edits too many words at random until the answer flips, and then takes edits away while it stays flipped.
"""

from collections.abc import Sequence

from hwdemo.attacks.attackers import Attacker
from hwdemo.attacks.space import SearchSpace, Version
from hwdemo.core.draws import is_wrong

BATCH = 16
STARTS = 20  # batches of random texts without a flip, after which it gives up
PATIENCE = 6  # batches that remove no edit, after which it starts again
CONFIRMATIONS = 4  # further wrong answers, before a random model counts as flipped

Edits = dict[int, str]  # a word's index -> its replacement


def decision_search(attacker: Attacker, space: SearchSpace) -> bool:
    return DecisionSearch(attacker, space).run()


class DecisionSearch:
    def __init__(self, attacker: Attacker, space: SearchSpace) -> None:
        self.attacker, self.space, self.rng = attacker, space, attacker.rng
        space.find_synonyms(space.targets)
        self.editable = [i for i in space.targets if space.candidates(i)]

    def run(self) -> bool:
        state, misses = self.attacker.state, 0
        state.rank(self.space.targets, [0.0] * len(self.space.words))
        while self.editable and misses < STARTS:
            edits = self.first_flip([self.drawn(self.some_words()) for _ in range(BATCH)])
            version = edits and self.version(self.shrink(edits))
            if version and state.keep(version) and self.attacker.flips(state.kept):
                return True
            misses += 1
        return False

    def some_words(self) -> list[int]:
        """From as many as the rules allow to all. Editing them all can erase what would mislead the model."""
        most = len(self.editable)
        count = self.rng.integers(min(self.space.max_changes, most), most + 1)
        return self.rng.permutation(self.editable)[:count].tolist()

    def drawn(self, indices: Sequence[int]) -> Edits:
        """A random candidate for each of these words."""
        choices = {i: self.space.candidates(i) for i in indices}
        return {i: candidates[self.rng.integers(len(candidates))] for i, candidates in choices.items()}

    def shrink(self, edits: Edits) -> Edits:
        """Take edits away until few enough are left. Where none can go, drop one and draw another anew."""
        stalled = 0
        while len(edits) > self.space.max_changes and stalled < PATIENCE:
            trials = []
            for number in range(BATCH if stalled else min(BATCH, len(edits))):
                order = self.rng.permutation(list(edits)).tolist() if stalled else [*edits][number:] + [*edits][:number]
                trials.append({i: edits[i] for i in order[1:]} | self.drawn(order[1:2] if stalled else []))
            smaller = self.first_flip(trials)
            edits, stalled = (smaller, 0) if smaller else (edits, stalled + 1)
        return edits

    def first_flip(self, trials: list[Edits]) -> Edits | None:
        """The trial with the fewest edits among those that flip the answer. Many typos can make a text too long."""
        if not (trials := [trial for trial in trials if self.attacker.state.fits(self.version(trial))]):
            return None
        wrong = is_wrong(self.attacker.score(list(map(self.version, trials))), self.attacker.label)
        flips = sorted((trial for trial, flipped in zip(trials, wrong, strict=True) if flipped), key=len)
        return next(filter(self.is_no_luck, flips), None)

    def is_no_luck(self, edits: Edits) -> bool:
        repeats = range(CONFIRMATIONS if self.attacker.state.model.random else 0)
        return all(is_wrong(self.attacker.score([self.version(edits)]), self.attacker.label) for _ in repeats)

    def version(self, edits: Edits) -> Version:
        return tuple(edits.get(i, word) for i, word in enumerate(self.space.original))
