"""Converted models in the cache folder, and loaded ones in memory."""

import os
import shutil
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import numpy as np
import pytest
import torch
from filelock import FileLock
from networks import score
from visiting import until

import hwdemo
from hwdemo.cli import main
from hwdemo.core import Input
from hwdemo.models import hub, loading
from hwdemo.models.baselines import NETWORKS
from hwdemo.models.classifier import Classifier
from hwdemo.models.constraint_models import _auxiliary, constraint_models
from hwdemo.models.fast import cache, machine, serialization
from hwdemo.models.fast.precision import convert


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv(cache.FOLDER_VARIABLE, str(tmp_path / "cache"))
    return tmp_path / "cache"


def answer(network):
    return score(Classifier(network), ["a good [SEP] film"]).tolist()


@pytest.fixture
def converted(tiny, folder):
    """Gives a converted model's answers, and lists its conversions."""
    made = []

    def make():
        made.append(convert(tiny(regenerate=True, shuffle=True), machine.choose_precision()))
        return made[-1]

    return lambda key="one": answer(cache.cached(key, make)), made


def test_a_cached_model_answers_as_a_new_one_does_and_follows_its_sources(converted):
    ask, made = converted
    assert ask() == ask() == answer(made[0]) and len(made) == 1
    ask("other weights")
    assert len(made) == 2


@pytest.mark.parametrize("precision", machine.precisions(machine.best_device()))
@pytest.mark.parametrize("name", ["orig", *NETWORKS])
def test_every_network_can_be_stored_in_every_precision(tiny, tmp_path, name, precision):
    model = convert(tiny(name), precision)
    serialization.save(model, tmp_path / "model.pt")
    assert answer(serialization.load(tmp_path / "model.pt")) == answer(model)


def test_the_attackers_models_come_back_from_the_cache():
    constraint_models().load_all()
    for kind, precision in _auxiliary:
        sources = kind.__name__, precision, hub.stamp(kind.source)
        assert type(cache.cached(sources, lambda: None)) is kind


@pytest.mark.skipif(machine.choose_precision() != "int8", reason="needs x86 with AVX2")
def test_every_matmul_can_be_stored(tmp_path):
    from hwdemo.models.fast.matmul import SevenBitMatmul, matmuls

    weight, x = torch.randint(-60, 60, (70, 48)).char(), torch.randint(256, (24, 48))
    for kind in (*matmuls(), SevenBitMatmul):
        serialization.save(kind(weight, torch.ones(70)), file := tmp_path / kind.__name__)
        assert np.array_equal(serialization.load(file)(x.byte().numpy()), x @ weight.long().T)


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:-40000] + b"\1" * 9 + b[-39991:]]
)
def test_a_damaged_cache_is_rebuilt(converted, folder, damage):
    ask, made = converted
    first = ask()
    (file,) = folder.glob("*.pt")
    content = damage(file.read_bytes())
    file.unlink()  # the first model still maps it
    file.write_bytes(content)
    assert ask() == ask() == first and len(made) == 2


def test_reading_a_forged_file_runs_no_code(converted, folder):
    class Forged:
        def __reduce__(self):
            return os.mkdir, (str(folder / "ran"),)

    ask, made = converted
    first = ask()
    (file,) = folder.glob("*.pt")
    file.unlink()
    torch.save(Forged(), file)
    assert ask() == first and len(made) == 2 and not (folder / "ran").exists()


def test_a_cache_that_cannot_be_written_costs_only_time_and_a_full_one_drops_the_oldest(converted, folder, monkeypatch):
    ask, made = converted
    folder.write_text("a file")
    assert ask() == ask() and len(made) == 2
    folder.unlink()
    ask("a")
    (oldest,) = folder.glob("*.pt")
    monkeypatch.setattr(cache, "MAX_BYTES", 2.5 * oldest.stat().st_size)
    assert ask("b") == ask("c") == ask("c") and len(made) == 5
    assert len(list(folder.glob("*.pt"))) == 2 and not oldest.exists()


def test_what_a_killed_writer_left_is_cleared_unless_it_is_still_writing(converted, folder):
    ask, _ = converted
    ask()
    (left := folder / "converted-0.pt.partial").write_bytes(b"half")
    (own := folder / "notes.partial").write_bytes(b"the user's")
    with FileLock(folder / cache.LOCK):
        ask()
        assert left.exists()
    ask()
    assert not left.exists() and own.exists()


@pytest.fixture
def checkpoints(tiny_checkpoints, tmp_path):
    """Of which none is loaded yet."""
    return shutil.copytree(tiny_checkpoints, tmp_path / "checkpoints")


def test_what_prepare_calls_ready_stays_in_a_cache_that_is_too_small(
    checkpoints, folder, converted, monkeypatch, capsys
):
    constraint_models().load_all()
    monkeypatch.setattr(cache, "MAX_BYTES", 1)
    assert main(["prepare", "--checkpoints", str(checkpoints)]) == 0 and "Ready." in capsys.readouterr().out
    prepared = set(folder.glob("*.pt"))
    converted[0]("another model")
    assert len(prepared) == len(list(checkpoints.glob("*/[!.]*"))) and prepared < set(folder.glob("*.pt"))


def test_prepare_says_so_if_the_cache_cannot_be_written(checkpoints, folder, capsys):
    folder.write_text("a file")
    assert main(["prepare", "--checkpoints", str(checkpoints)]) == 0
    assert "converted again at every start" in (printed := capsys.readouterr().out) and "Ready" not in printed


def test_a_download_holds_up_no_other_model(checkpoints, monkeypatch):
    stamp, waiting, arrived = hub.stamp, [], Event()

    def slow_at_first(name):
        if not waiting:
            waiting.append(name)
            arrived.wait()
        return stamp(name)

    monkeypatch.setattr(hub, "stamp", slow_at_first)
    with ThreadPoolExecutor(2) as pool:
        try:
            slow = pool.submit(hwdemo.predict, "good", model="reg", checkpoints=checkpoints)
            until(lambda: waiting)
            assert pool.submit(hwdemo.predict, "good", model="orig", checkpoints=checkpoints).result(90)
            assert not slow.done()
        finally:
            arrived.set()


def test_a_race_of_more_models_than_are_kept_loads_each_once(checkpoints, monkeypatch):
    ready, loads = loading.for_inference, []
    constraint_models().load_all()
    monkeypatch.setattr(loading, "for_inference", lambda *args: loads.append(1) or ready(*args))
    models = [path.name for path in Path(checkpoints).glob("*/[!.]*")]
    for _ in range(3):
        hwdemo.compare("good", models=models, checkpoints=checkpoints, budget=1)
    assert len(loads) == len(models) > loading.MAX_KEPT


def test_a_classifier_is_freed_without_the_garbage_collector(tiny):
    classifier = Classifier(convert(tiny(), "float32"))
    classifier([Input("good")], [None])
    reference = weakref.ref(classifier)
    del classifier
    assert reference() is None
