"""An attack is a search, a source of candidates and a list of constraints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from hwdemo.attacks.attackers import Attacker
from hwdemo.attacks.state import EditState
from hwdemo.core import Embed
from hwdemo.text.thesaurus import Thesaurus
from hwdemo.text.words import Word, split_words

Candidates = Callable[[int], list[str]]  # a word's number -> lower-case replacements for it


class Constraint:
    """Override either test."""

    def protects(self, text: str, word: Word) -> bool:
        """Whether this word of the input must stay."""
        return False

    def allows(self, state: EditState, index: int, key: str) -> bool:
        """Whether the kept text may have `key` as its word number `index`."""
        return True


@dataclass
class Moves:
    """What a search may try."""

    state: EditState
    source: Candidates
    constraints: Sequence[Constraint]
    embed: Embed  # for a search that compares meanings

    def allows(self, index: int, key: str) -> bool:
        return all(constraint.allows(self.state, index, key) for constraint in self.constraints)

    def candidates(self, index: int) -> list[str]:
        return [key for key in self.source(index) if self.allows(index, key)]


class Search(Protocol):
    def __call__(self, attacker: Attacker, moves: Moves, /) -> bool:
        """Ask through `attacker`, and `rank` and `keep` in its state. Returns whether it claims a flip."""


@dataclass(frozen=True, kw_only=True)
class Attack:
    name: str
    title: str
    description: str
    score: str  # what a word's score in its ranking means
    search: Search
    candidates: Callable[[str, Thesaurus | None], Candidates]  # for one text
    constraints: tuple[Constraint, ...]
    probes_by_deleting: bool = False
    flees_first_draw: bool = False  # unless the attacker knows better

    def targets(self, text: str) -> list[int]:
        """The numbers of the words that it may change."""
        words = enumerate(split_words(text))
        return [i for i, word in words if not any(constraint.protects(text, word) for constraint in self.constraints)]
