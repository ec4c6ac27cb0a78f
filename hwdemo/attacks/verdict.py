"""Judge a final text on fresh draws. An attack never judges itself."""

import math

from hwdemo.record import Verdict

Z_95 = 1.959964


def wilson(successes: float, n: int) -> tuple[float, float]:
    """The Wilson 95% interval of a share."""
    centre = (successes + Z_95**2 / 2) / (n + Z_95**2)
    half = Z_95 * math.sqrt(successes * (n - successes) / n + Z_95**2 / 4) / (n + Z_95**2)
    return max(0.0, centre - half), min(1.0, centre + half)


def judge(wrong: int, draws: int, random: bool) -> Verdict:
    if not random:
        return "fooled" if wrong else "held"
    low, high = wilson(wrong, draws)
    return "fooled" if low > 0.5 else "held" if high < 0.5 else "unstable"
