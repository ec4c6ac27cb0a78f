"""The attackers who know our hardened model's restoration, and run it on their own computer at no cost in queries."""

from collections.abc import Iterable, Sequence
from functools import partial
from zlib import crc32

import numpy as np
from more_itertools import unique_everseen

from hwdemo.attacks.attackers import ATTACKERS, Attacker, Search
from hwdemo.attacks.space import SearchSpace, Version, with_word
from hwdemo.attacks.state import AttackState
from hwdemo.core import Input, Model
from hwdemo.core.threads import check_cancel
from hwdemo.text.words import edit_input

ADDED_TYPOS = 128  # the most typos that are added to a word's candidates


def as_read(model: Model, texts: Sequence[Input]) -> list[Input]:
    """The texts after the model's restoration, if it has one."""
    return list(map(edit_input, texts, model.restore(texts)) if model.restore else texts)


@ATTACKERS.register
class Informed(Attacker):
    name = title = "informed"
    description = (
        "The attacker knows how our hardened model restores words. It tries first the typos that would be misread, "
        "and spends no query on an edit that would be undone."
    )
    slips = 1  # the most in one word

    def __init__(self, state: AttackState, label: int) -> None:
        super().__init__(state, label)
        self._answers: dict[Input, np.ndarray] = {}  # by the text that the model reads

    def attack(self, search: Search) -> bool:
        if self.state.model.restore or self.slips > 1:
            usual = self.state.space
            self.state.space = usual.with_candidates(partial(self._candidates, usual), self.slips)
        return super().attack(search)

    def expect(self, versions: Iterable[Version]) -> None:
        if self.state.model.restore:
            versions = self._unasked(versions := list(versions), self._read(versions)).values()
        super().expect(versions)

    def score(self, versions: Sequence[Version]) -> np.ndarray:
        if not self.state.model.restore:
            return super().score(versions)
        if new := self._unasked(versions, readings := self._read(versions)):
            self._answers.update(zip(new, super().score(list(new.values())), strict=True))
        return np.array([self._answers[reading] for reading in readings])

    def _unasked(self, versions: Sequence[Version], readings: Sequence[Input]) -> dict[Input, Version]:
        """The first version of each reading that has no answer yet."""
        pairs = unique_everseen(zip(readings, versions, strict=True), lambda pair: pair[0])
        return {reading: version for reading, version in pairs if reading not in self._answers}

    def _read(self, versions: Sequence[Version]) -> list[Input]:
        check_cancel()
        return as_read(self.state.model, list(map(self.state.to_input, versions)))

    def _candidates(self, usual: SearchSpace, own: SearchSpace, index: int) -> list[str]:
        """One candidate for each way in which the word can be misread, and then the attack's other candidates.

        Those others are read correctly in the original text, but may not be once their neighbours have changed.
        """
        offered, typos = usual.candidates(index), sorted(own.typos(index), key=lambda typo: crc32(typo.encode()))
        every = list(dict.fromkeys([own.original[index], *offered, *typos]))
        versions = [with_word(own.original, index, word) for word in every]
        readings = self._read(versions)
        misread = [i for i in unique_everseen(range(len(every)), readings.__getitem__) if i]
        # A typo that becomes another word does more harm than one that stays as it is.
        misread.sort(key=lambda i: every[i] in typos and readings[i] == self.state.to_input(versions[i]))
        added = [i for i in misread if every[i] not in offered][:ADDED_TYPOS]
        return list(dict.fromkeys([*(every[i] for i in misread if i in added or every[i] in offered), *offered]))


@ATTACKERS.register
class TwoSlips(Informed):
    name, title = "two_slips", "two slips"
    description = "The informed attacker breaks our rule for typos, with two slips in a word of six letters or more."
    slips = 2
