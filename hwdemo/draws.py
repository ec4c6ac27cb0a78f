"""A model as attacks see it, and the random draw that belongs to each question."""

import hashlib
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, Protocol

import numpy as np
from numpy.random import Generator

# Stands for BERT's [UNK] in a text. A lone surrogate is not valid Unicode, so no accepted text holds one.
UNKNOWN = "\ud800"
SEPARATOR = "\ud801"  # likewise, for the [SEP] after a premise
MASK = "[MASK]"

Embed = Callable[[Sequence[str]], np.ndarray]  # texts -> unit vectors

# Separate streams: a verdict never rests on a draw that the attacker saw.
Stream = Literal["predict", "before", "attack", "after", "repeat", "order"]


class Model(Protocol):
    @property
    def random(self) -> bool: ...

    @property
    def labels(self) -> Sequence[str]: ...

    def __call__(self, texts: Sequence[str], rngs: Sequence[Generator]) -> np.ndarray:
        """Probabilities [text, label], each from one draw of that text's generator."""


def join(premise: str | None, text: str) -> str:
    """The one string that a model reads."""
    return text if premise is None else premise + SEPARATOR + text


def split_premise(joined: str) -> tuple[str | None, str]:
    premise, separator, text = joined.rpartition(SEPARATOR)
    return premise if separator else None, text


def generator(seed: int, stream: Stream, text: str, repeat: int) -> Generator:
    """The draw for the `repeat`-th time that `text` is asked, however questions are batched."""
    key = f"{seed} {stream} {repeat} {text}".encode(errors="surrogatepass")
    return np.random.default_rng(int.from_bytes(hashlib.sha256(key).digest()))


def generators(seed: int, stream: Stream, texts: Sequence[str]) -> list[Generator]:
    """A draw for each text. Copies of one text get independent draws."""
    repeats: defaultdict[str, Iterator[int]] = defaultdict(itertools.count)
    return [generator(seed, stream, text, next(repeats[text])) for text in texts]


class Remembered:
    """Saves computing the very same draw twice, as when several attackers with one seed ask the same question."""

    def __init__(self, model: Model) -> None:
        self._model, self.random, self.labels = model, model.random, model.labels
        self._answers: dict[tuple[str, str], np.ndarray] = {}

    def __call__(self, texts: Sequence[str], rngs: Sequence[Generator]) -> np.ndarray:
        draws = [(text, str(rng.bit_generator.state)) for text, rng in zip(texts, rngs, strict=True)]
        if new := {draw: rng for draw, rng in zip(draws, rngs, strict=True) if draw not in self._answers}:
            self._answers.update(zip(new, self._model([text for text, _ in new], list(new.values())), strict=True))
        return np.array([self._answers[draw] for draw in draws])
