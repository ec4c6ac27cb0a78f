"""Steps that our own searches share."""

from collections.abc import Sequence

import numpy as np

from hwdemo.attacks.attackers import Attacker
from hwdemo.attacks.space import SearchSpace, Version

QUERIES = 1000  # the default budget of `deep` and `decisions`


def log_odds(attacker: Attacker, versions: Sequence[Version]) -> list[float]:
    """The label's log-odds against its best rival. Unlike a probability, they do not saturate."""
    logs = np.log(attacker.score(versions).clip(min=np.finfo(float).tiny))
    return (logs[:, attacker.label] - np.delete(logs, attacker.label, axis=1).max(axis=1)).tolist()


def undo_needless(attacker: Attacker, space: SearchSpace, order: Sequence[int]) -> None:
    """Undo each edit that the flip does not need, the least important first. One edit always stays."""
    state = attacker.state
    for index in reversed(order):
        changed, undone = space.changed(state.kept), state.variant(index, space.original[index])
        if index in changed and len(changed) > 1 and space.accepts(undone) and attacker.flips(undone):
            state.keep(undone)
