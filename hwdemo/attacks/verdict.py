"""The verdict on a text, from draws that the attacker never sees, and the sequential test that ends them early."""

from collections.abc import Iterator

import numpy as np

from hwdemo.core import DRAWS, Input, Model
from hwdemo.core.draws import Stream, ask_repeatedly, is_wrong, wilson
from hwdemo.core.record import Verdict

# The number of draws so far -> how many must agree to decide, and how few leave a verdict `unstable` for good.
# A model that is wrong half of the time is then called `fooled` in 2.41% of runs; with 32 draws each time, in 2.51%.
LOOKS = {8: (8, 0), 12: (11, 6), 16: (14, 9), 20: (17, 11), 24: (19, 15), 28: (21, 18), DRAWS: (0, 0)}
LEAD = 8  # in votes; an answer that is this far ahead is taken for the commonest


def judge(wrong: int, draws: int, random: bool) -> Verdict:
    """The verdict, from the number of wrong answers among fresh draws on the final text."""
    if not random:
        return "fooled" if wrong else "held"
    low, high = wilson(wrong, draws)
    return "fooled" if low > 0.5 else "held" if high < 0.5 else "unstable"


def is_decided(answers: np.ndarray, label: int | None) -> bool:
    """Whether more draws are needless: for the verdict on `label` or, with none, for the model's commonest answer."""
    if len(answers) not in LOOKS:
        return False
    if label is None:
        *_, second, first = sorted(np.bincount(answers.argmax(axis=1), minlength=2).tolist())
        return first - second >= LEAD
    enough, too_few = LOOKS[len(answers)]
    wrong = int(is_wrong(answers, label).sum())
    return not too_few < max(wrong, len(answers) - wrong) < enough


def fresh_draws(
    model: Model, text: Input, seed: int, stream: Stream, draws: int | None, label: int | None = None, first: int = 0
) -> Iterator[np.ndarray]:
    """Yield the answers so far, after each batch, until there are `draws` of them or else until `is_decided`.

    `first` is the index of the first draw in its stream.
    """
    size, answers = max(1, model.batch_characters // len(text.key)), np.empty((0, len(model.labels)))
    for wanted in ([draws] if draws else LOOKS) if model.random else [1]:
        for start in range(len(answers), wanted, size):
            repeats = range(first + start, first + min(start + size, wanted))
            yield (answers := np.concatenate([answers, ask_repeatedly(model, [(text, seed)], stream, repeats)[0]]))
        if is_decided(answers, label):
            return
