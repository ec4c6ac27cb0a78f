"""Seeded draws. A draw is one answer of a random model, which depends only on the generator that it is given."""

import hashlib
import itertools
import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from threading import Lock
from typing import Literal

import numpy as np
from numpy.random import Generator

from hwdemo.core.model import Input, Model, Score

Z_95 = 1.959964

# Separate streams: a verdict never rests on a draw that the attacker saw.
Stream = Literal["predict", "before", "attack", "after", "repeat", "order", "transfer", "audit"]


def generator(seed: int, stream: Stream, text: Input, repeat: int) -> Generator:
    """The generator for the `repeat`-th time that `text` is asked. It does not depend on how texts are batched."""
    varying = text if stream == "predict" else text._replace(premise=None)  # an attack has only one premise
    key = f"{seed} {stream} {repeat} {varying.key}".encode(errors="surrogatepass")
    return np.random.default_rng(int.from_bytes(hashlib.sha256(key).digest()))


def generators(seed: int, stream: Stream, texts: Sequence[Input]) -> list[Generator]:
    """A generator for each text. Copies of one text get independent ones."""
    repeats: defaultdict[Input, Iterator[int]] = defaultdict(itertools.count)
    return [generator(seed, stream, text, next(repeats[text])) for text in texts]


def ask_repeatedly(model: Model, seeded: Sequence[tuple[Input, int]], stream: Stream, repeats: range) -> np.ndarray:
    """Probabilities [text, draw, label] for texts with their seeds. A model that is not random is asked once."""
    repeats = repeats if model.random else repeats[:1]
    rngs = [generator(seed, stream, text, repeat) for text, seed in seeded for repeat in repeats]
    return model([text for text, _ in seeded for _ in repeats], rngs).reshape(len(seeded), len(repeats), -1)


def is_wrong(probabilities: np.ndarray, label: int | np.ndarray) -> np.ndarray:
    """Whether the predicted class (the argmax over the last axis) differs from `label`."""
    return probabilities.argmax(axis=-1) != label


def majority(answers: np.ndarray) -> int:
    """The commonest answer. A tie goes to the label with the higher mean probability."""
    votes, mean = np.bincount(answers.argmax(axis=1), minlength=answers.shape[1]), answers.mean(axis=0)
    return max(range(len(votes)), key=lambda label: (votes[label], mean[label]))


def sum_up(answers: np.ndarray, labels: Sequence[str]) -> tuple[str, dict[str, float]]:
    """The commonest answer, and each label's mean probability."""
    return labels[majority(answers)], dict(zip(labels, answers.mean(axis=0).tolist(), strict=True))


def wilson(successes: float, n: int) -> tuple[float, float]:
    """The Wilson 95% interval of a proportion."""
    centre = (successes + Z_95**2 / 2) / (n + Z_95**2)
    half = Z_95 * math.sqrt(successes * (n - successes) / n + Z_95**2 / 4) / (n + Z_95**2)
    return max(0.0, centre - half), min(1.0, centre + half)


class AnswerCache:
    """One answer for each text or, if the model is `random`, for each text and state of its generator."""

    def __init__(self, random: bool) -> None:
        self._random = random
        self._answers: dict[Hashable, np.ndarray] = {}
        self._lock = Lock()  # two attacks of a race may share a model

    def get(self, score: Score, texts: Sequence[Input], rngs: Sequence[Generator]) -> np.ndarray:
        """Calls `score` on the texts that have no answer yet."""
        keys = list(map(self._key, texts, rngs))
        with self._lock:
            if new := {key: number for number, key in enumerate(keys) if key not in self._answers}:
                answers = score([texts[i] for i in new.values()], [rngs[i] for i in new.values()])
                self._answers.update(zip(new, answers, strict=True))
        return np.array([self._answers[key] for key in keys])

    def _key(self, text: Input, rng: Generator) -> Hashable:
        return (text, rng.bit_generator.state["state"]["state"]) if self._random else text
