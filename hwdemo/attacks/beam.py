"""Our own search: a beam over each word's candidates, on log-odds. It ends by undoing needless edits."""

from collections.abc import Sequence

import numpy as np

from hwdemo.attacks.attackers import Attacker
from hwdemo.attacks.searching import log_odds, undo_needless
from hwdemo.attacks.space import HIDDEN, SearchSpace, Version, with_word

WIDTH = 3
SHARED = 2  # the best version tries all of a word's candidates; the rest of the beam tries only this many of the best

Beam = dict[tuple[str, ...], float]  # version -> its log-odds, lowest first


def beam_search(attacker: Attacker, space: SearchSpace) -> bool:
    state = attacker.state
    start, *hidden = log_odds(attacker, [state.kept, *(state.variant(i, HIDDEN) for i in space.targets)])
    scores = np.zeros(len(space.words))
    scores[list(space.targets)] = start - np.array(hidden)
    order = sorted(space.targets, key=lambda i: -scores[i])
    state.rank(order, scores.tolist())

    beam = {space.original: start}
    for index in order:
        if not (children := _expand(attacker, space, beam, index)):
            continue
        beam = _prune(space, beam | children)
        best = next(iter(beam))
        state.keep(best)
        if beam[best] < 0:
            if attacker.flips(best):
                undo_needless(attacker, space, order)
                return True
            (beam[best],) = log_odds(attacker, [best])  # that score was luck, and would block better versions
    return False


def _expand(attacker: Attacker, space: SearchSpace, beam: Beam, index: int) -> Beam:
    def ask(parents: Sequence[Version], candidates: Sequence[str]) -> Beam:
        versions = [with_word(parent, index, word) for parent in parents for word in candidates]
        return dict(zip(versions, log_odds(attacker, versions), strict=True)) if versions else {}

    parents = [version for version in beam if space.has_room(version, index)]
    first = ask(parents[:1], space.candidates(index))
    return first | ask(parents[1:], [version[index] for version in sorted(first, key=first.__getitem__)[:SHARED]])


def _prune(space: SearchSpace, versions: Beam) -> Beam:
    """The best version for each number of changes, so that some always have room for a later word."""
    beam: Beam = {}
    sizes: set[int] = set()
    for version in sorted(versions, key=versions.__getitem__):
        if len(beam) < WIDTH and (size := len(space.changed(version))) not in sizes and space.accepts(version):
            beam[version] = versions[version]
            sizes.add(size)
    return beam
