"""A model as attacks see it: texts in, probabilities out."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from hwdemo.core.record import Edit, apply_edits

MASK = "[MASK]"


class Input(NamedTuple):
    """What a model reads. In the place of a hidden word it should see its own unknown token."""

    text: str
    premise: str | None = None
    hidden: tuple[tuple[int, int], ...] = ()  # the start and end of each hidden word, in order

    @property
    def visible(self) -> list[str]:
        """The parts of the text around the hidden words."""
        bounds = [0, *(bound for span in self.hidden for bound in span), len(self.text)]
        return [self.text[start:end] for start, end in zip(bounds[::2], bounds[1::2], strict=True)]

    @property
    def placed(self) -> list[tuple[str, int]]:
        """Each visible part, with its start."""
        return list(zip(self.visible, [0, *(end for _, end in self.hidden)], strict=True))

    def fill(self, token: str) -> str:
        """The text, with `token` for each hidden word."""
        return token.join(self.visible)

    @property
    def key(self) -> str:
        """For hashing into seeds and fingerprints. No accepted text holds the two separators."""
        return self.fill("\ud800") if self.premise is None else self.premise + "\ud801" + self.fill("\ud800")


Score = Callable[[Sequence[Input], Sequence[Generator]], np.ndarray]  # -> [input, label]
Restore = Callable[[str], list[Edit]]  # a text -> the edits by which a model undoes what it takes for an attack


class Gap(NamedTuple):
    """What stands around a word."""

    before: str
    after: str
    hint: str | None = None  # the text with its own word, which leads to guesses of that sense


class Helpers(Hashable, Protocol):
    """The attacker's own models. Asking them costs no query."""

    def embed(self, texts: Sequence[str], /) -> np.ndarray:
        """Unit vectors, whose products are similarities."""

    def guess(self, gaps: Sequence[Gap], count: int, /) -> list[list[str]]:
        """A language model's best guesses for each gap, best first."""

    def entail(self, pairs: Sequence[tuple[str, str]], /) -> np.ndarray:
        """The probability that the first of each pair entails the second."""


class Model(Protocol):
    @property
    def random(self) -> bool: ...

    @property
    def labels(self) -> Sequence[str]: ...

    def __call__(self, inputs: Sequence[Input], rngs: Sequence[Generator], /) -> np.ndarray:
        """Probabilities [input, label]. All randomness for an input comes from its generator: that is one draw."""


def restorer(model: object) -> Restore | None:
    """A model that restores words before it reads them says so with an attribute `restore`."""
    return getattr(model, "restore", None)


def read_restored(text: str, restore: Restore) -> str:
    return apply_edits(text, restore(text)).lower()
