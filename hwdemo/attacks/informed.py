"""The moves of an attacker who knows what a model restores. It runs the restoration itself, which costs no query."""

from collections.abc import Iterable
from dataclasses import dataclass

from more_itertools import unique_everseen

from hwdemo.attacks.constraints import Constraint
from hwdemo.attacks.moves import Moves
from hwdemo.core.model import Restore, read_restored
from hwdemo.text.slips import LONGEST, every_slip
from hwdemo.text.typos import is_readable_typo

TYPOS = 12  # of each word, besides the attack's own candidates


@dataclass(frozen=True)
class Survives(Constraint):
    """Rules out the edits that the model would undo."""

    restore: Restore

    def read(self, key: str) -> str:
        return read_restored(key, self.restore)

    def allows(self, moves: Moves, index: int, key: str) -> bool:
        return self.read(key) != self.read(moves.original[index])


def informed_moves(moves: Moves, restore: Restore) -> Moves:
    """Adds the readable typos that the model misreads, and keeps one candidate for each reading."""
    survives = Survives(restore)

    def candidates(own: Moves, index: int) -> Iterable[str]:
        word = own.original[index]
        slips = every_slip(word) if index in own.targets and len(word) <= LONGEST else ()
        typos = [typo for typo in slips if is_readable_typo(word, typo) and own.allows(index, typo)]
        typos.sort(key=lambda typo: survives.read(typo) == typo)  # those read as another word come first
        typos = list(unique_everseen(typos, survives.read))[:TYPOS]
        return unique_everseen([*moves.candidates(index), *typos], survives.read)

    return moves.changed_to(candidates, survives)
