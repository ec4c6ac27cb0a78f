"""A model as attacks see it: texts in, probabilities out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.random import Generator

from hwdemo.core.checks import LOCAL_TEXTS
from hwdemo.core.record import Edit, Settings

MASK = "[MASK]"


class Input(NamedTuple):
    """What a model reads. An attack may hide words of the text, and the model then reads its unknown token there."""

    text: str
    premise: str | None = None
    hidden: tuple[tuple[int, int], ...] = ()  # the start and end of each hidden word, in order

    @property
    def visible(self) -> list[str]:
        """The parts of the text around the hidden words."""
        bounds = [0, *(bound for span in self.hidden for bound in span), len(self.text)]
        return [self.text[start:end] for start, end in zip(bounds[::2], bounds[1::2], strict=True)]

    @property
    def visible_with_offsets(self) -> list[tuple[str, int]]:
        return list(zip(self.visible, [0, *(end for _, end in self.hidden)], strict=True))

    def fill(self, token: str) -> str:
        """The text, with `token` for each hidden word."""
        return token.join(self.visible)

    @property
    def key(self) -> str:
        """The input as one string, to hash into seeds and fingerprints. No valid text contains the separators."""
        return self.fill("\ud800") if self.premise is None else self.premise + "\ud801" + self.fill("\ud800")


Score = Callable[[Sequence[Input], Sequence[Generator]], np.ndarray]  # -> [input, label]
Restore = Callable[[Sequence[Input]], list[list[Edit]]]  # for each text, the edits that undo a suspected attack


class Gap(NamedTuple):
    """The text around a word, for a masked language model to fill in."""

    before: str
    after: str
    hint: str | None = None  # the word among its neighbours, which the model reads first to learn its sense


class ConstraintModels(Hashable, Protocol):
    """The models that check an attack's candidates. They are the attacker's own, so asking them costs no query."""

    def embed(self, texts: Sequence[str], /) -> np.ndarray:
        """Sentence embeddings of unit length, so that a dot product is a cosine similarity."""

    def guess(self, gaps: Sequence[Gap], count: int, /) -> list[dict[str, float]]:
        """A language model's best guesses for each gap, best first, with their log-probabilities."""

    def entail(self, pairs: Sequence[tuple[str, str]], /) -> np.ndarray:
        """The probability that the first of each pair entails the second."""


class Model(ABC):
    """A classifier. It may cache its answers, so each run uses a `fresh` copy."""

    restore: Restore | None = None  # set by a model that restores words before it reads them
    parallel = False  # whether a second text in a batch costs next to no time, so that a search may guess ahead
    fingerprint = ""  # changes with anything that decides its answers
    max_tokens: int | None = None  # the longest input that it accepts; None for a user's function
    row_tokens: int | None = None  # the length to which `truncate` shortens a data set's row

    def __init__(self, labels: Sequence[str], random: bool = False) -> None:
        self.labels, self.random = labels, random
        self.changed_settings: Settings = {}  # the settings that differ from its checkpoint's

    @abstractmethod
    def __call__(self, inputs: Sequence[Input], rngs: Sequence[Generator], /) -> np.ndarray:
        """Probabilities [input, label]. All randomness for an input comes from its generator."""

    @property
    def batch_characters(self) -> int:
        """The batch size, in characters. An attack reports its progress between batches."""
        return 1600

    def fresh(self) -> Self:
        """The same model, with an empty cache."""
        return self

    def count_tokens(self, text: Input) -> int:
        """Needed only by a model that has `max_tokens`."""
        raise NotImplementedError

    def can_read(self, text: Input, share: float = 1.0) -> bool:
        """Whether the text takes no more than this share of the length limit."""
        return not self.max_tokens or self.count_tokens(text) <= share * self.max_tokens

    def truncate(self, row: Input) -> Input:
        """A data set's row, shortened to what the model reads."""
        limit = LOCAL_TEXTS.characters
        return Input(row.text[:limit], row.premise and row.premise[:limit])
