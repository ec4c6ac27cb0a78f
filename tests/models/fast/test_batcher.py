"""Questions that share passes, and converted models in the cache."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import hwdemo
from hwdemo.core import Input
from hwdemo.core.cancel import Cancelled, interruptible
from hwdemo.core.draws import generators
from hwdemo.models.classifier import Classifier
from hwdemo.models.fast import batcher, cache, machine

needs_int8 = pytest.mark.skipif(machine.choose_precision() != "int8", reason="only int8 promises the same bits")


def until(condition):
    waiter = threading.Event()
    assert any(condition() or waiter.wait(0.01) for _ in range(6000))


def test_callers_share_a_pass_and_each_gets_its_own_rows(tiny):
    (_, pieces, _), go, passes, shared = tiny(), threading.Event(), [], batcher._batcher()

    def forward(batch, extras):
        passes.append(extras)
        go.wait()
        return torch.tensor(extras)

    with ThreadPoolExecutor(12) as pool:
        answers = pool.map(lambda number: batcher.map_texts(forward, [Input("good")], pieces, [number]), range(12))
        until(lambda: len(shared._waiting) + sum(map(len, passes)) == 12)
        go.set()
        assert [answer.tolist() for answer in answers] == [[number] for number in range(12)]
    assert len(passes) <= 2 * shared.workers


def test_a_cancel_drops_every_pass_that_has_not_begun(tiny):
    (_, pieces, _), cancel, passes = tiny(), threading.Event(), []

    def forward(batch, _):
        passes.append(cancel.set())
        return batch.starts

    with interruptible(cancel), pytest.raises(Cancelled):
        batcher.map_texts(forward, [Input("good " * 100)] * 200, pieces)
    assert len(passes) <= batcher._batcher().workers


def test_stop_is_heard_while_a_texts_synonyms_are_found(monkeypatch):
    from hwdemo.models.language_model import LanguageModel

    cancel, guess = threading.Event(), LanguageModel.__call__
    monkeypatch.setattr(LanguageModel, "__call__", lambda *args: (cancel.set(), guess(*args))[1])
    *_, record = hwdemo.watch("A graceful, unhurried drama about stubborn people.", models=["orig"], cancel=cancel)
    assert (record.runs[0].stop, record.runs[0].queries) == ("cancelled", 0)


@needs_int8
def test_an_evaluations_rows_are_the_same_alone_and_in_shared_passes(monkeypatch):
    texts = ["A fine cast.", "So dull.", "A warm and clever film.", "Slow, long and flat.", "Superb fun."]
    table = pd.DataFrame({"text": texts, "label": [1, 0, 1, 0, 1]})

    def records():
        report = hwdemo.evaluate(table, attacks=["textfooler"], draws=4)
        return [vars(report.comparison(line).runs[0]) | {"seconds": 0} for line in range(10)]

    shared = records()
    monkeypatch.setitem(machine.CAPACITIES, "cpu", machine.Capacity(pieces=1, characters=1, rows=1))
    assert records() == shared


@pytest.fixture
def converted(tiny, tmp_path, monkeypatch):
    """Gives a converted model's answers, and lists its conversions."""
    monkeypatch.setenv(cache.FOLDER_VARIABLE, str(tmp_path / "cache"))
    made, texts = [], [Input("a good [SEP] film")]

    def make():
        made.append(Classifier(*tiny(regenerate=True, shuffle=True), machine.choose_precision()))
        return made[-1]

    def answer(model):
        return model.start()(texts, generators(0, "predict", texts)).tolist()

    return lambda key="one": answer(cache.cached(key, make)), made, answer


def test_a_cached_model_answers_as_a_new_one_does_and_follows_its_sources(converted):
    ask, made, answer = converted
    assert ask() == ask() == answer(made[0]) and len(made) == 1
    ask("other weights")
    assert len(made) == 2


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:-40000] + b"\1" * 9 + b[-39991:]]
)
def test_a_damaged_cache_is_rebuilt(converted, damage):
    (ask, made, _), folder = converted, Path(os.environ[cache.FOLDER_VARIABLE])
    first = ask()
    (file,) = folder.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert ask() == ask() == first and len(made) == 2


def test_a_cache_that_cannot_be_written_costs_only_time_and_a_full_one_drops_the_oldest(converted, monkeypatch):
    (ask, made, _), folder = converted, Path(os.environ[cache.FOLDER_VARIABLE])
    folder.write_text("a file")
    assert ask() == ask() and len(made) == 2
    folder.unlink()
    monkeypatch.setattr(cache, "MOST_BYTES", 1)
    assert ask("a") == ask("b") == ask("b") and len(made) == 4 and len(list(folder.iterdir())) == 1


@needs_int8
def test_every_matmul_can_be_cached(tmp_path, monkeypatch):
    from hwdemo.models.fast.matmul import SevenBitMatmul, matmuls

    monkeypatch.setenv(cache.FOLDER_VARIABLE, str(tmp_path))
    weight, x = torch.randint(-60, 60, (70, 48)).char(), torch.randint(256, (24, 48))
    for kind in (*matmuls(), SevenBitMatmul):
        loaded = cache.cached(kind, lambda kind=kind: kind(weight, torch.ones(70)))
        assert np.array_equal(loaded(x.byte().numpy()), x @ weight.long().T)
    assert len(list(tmp_path.iterdir())) == len(matmuls()) + 1
