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

Embed = Callable[[Sequence[str]], np.ndarray]  # texts -> unit vectors

# Separate streams: a verdict never rests on a draw that the attacker saw.
Stream = Literal["predict", "before", "attack", "after", "repeat"]


class Model(Protocol):
    @property
    def random(self) -> bool: ...

    @property
    def labels(self) -> Sequence[str]: ...

    def __call__(self, texts: Sequence[str], rngs: Sequence[Generator]) -> np.ndarray:
        """Probabilities [text, label], each from one draw of that text's generator."""


def generator(seed: int, stream: Stream, text: str, repeat: int) -> Generator:
    """The draw for the `repeat`-th time that `text` is asked, however questions are batched."""
    key = f"{seed} {stream} {repeat} {text}".encode(errors="surrogatepass")
    return np.random.default_rng(int.from_bytes(hashlib.sha256(key).digest()))


def generators(seed: int, stream: Stream, texts: Sequence[str]) -> list[Generator]:
    """A draw for each text. Copies of one text get independent draws."""
    repeats: defaultdict[str, Iterator[int]] = defaultdict(itertools.count)
    return [generator(seed, stream, text, next(repeats[text])) for text in texts]
