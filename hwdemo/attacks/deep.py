"""Our strongest search: several greedy rounds over the words, each with more of their synonyms and typos."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from hwdemo.attacks.attackers import Attacker
from hwdemo.attacks.searching import log_odds, undo_needless
from hwdemo.attacks.space import HIDDEN, SearchSpace, with_word

ROUNDS = (16, 24, 48, 64, 96, 128, 128, 128)  # in each, how many new candidates a word gets
WIDE_ROUNDS = 2  # later ones take only the words whose candidates did most harm
SPARE_WORDS = 1  # how many more of those there are than may change
RETRIED = 4  # a word's best candidates so far, which it tries again beside the other words' new edits
# On a random model: how many of the best candidates are asked again, and how often.
REPEATS = ((6, 2), (3, 4))
PROBES = 3  # answers to each ranking probe of a random model
CONFIRMATIONS = 8  # wrong answers in a row, before a random model counts as flipped

Words = tuple[str, ...]


def deep_search(attacker: Attacker, space: SearchSpace) -> bool:
    return DeepSearch(attacker, space).run()


class DeepSearch:
    def __init__(self, attacker: Attacker, space: SearchSpace) -> None:
        self.attacker, self.space, self.state = attacker, space, attacker.state
        self.random = self.state.model.random
        self.answers: defaultdict[Words, list[float]] = defaultdict(list)  # every log-odds that a version got
        self.best: Words = space.original
        self.gains: defaultdict[int, float] = defaultdict(float)  # by word index: how far its edit lowered the odds
        self.harm: defaultdict[int, dict[str, float]] = defaultdict(dict)  # the same for each candidate that it tried

    def run(self) -> bool:
        order = self.rank()
        for number, size in enumerate(ROUNDS):
            for index in order if number < WIDE_ROUNDS else self.most_harmful():
                if not (candidates := self.next_candidates(index, size)):
                    continue
                self.improve(index, candidates)
                if self.has_flipped():
                    if not self.random:  # there, every edit adds to the share of wrong answers
                        undo_needless(self.attacker, self.space, order)
                    return True
        return False

    def most_harmful(self) -> list[int]:
        harms = {index: max(harm.values()) for index, harm in self.harm.items() if harm}
        return sorted(harms, key=lambda index: -harms[index])[: self.space.max_changes + SPARE_WORDS]

    def next_candidates(self, index: int, size: int) -> list[str]:
        """Untried candidates, and the most harmful of those that were tried only beside other edits."""
        harm, every = self.harm[index], self.space.candidates(index)
        base, _ = self.room_for(index)
        new = [candidate for candidate in every if candidate not in harm][:size]
        known = sorted(harm, key=lambda candidate: -harm[candidate])
        again = [candidate for candidate in known if with_word(base, index, candidate) not in self.answers]
        return new + again[: RETRIED + size - len(new)]

    def room_for(self, index: int) -> tuple[Words, float]:
        """The best text, without its weakest edit if this word could not change otherwise; and that edit's gain."""
        if self.space.has_room(self.best, index):
            return self.best, 0.0
        weakest = min(self.space.changed(self.best), key=self.gains.__getitem__)
        return with_word(self.best, weakest, self.space.original[weakest]), self.gains[weakest]

    def ask(self, versions: Sequence[Words], times: int = 1) -> None:
        repeated = [version for version in versions for _ in range(times)]
        for version, value in zip(repeated, log_odds(self.attacker, repeated), strict=True):
            self.answers[version].append(value)

    def odds(self, version: Words) -> float:
        return fmean(self.answers[version])

    def rank(self) -> list[int]:
        probes = {i: with_word(self.best, i, HIDDEN) for i in self.space.targets}
        self.ask([self.best, *probes.values()], PROBES if self.random else 1)
        scores = np.zeros(len(self.space.words))
        scores[list(probes)] = [self.odds(self.best) - self.odds(probe) for probe in probes.values()]
        order = sorted(probes, key=lambda i: -scores[i])
        self.state.rank(order, scores.tolist())
        return order

    def improve(self, index: int, candidates: Sequence[str]) -> None:
        """Keep the word's best candidate, unless the text is better without. To make room, the weakest edit goes."""
        base, given_up = self.room_for(index)
        earlier = self.gains[index] if index in self.space.changed(self.best) else 0.0
        versions = tried = [with_word(base, index, candidate) for candidate in candidates]
        self.ask(versions)
        for count, times in REPEATS if self.random else ():
            versions = sorted(versions, key=self.odds)[:count]
            self.ask([*versions, self.best], times)
        without = self.odds(self.best) + earlier + given_up  # an estimate for the text with this word unchanged
        self.harm[index] |= {version[index]: without - self.odds(version) for version in tried}
        # A tie goes to the new version, so that the search moves on where the scores are flat.
        better = (version for version in sorted(versions, key=self.odds) if self.odds(version) <= self.odds(self.best))
        if kept := next(filter(self.state.keep, better), None):
            self.best, self.gains[index] = kept, self.harm[index][kept[index]]

    def has_flipped(self) -> bool:
        if self.odds(self.best) >= 0 or self.best == self.space.original:
            return False
        if self.random:
            self.ask([self.best], CONFIRMATIONS)
            if max(self.answers[self.best][-CONFIRMATIONS:]) >= 0:
                return False
        return self.attacker.flips(self.state.kept)
