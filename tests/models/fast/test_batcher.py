"""Questions that share passes."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
import torch
from visiting import until

import hwdemo
from hwdemo.core import Input
from hwdemo.core.threads import Cancelled, interruptible
from hwdemo.models.auxiliary import LanguageModel
from hwdemo.models.fast import batcher, machine

needs_int8 = pytest.mark.skipif(machine.choose_precision() != "int8", reason="only int8 promises the same bits")


def test_callers_share_a_pass_and_each_gets_its_own_rows(tiny):
    tokenizer, go, passes, shared = tiny().tokenizer, threading.Event(), [], batcher._batcher()

    def forward(batch, extras):
        passes.append(extras)
        go.wait()
        return torch.tensor(extras)

    with ThreadPoolExecutor(12) as pool:
        answers = pool.map(lambda number: batcher.map_texts(forward, [Input("good")], tokenizer, [number]), range(12))
        until(lambda: len(shared._waiting) + sum(map(len, passes)) == 12)
        go.set()
        assert [answer.tolist() for answer in answers] == [[number] for number in range(12)]
    assert len(passes) <= 2 * shared.workers


def test_a_cancel_drops_every_pass_that_has_not_begun(tiny):
    tokenizer, cancel, passes = tiny().tokenizer, threading.Event(), []

    def forward(batch, _):
        passes.append(cancel.set())
        return batch.starts

    with interruptible(cancel), pytest.raises(Cancelled):
        batcher.map_texts(forward, [Input("good " * 100)] * 200, tokenizer)
    assert len(passes) <= batcher._batcher().workers


def test_stop_is_heard_while_a_texts_synonyms_are_found(monkeypatch):
    cancel, guess, answered = threading.Event(), LanguageModel.guess, []
    monkeypatch.setattr(LanguageModel, "guess", lambda *args: (cancel.set(), guess(*args), answered.append(1))[1])
    *_, record = hwdemo.watch("A graceful, unhurried drama about stubborn people.", models=["orig"], cancel=cancel)
    assert (record.runs[0].stop, record.runs[0].met_an_edit) == ("cancelled", False) and not answered


@needs_int8
def test_an_evaluations_rows_are_the_same_alone_and_in_shared_passes(tiny_checkpoints, monkeypatch):
    texts = ["A fine cast.", "So dull.", "A warm and clever film.", "Slow, long and flat.", "Superb fun."]
    table = pd.DataFrame({"text": texts, "label": [1, 0, 1, 0, 1]})

    def records():
        report = hwdemo.evaluate(table, attacks=["textfooler"], draws=4, checkpoints=tiny_checkpoints)
        return [vars(report.comparison(line).runs[0]) | {"seconds": 0} for line in range(10)]

    shared = records()
    monkeypatch.setitem(machine.CAPACITIES, "cpu", machine.Capacity(tokens=1, characters=1, rows=1))
    assert records() == shared
