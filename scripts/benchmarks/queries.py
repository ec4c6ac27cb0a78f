"""The time of one query against the floor, and each engine's agreement with float32."""

import os
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median
from unittest.mock import patch

import numpy as np
import torch
from more_itertools import chunked

from benchmarks.peers import Score, ours
from benchmarks.report import Figure, seconds, table
from hwdemo.core import Input
from hwdemo.core.draws import wilson
from hwdemo.data.splits import Split
from hwdemo.evaluation.scoring import clean_shares
from hwdemo.models import checkpoint
from hwdemo.models.catalog import SHIPPED
from hwdemo.models.classifier import Classifier
from hwdemo.models.fast.machine import PRECISION_VARIABLE, Precision
from hwdemo.models.inference import for_inference
from hwdemo.models.transformer import Transformer
from hwdemo.text.words import split_words

GOP_A_TOKEN = 0.17
BATCHES = (1, 8, 16, 32)
ROUNDS = 15
SLOW_ROUNDS = 2  # for the engines in float32
SLOW_ROWS = 64  # for the wrapper's agreement
ORIG, DEFENDED, ONNX = "hwdemo, ORIG", "hwdemo, REG+AS", "ONNX Runtime, dynamic int8"
FLOAT32, WRAPPER = "transformers, float32", "OpenAttack's TransformersClassifier"
OUTSIDE = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def best_rate(precision: str) -> float:
    """GOP/s of the fastest of many matmuls of BERT's shapes, on all cores, with the weights already in cache."""
    rates, cores = [], torch.get_num_threads()
    for rows, inner, columns in ((120, 768, 3072), (504, 768, 3072), (504, 3072, 768)):
        if precision == "int8":
            from hwdemo.models.fast.matmul import OneDnnMatmul, matmuls

            x = torch.randint(256, (rows, inner)).byte()
            weight = torch.randint(-32, 33, (columns, inner)).char()  # larger ones slow the AVX2 matmul
            best = min(
                _fastest(partial(kind(weight, torch.ones(columns)), x.numpy()), 1 if kind is OneDnnMatmul else cores)
                for kind in matmuls()
            )
        else:
            x, weight = (torch.randn(n, inner, dtype=getattr(torch, precision)) for n in (rows, columns))
            best = _fastest(partial(torch.nn.functional.linear, x, weight), 1)
        rates.append(2 * rows * inner * columns / best / 1e9)
    return max(rates)


def _fastest(matmul: Callable[[], object], copies: int) -> float:
    """The least seconds a matmul, when `copies` threads run it at the same time."""
    if copies == 1:
        return min(seconds(matmul) for _ in range(12))
    with ThreadPoolExecutor(copies) as pool:
        return min(max(pool.map(seconds, [matmul] * copies)) for _ in range(12)) / copies


def speed(engines: dict[str, Score], orig: Classifier, texts: list[str]) -> list[Figure]:
    """Engines and the floor take turns, so a busy moment on a shared host falls on all of them."""
    tokens = {text: len(orig.tokenizer.encode(Input(text))) for text in texts}
    chosen = [text for text in texts if 20 <= tokens[text] <= 35]
    times: dict[tuple[str, int], list[float]] = defaultdict(list)
    rates = []
    for turn in range(ROUNDS):
        rates.append(best_rate(orig.network.precision))
        for size in BATCHES:
            batch = chosen[:size]
            times["floor", size].append(sum(map(tokens.__getitem__, batch)) * GOP_A_TOKEN / rates[-1])
            for name, score in engines.items():
                if turn < SLOW_ROUNDS or name not in (FLOAT32, WRAPPER):
                    times[name, size].append(seconds(score, batch))
    table(
        f"Milliseconds a query, for texts of 20 to 35 tokens; the best matmul ran at {median(rates):.0f} GOP/s",
        ["", *(f"batch of {size}" for size in BATCHES)],
        ([name, *(f"{1000 * median(times[name, n]) / n:.1f}" for n in BATCHES)] for name in ("floor", *engines)),
    )

    def ratios(first: str, second: str) -> str:
        return " / ".join(f"{np.median(np.divide(times[first, n], times[second, n])):.2f}" for n in BATCHES[1:])

    return [
        ("ORIG query against the floor, batches of 8 / 16 / 32", ratios(ORIG, "floor")),
        ("ORIG query against ONNX Runtime's int8", ratios(ORIG, ONNX) if ONNX in engines else "not installed"),
        ("REG+AS query against an ORIG query", ratios(DEFENDED, ORIG)),
    ]


def hardened_cost(hardened: Classifier, plain: Classifier, texts: list[str]) -> list[Figure]:
    """Every batch is new to the restoration, which remembers the words that it has seen. The models take turns."""
    first, *batches = chunked(texts, BATCHES[-1])
    scores = ours(hardened), ours(plain)
    for score in scores:
        score([f"{text} borng" for text in first])  # the typo loads the language model
    own, theirs = np.sum([[seconds(score, batch) for score in scores] for batch in batches], axis=0)
    assert hardened.restore
    changed = sum(map(len, hardened.restore(list(map(Input, texts))))) / sum(len(split_words(text)) for text in texts)
    return [
        (f"a clean text's query to Hardened against one to ORIG, in batches of {BATCHES[-1]}", f"{own / theirs:.2f}"),
        (f"words in 100 that Hardened changes, in {len(texts)} clean validation rows", f"{100 * changed:.1f}"),
    ]


def outside(texts: list[str]) -> list[Figure]:
    """An outside model as it loads, against itself in float32. They take turns, and close calls count in the time."""
    model = Transformer(OUTSIDE, None, None, None)
    with patch.dict(os.environ, {PRECISION_VARIABLE: "float32"}):
        scores = ours(model), ours(Transformer(OUTSIDE, None, None, None))
    got, expected = (np.concatenate([score(batch) for batch in chunked(texts, BATCHES[-1])]) for score in scores)
    chosen = [text for text in texts if 20 <= model.count_tokens(Input(text)) <= 35]
    times = [[seconds(score, batch) for score in scores] for batch in chunked(chosen, BATCHES[-1])]
    fast, plain = 1000 * np.sum(times, axis=0) / len(chosen)
    same, gaps = (got.argmax(axis=1) == expected.argmax(axis=1)).mean(), abs(got - expected)
    return [
        (f"ms a query to an outside DistilBERT, {model.precision} / float32", f"{fast:.1f} / {plain:.1f}"),
        (f"its labels that are the same as in float32, on {len(texts)} validation rows", f"{same:.1%}"),
        ("its difference in probability, mean / largest", f"{gaps.mean():.4f} / {gaps.max():.4f}"),
    ]


def _converted(model: str, precision: Precision) -> Classifier:
    return Classifier(for_inference(partial(checkpoint.load, SHIPPED / "sst2" / model), precision))


def matmul_kinds(texts: list[str]) -> None:
    """A whole pass of ORIG with each int8 matmul that this processor runs. They take turns."""
    from hwdemo.models.fast.matmul import matmuls

    engines = {}
    for kind in matmuls():
        with patch("hwdemo.models.fast.int8.BEST_MATMUL", kind):
            engines[kind.__name__] = ours(_converted("orig", "int8"))
    times: dict[tuple[str, int], list[float]] = defaultdict(list)
    for size in BATCHES:
        for batch in list(chunked(texts, size))[:ROUNDS]:
            for name, score in engines.items():
                score(batch)  # oneDNN generates code for each new size
                times[name, size].append(seconds(score, batch))
    rows = ([name, *(f"{1000 * median(times[name, n]):.1f}" for n in BATCHES)] for name in engines)
    table("Milliseconds a whole pass of ORIG, by int8 matmul", ["", *(f"batch of {n}" for n in BATCHES)], rows)


def agreement(engines: dict[str, Score], defended: Classifier, rows: Split) -> None:
    def answers(score: Score, texts: list[str]) -> np.ndarray:
        return np.concatenate([score(batch) for batch in chunked(texts, 32)])

    def line(name: str) -> list[str]:
        step = len(texts) // SLOW_ROWS if name == WRAPPER and len(texts) > SLOW_ROWS else 1
        got, expected = answers(engines[name], texts[::step]), reference[::step]
        same = (got.argmax(axis=1) == expected.argmax(axis=1)).mean()
        return [name, str(len(got)), f"{same:.1%}", f"{abs(got - expected).mean():.4f}"]

    texts = sorted((row.text for row in rows.texts), key=len)
    reference = answers(engines[FLOAT32], texts)
    head = ["", "rows", "same label", "mean difference in probability"]
    lines = (line(name) for name in (ORIG, ONNX, WRAPPER) if name in engines)
    table("Agreement with transformers in float32, on validation rows", head, lines)

    def accuracy(model: Classifier) -> list[str]:
        shares = clean_shares(
            model.fresh(), rows.numbered(range(len(rows.texts)), model.tokenizer.truncate), draws=1, seed=0
        )
        low, high = wilson(shares.sum(), len(shares))
        return [model.network.precision, f"{shares.mean():.1%}", f"{low:.1%} to {high:.1%}"]

    plain = _converted("reg_as", "float32")
    table(
        "REG+AS on validation rows, one draw each", ["", "accuracy", "95% interval"], map(accuracy, (defended, plain))
    )
