"""The time of whole attacks and comparisons."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from statistics import median

import numpy as np

import hwdemo
from benchmarks.peers import Score
from benchmarks.report import Figure, seconds, table
from hwdemo.attacks import ATTACKS as ALL_ATTACKS
from hwdemo.attacks import Plan, meaning, senses
from hwdemo.attacks.victim import Victim
from hwdemo.core import Input
from hwdemo.core.limits import MAX_PIECES
from hwdemo.experiments.reports.paper import ATTACKS
from hwdemo.models import DEFAULT_MODELS
from hwdemo.models.classifier import Classifier
from hwdemo.models.store import get_helpers

WRAPPED_SENTENCES = 3
TAIL_SENTENCES = 40


class Unaided(Victim):
    """Passes each of the loop's calls straight on: no cache, no scoring ahead."""

    def __init__(self, score: Score) -> None:
        self.score, self.queries = score, 0

    def expect(self, texts: Iterable[Input]) -> None:
        """Ignored."""

    def ask_all(self, texts: Sequence[Input]) -> Iterator[np.ndarray]:
        self.queries += len(texts)
        return iter(self.score([text.fill("[UNK]") for text in texts]))


def against_wrapper(orig: Classifier, wrapper: Score, texts: list[str]) -> list[Figure]:
    texts = texts[:WRAPPED_SENTENCES]
    labels = wrapper(texts).argmax(axis=1)
    rows, gains = [], []
    for attack, name in ATTACKS.items():
        times, queries = np.zeros(2), np.zeros(2)
        for text, label in zip(texts, labels, strict=True):
            for side in range(2):
                plan = Plan(text, attack, get_helpers())
                state = plan.new_state(orig.start(), lambda: None)
                state.victim = Unaided(wrapper) if side else state.victim
                times[side] += seconds(plan.search, state, label)
                queries[side] += state.victim.queries
        rows.append([name, *(f"{t:.2f} s, {n:.0f} queries" for t, n in zip(times, queries, strict=True))])
        gains.append(f"{times[1] / times[0]:.0f}")
    table(f"Attacking ORIG on {len(texts)} sentences, in total", ["", "hwdemo", "through OpenAttack's wrapper"], rows)
    return [(f"times faster than through the wrapper: {' / '.join(ATTACKS.values())}", " / ".join(gains))]


def _fresh(text: str, attack: str, edits: str) -> float:
    """The seconds of a comparison whose text is new to the process."""
    forget()
    return seconds(hwdemo.compare, text, attack=attack, edits=edits)


def forget() -> None:
    senses.fitting_synonyms.cache_clear()
    meaning.texts_agree.cache_clear()


def comparisons(float32: Score, short: list[str], texts: list[str]) -> list[Figure]:
    single = median(seconds(float32, [text]) for text in short)
    paper, times = (
        [median(_fresh(text, attack, edits) for text in short) for attack in ALL_ATTACKS]
        for edits in ("paper", "meaning")
    )
    names = " / ".join(attack.title for attack in ALL_ATTACKS.values())
    tail = [_fresh(t, a, "meaning") for t, a in zip(texts[:TAIL_SENTENCES], itertools.cycle(ATTACKS))]
    return [
        (
            f"a comparison of 8 to 14 words, in single float32 queries of {1000 * single:.0f} ms: {names}",
            " / ".join(f"{time / single:.0f}" for time in times),
        ),
        ("the same against the paper's edits", " / ".join(f"{ratio:.2f}" for ratio in np.divide(times, paper))),
        ("the same in seconds", " / ".join(f"{time:.2f}" for time in times)),
        (f"95th percentile over {len(tail)} validation sentences", f"{np.percentile(tail, 95):.1f} s"),
    ]


def scaling(orig: Classifier, texts: list[str]) -> None:
    words = " ".join(texts).split()
    rows = []
    for limit in (16, 32, 64, MAX_PIECES):
        candidates = (" ".join(words[:count]) for count in range(limit, 0, -1))
        text = next(text for text in candidates if len(orig.pieces.encode(Input(text))) <= limit)
        pieces = len(orig.pieces.encode(Input(text)))
        runs = [hwdemo.compare(text, "sst2", "textbugger", [name], edits="paper").runs[0] for name in DEFAULT_MODELS]
        row = [str(pieces)]
        for run in runs:
            scored = run.queries + 2 * run.draws
            row += [str(scored), f"{run.seconds:.2f}", f"{1e6 * run.seconds / scored / pieces:.0f}"]
        rows.append(row)
    head = [
        "tokens",
        "ORIG: texts",
        "seconds",
        "µs a text and token",
        "REG+AS: texts",
        "seconds",
        "µs a text and token",
    ]
    table("TextBugger with the paper's edits as the text grows; texts are queries and fresh draws", head, rows)
