"""The time of whole attacks and comparisons."""

import itertools
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

import hwdemo
from benchmarks.peers import Score
from benchmarks.report import Figure, seconds, table
from hwdemo.attacks import ATTACKS as ALL_ATTACKS
from hwdemo.attacks import AttackConfig, meaning, space, synonyms
from hwdemo.attacks.attackers import Standard
from hwdemo.attacks.running import search_space
from hwdemo.attacks.space import Version
from hwdemo.attacks.state import AttackState
from hwdemo.core import MAX_TOKENS, Input
from hwdemo.core.draws import generators
from hwdemo.data.splits import Split
from hwdemo.findings.paper import ATTACKS
from hwdemo.models import DEFAULT_MODELS
from hwdemo.models.classifier import Classifier
from hwdemo.models.constraint_models import constraint_models

WRAPPED_SENTENCES = 3
TAIL_SENTENCES = 40
AUDITED_ROWS = 48


class Unaided(AttackState):
    """Passes each of the loop's calls straight to `score`: no cache, no scoring ahead."""

    score: Score

    def ask(self, versions: Sequence[Version]) -> np.ndarray:
        answers = self.score([self.to_input(version).fill("[UNK]") for version in versions])
        self._steps += map(self._to_step, versions, answers)
        return answers


def against_wrapper(orig: Classifier, wrapper: Score, texts: list[str]) -> list[Figure]:
    texts = texts[:WRAPPED_SENTENCES]
    labels = wrapper(texts).argmax(axis=1)
    rows, gains = [], []
    for attack, name in ATTACKS.items():
        times, queries = np.zeros(2), np.zeros(2)
        for text, label in zip(texts, labels, strict=True):
            config = AttackConfig(attack, edits="paper")
            for side, kind in enumerate((AttackState, Unaided)):
                state: Any = kind("orig", orig.fresh(), search_space(Input(text), config, constraint_models()), config)
                state.score = wrapper
                times[side] += seconds(Standard(state, label).attack, ALL_ATTACKS[attack].search)
                queries[side] += state.snapshot().queries
        rows.append([name, *(f"{t:.2f} s, {n:.0f} queries" for t, n in zip(times, queries, strict=True))])
        gains.append(f"{times[1] / times[0]:.0f}")
    table(f"Attacking ORIG on {len(texts)} sentences, in total", ["", "hwdemo", "through OpenAttack's wrapper"], rows)
    return [(f"times faster than through the wrapper: {' / '.join(ATTACKS.values())}", " / ".join(gains))]


def _fresh(text: str, attack: str, edits: str) -> float:
    """The seconds of a comparison whose text is new to the process."""
    forget()
    return seconds(hwdemo.compare, text, attack=attack, edits=edits)


def forget() -> None:
    space._known_synonyms.cache_clear()
    synonyms._MEMO.clear()
    meaning.texts_agree.cache_clear()


def comparisons(float32: Score, short: list[str], texts: list[str]) -> list[Figure]:
    single = median(seconds(float32, [text]) for text in short)
    paper, times = (
        [median(_fresh(text, attack, edits) for text in short) for attack in ATTACKS] for edits in ("paper", "meaning")
    )
    names = " / ".join(ATTACKS.values())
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


def overhead(texts: list[str], beside: Path | None) -> None:
    """Run `benchmarks.overhead` on this checkout and, if there is one, on another."""
    scripts, columns = Path(__file__).resolve().parents[1], {}
    for name, checkout in {"measured": scripts.parent, **({beside.name: beside.resolve()} if beside else {})}.items():
        command, environment = [sys.executable, "-m", "benchmarks.overhead"], os.environ | {"PYTHONPATH": str(checkout)}
        printed = subprocess.check_output(command, input=json.dumps(texts), text=True, cwd=scripts, env=environment)
        columns[name] = json.loads(printed)
    rows = [[what, *(f"{column[what]:.2f}" for column in columns.values())] for what in columns["measured"]]
    table("What a comparison costs beyond its queries", ["", *columns], rows)


def audit(orig: Classifier, rows: Split) -> list[Figure]:
    """Against the texts that it gave the model, asked again all at once and with no cache."""
    chosen, asked, call = rows.sample(AUDITED_ROWS), list[Input](), Classifier.__call__

    def logged(model: Classifier, inputs: Sequence[Input], rngs: Any) -> np.ndarray:
        asked.extend(inputs)
        return call(model, inputs, rngs)

    frame = pd.DataFrame({"text": [rows.texts[i].text for i in chosen], "label": [rows.labels[i] for i in chosen]})
    forget()
    with patch.object(Classifier, "__call__", logged):
        whole = seconds(hwdemo.audit, frame, ["orig"], task="sst2")
    bulk = seconds(orig._run_network, asked, generators(0, "predict", asked))
    what = f"an audit of ORIG on {len(chosen)} rows, and against its {len(asked):,} queries in bulk"
    return [(what, f"{whole:.0f} s, {whole / bulk:.2f}")]


def scaling(orig: Classifier, texts: list[str]) -> None:
    words = " ".join(texts).split()
    rows = []
    for limit in (16, 32, 64, MAX_TOKENS):
        candidates = (" ".join(words[:count]) for count in range(limit, 0, -1))
        text = next(text for text in candidates if len(orig.tokenizer.encode(Input(text))) <= limit)
        pieces = len(orig.tokenizer.encode(Input(text)))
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
