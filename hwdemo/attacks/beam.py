"""Our own search: a beam over each word's candidates, on log-odds. It ends by undoing needless edits."""

from collections.abc import Sequence

import numpy as np

from hwdemo.attacks.attackers import Attacker
from hwdemo.attacks.moves import HIDDEN, Keys, Moves

WIDTH = 3
SHARED = 2  # of a word's candidates, the best so many are tried on the rest of the beam too

Beam = dict[tuple[str, ...], float]  # version -> its log-odds, lowest first


def beam_search(attacker: Attacker, moves: Moves) -> bool:
    state = attacker.state
    start, *hidden = _log_odds(attacker, [state.kept, *(state.variant(i, HIDDEN) for i in moves.targets)])
    scores = np.zeros(len(moves.words))
    scores[list(moves.targets)] = start - np.array(hidden)
    order = sorted(moves.targets, key=lambda i: -scores[i])
    state.rank(order, scores.tolist())

    beam = {moves.original: start}
    for index in order:
        if not (children := _expand(attacker, moves, beam, index)):
            continue
        beam = _prune(moves, beam | children)
        best = next(iter(beam))
        state.keep(best)
        if beam[best] < 0:
            if attacker.flips(best):
                _undo_needless(attacker, moves, order)
                return True
            (beam[best],) = _log_odds(attacker, [best])  # that score was luck, and would block better versions
    return False


def _log_odds(attacker: Attacker, versions: Sequence[Keys]) -> list[float]:
    """Of the label against its best rival. Unlike a probability, this still moves when the softmax is saturated."""
    logs = np.log(attacker.score(versions).clip(min=np.finfo(float).tiny))
    return (logs[:, attacker.label] - np.delete(logs, attacker.label, axis=1).max(axis=1)).tolist()


def _expand(attacker: Attacker, moves: Moves, beam: Beam, index: int) -> Beam:
    def ask(parents: Sequence[Keys], keys: Sequence[str]) -> Beam:
        versions = [(*parent[:index], key, *parent[index + 1 :]) for parent in parents for key in keys]
        return dict(zip(versions, _log_odds(attacker, versions), strict=True)) if versions else {}

    parents = [version for version in beam if moves.has_room(version, index)]
    first = ask(parents[:1], moves.candidates(index))
    return first | ask(parents[1:], [version[index] for version in sorted(first, key=first.__getitem__)[:SHARED]])


def _prune(moves: Moves, versions: Beam) -> Beam:
    """The best version for each number of changes, so that some always have room for a later word."""
    beam: Beam = {}
    sizes: set[int] = set()
    for version in sorted(versions, key=versions.__getitem__):
        if len(beam) < WIDTH and (size := len(moves.changed(version))) not in sizes and moves.accepts(version):
            beam[version] = versions[version]
            sizes.add(size)
    return beam


def _undo_needless(attacker: Attacker, moves: Moves, order: Sequence[int]) -> None:
    """From the least important word on. One edit always stays."""
    state = attacker.state
    for index in reversed(order):
        changed, undone = moves.changed(state.kept), state.variant(index, moves.original[index])
        if index in changed and len(changed) > 1 and moves.accepts(undone) and attacker.flips(undone):
            state.keep(undone)
