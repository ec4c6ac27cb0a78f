"""The search space: which words of one text may change, and into what."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from threading import Lock
from typing import Self

from hwdemo.attacks.context import Context
from hwdemo.core import ConstraintModels, Input
from hwdemo.text.thesaurus import Thesaurus
from hwdemo.text.typos import LONGEST, double_typos, every_typo, is_typo
from hwdemo.text.words import Word, article_for, find_articles

Version = Sequence[str]  # a variant of the text: one lower-case string for each of the original's words
HIDDEN, DELETED = "[UNK]", ""  # these replace a word in a version, to probe its importance
Candidates = Callable[["SearchSpace", int], Iterable[str]]  # lower-case replacements for the word at an index


def with_word(version: Version, index: int, word: str) -> tuple[str, ...]:
    return (*version[:index], word, *version[index + 1 :])


class Constraint:
    """What an attack may not do. Override any of the three tests."""

    def protects(self, text: str, word: Word) -> bool:
        """Whether this word of the input must not be changed."""
        return False

    def allows(self, space: "SearchSpace", index: int, candidate: str) -> bool:
        """Whether the candidate may replace the word at this index."""
        return True

    def accepts(self, space: "SearchSpace", version: Version) -> bool:
        """Whether a whole version is allowed. It is asked only when an attack wants to keep one, so it may be slow."""
        return True


@dataclass(frozen=True)
class EditRules:
    """Limits that hold for every attack, on top of its own constraints."""

    name: str
    title: str
    phrase: str  # its name in a sentence
    description: str
    stay: str  # tells a reader which words never change
    synonyms: Callable[["SearchSpace", Sequence[int]], dict[int, list[str]]]  # for the words at these indices
    constraints: tuple[Constraint, ...] = ()
    max_percent: int = 100  # the percentage of words that may change; at least two always may
    articles_agree: bool = False  # whether `a` and `an` change to agree with a synonym
    # Given an attack's own candidates for a word, returns those that count as synonyms.
    check_swaps: Callable[["SearchSpace", int, list[str]], list[str]] | None = None


@lru_cache(maxsize=512)
def _known_synonyms(*_: Hashable) -> dict[int, list[str]]:
    """The synonyms found so far, by the word's index. Later attacks on the same text get the same dictionary."""
    return {}


class SearchSpace:
    """One text's targets and candidates. The attacks of a race share it, so candidates are found only once."""

    def __init__(
        self,
        source: Input,
        candidates: Candidates,
        constraints: tuple[Constraint, ...],
        rules: EditRules,
        thesaurus: Thesaurus | None,
        constraint_models: ConstraintModels,
    ) -> None:
        self.text, self.premise = source.text, source.premise
        self.thesaurus, self.constraint_models = thesaurus, constraint_models
        self.context = Context(self.text)
        self.words = self.context.words
        self.original = tuple(word.key for word in self.words)
        self.articles = find_articles(self.text, self.words) if rules.articles_agree else []
        self.max_changes = max(2, rules.max_percent * len(self.words) // 100)
        self.slips = 1  # the most in one typo
        self._offer, self._rules, self._constraints = candidates, rules, constraints + rules.constraints
        # The indices of the words that may change.
        self.targets = tuple(
            i for i, word in enumerate(self.words) if not any(c.protects(self.text, word) for c in self._constraints)
        )
        self._candidates: dict[int, list[str]] = {}
        self._synonyms = _known_synonyms(self.text, self.targets, rules.synonyms, thesaurus, constraint_models)
        self._checked_swaps: set[tuple[int, str]] = set()  # what the rules' `check_swaps` has passed
        self._lock = Lock()

    def with_candidates(self, candidates: Candidates, slips: int) -> Self:
        """A copy for one attacker, with other candidates and its own limit on the slips in a typo."""
        own = copy(self)
        own._offer, own.slips, own._candidates = candidates, slips, {}
        return own

    def synonyms(self, index: int) -> list[str]:
        """The synonyms that the edit rules offer for a word. They are found when they are first needed."""
        if index not in self._synonyms:
            self.find_synonyms([index])
        return self._synonyms[index]

    def find_synonyms(self, indices: Iterable[int]) -> None:
        """For a search that will need many words' synonyms: one batch is faster."""
        with self._lock:
            if missing := [i for i in indices if i not in self._synonyms]:
                found = self._rules.synonyms(self, missing)
                self._synonyms.update({i: found.get(i, []) for i in missing})

    def typos(self, index: int) -> list[str]:
        """Every typo of a word that the constraints allow. Of those with two slips, it is a selection."""
        if index not in self.targets or len(word := self.original[index]) > LONGEST:
            return []
        possible = dict.fromkeys([*every_typo(word), *(double_typos(word) if self.slips > 1 else ())])
        return [typo for typo in possible if is_typo(word, typo, self.slips) and self.allows(index, typo)]

    def candidates(self, index: int) -> list[str]:
        """The attack's replacements for a word that every constraint allows, in lower case."""
        if index not in self._candidates:
            offered = list(self._offer(self, index))
            if check := self._rules.check_swaps:
                self._checked_swaps.update((index, candidate) for candidate in check(self, index, offered))
            self._candidates[index] = [candidate for candidate in offered if self.allows(index, candidate)]
        return self._candidates[index]

    def is_synonym(self, index: int, candidate: str) -> bool:
        return (index, candidate) in self._checked_swaps or candidate in self.synonyms(index)

    def allows(self, index: int, candidate: str) -> bool:
        return all(constraint.allows(self, index, candidate) for constraint in self._constraints)

    def changed(self, version: Version) -> list[int]:
        """The indices at which a version differs from the input. An article does not count."""
        return [i for i, word in enumerate(version) if word != self.original[i] and i not in self.articles]

    def has_room(self, version: Version, index: int) -> bool:
        """Whether this word can change too, within the limit on changed words."""
        return len({*self.changed(version), index}) <= self.max_changes

    def accepts(self, version: Version) -> bool:
        """Whether a version satisfies every constraint and the limit on changed words."""
        changed = self.changed(version)
        if len(changed) > self.max_changes or not all(
            i in self.targets and self.allows(i, version[i]) for i in changed
        ):
            return False
        return all(constraint.accepts(self, self.with_articles(version)) for constraint in self._constraints)

    def with_articles(self, version: Version) -> tuple[str, ...]:
        """The version, with `a` or `an` to suit each synonym."""
        agreeing = list(version)
        for i in self.articles:
            if version[i] not in (HIDDEN, DELETED):
                changed = version[i + 1] not in (self.original[i + 1], HIDDEN, DELETED)
                swapped = changed and self.is_synonym(i + 1, version[i + 1])
                agreeing[i] = article_for(version[i + 1]) if swapped else self.original[i]
        return tuple(agreeing)
