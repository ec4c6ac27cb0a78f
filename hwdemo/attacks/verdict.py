"""Judge a final text on fresh draws. An attack never judges itself."""

import math
from collections.abc import Sequence

import numpy as np

from hwdemo.record import Verdict

Z_95 = 1.959964


def wilson(successes: float, n: int) -> tuple[float, float]:
    """The Wilson 95% interval of a share."""
    centre = (successes + Z_95**2 / 2) / (n + Z_95**2)
    half = Z_95 * math.sqrt(successes * (n - successes) / n + Z_95**2 / 4) / (n + Z_95**2)
    return max(0.0, centre - half), min(1.0, centre + half)


def majority(labels: Sequence[str], answers: np.ndarray) -> tuple[str, dict[str, float]]:
    """The commonest answer, with ties going to the likelier label, and the mean probabilities."""
    votes, mean = np.bincount(answers.argmax(axis=1), minlength=len(labels)), answers.mean(axis=0)
    winner = max(range(len(labels)), key=lambda i: (votes[i], mean[i]))
    return labels[winner], dict(zip(labels, mean.tolist(), strict=True))


def judge(wrong: int, draws: int, random: bool) -> Verdict:
    if not random:
        return "fooled" if wrong else "held"
    low, high = wilson(wrong, draws)
    return "fooled" if low > 0.5 else "held" if high < 0.5 else "unstable"
