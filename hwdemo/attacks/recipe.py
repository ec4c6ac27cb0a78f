"""An attack is a search, a source of candidates and a list of constraints."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

from hwdemo.attacks.attackers import Attacker
from hwdemo.attacks.constraints import Constraint
from hwdemo.attacks.moves import Moves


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
    candidates: Callable[[Moves, int], Iterable[str]]  # lower-case replacements for the word of that number
    constraints: tuple[Constraint, ...]
    probes_by_deleting: bool = False
    flees_first_draw: bool = False  # unless the attacker knows better
