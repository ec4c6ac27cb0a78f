"""The one place that loads networks, converts them to the machine's precision and moves them to its device.

A network loads when it is first used. The most recently used stay in memory, and so does any that a run still holds.
"""

import gc
import os
import sys
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from threading import Lock
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from hwdemo.core import ModelError, Settings, Task
from hwdemo.core.model import Gap
from hwdemo.models import checkpoint, hub
from hwdemo.models.auxiliary import Embedder, Entailment, LanguageModel
from hwdemo.models.bert import Network
from hwdemo.models.card import CARD, fingerprint, read_card
from hwdemo.models.classifier import Classifier
from hwdemo.models.defence import DefendedBert
from hwdemo.models.fast.cache import cached
from hwdemo.models.fast.machine import Precision, best_device, choose_precision
from hwdemo.models.fast.precision import convert

MAX_KEPT = 2  # BERT-base takes 0.2 GB in int8 and 0.45 GB in float32, and comes back quickly from the cache

_Key = tuple[Path, Precision, str]  # a checkpoint's folder, the precision, and a fingerprint of its files
_in_use: WeakValueDictionary[_Key, DefendedBert] = WeakValueDictionary()
_recent: OrderedDict[_Key, DefendedBert] = OrderedDict()
_auxiliary: dict[tuple[type, Precision], Any] = {}
_locks: dict[object, Lock] = {}

if hasattr(os, "register_at_fork"):  # a forked process must not inherit a lock that is held
    os.register_at_fork(after_in_child=_locks.clear)


def for_inference[N: Network](
    make: Callable[[], N], precision: Precision | None = None, cache_key: object | None = None
) -> N:
    """The network that `make` returns, converted and on the device. With a `cache_key`, it is kept on disk."""

    def converted() -> N:
        return convert(make(), precision or choose_precision())

    return (converted() if cache_key is None else cached(cache_key, converted)).to(best_device())


def load_classifier(task: Task, model: str, folder: Path, changed_settings: Settings) -> Classifier:
    base, own_files = read_card(folder).base, fingerprint(folder)
    key = (folder.resolve(), choose_precision(), own_files + (hub.fingerprint(base) if Path(base).is_dir() else ""))
    loaded, network = key not in _in_use, _in_use.get(key) or _load(key, base)
    with _lock("recent"):
        _recent[key] = network
        _recent.move_to_end(key)
        if len(_recent) > MAX_KEPT:
            _recent.popitem(last=False)
    if loaded and len(_in_use) > MAX_KEPT:
        gc.collect()  # finished runs hold their models in reference cycles
    card = network.card
    if (card.task, card.model) != (task.name, model):
        raise ModelError(f"{folder} holds {card.model} for {card.task}, not {model} for {task.name}.")
    if tuple(card.labels) != task.labels:
        raise ModelError(f"{folder} has the labels {', '.join(card.labels)}, not {', '.join(task.labels)}.")
    return Classifier(network, changed_settings, own_files)


def keep_every_model() -> None:
    """Turn off eviction. On ZeroGPU, an evicted model would be reloaded on a visitor's GPU quota."""
    global MAX_KEPT
    MAX_KEPT = sys.maxsize


def _lock(subject: object) -> Lock:
    """A lock for each model, so that a download or a conversion blocks only the callers that need that model."""
    return _locks.setdefault(subject, Lock())


def _load(key: _Key, base: str) -> DefendedBert:
    folder, precision, _ = key
    with _lock(folder):
        if not (network := _in_use.get(key)):
            cache_key = key, (folder / CARD).read_bytes(), hub.stamp(base)
            network = _in_use[key] = for_inference(partial(checkpoint.load, folder), precision, cache_key)
    return network


@dataclass(frozen=True)
class AuxiliaryModels:
    """The `ConstraintModels` that attacks use. Each network loads when it is first asked."""

    precision: Precision

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        return self.load(Embedder).embed(texts)

    def guess(self, gaps: Sequence[Gap], count: int) -> list[dict[str, float]]:
        return self.load(LanguageModel).guess(gaps, count)

    def entail(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        return self.load(Entailment).entail(pairs)

    def load_all(self) -> None:
        for kind in (Embedder, Entailment, LanguageModel):
            self.load(kind)

    def load(self, kind: Any) -> Any:
        if (key := (kind, self.precision)) not in _auxiliary:
            with _lock(key):
                cache_key = kind.__name__, self.precision, hub.stamp(kind.source)
                _auxiliary[key] = _auxiliary.get(key) or for_inference(kind, self.precision, cache_key)
        return _auxiliary[key]


_auxiliary_models = cache(AuxiliaryModels)  # one object, so that its methods can be keys of a cache


def constraint_models() -> AuxiliaryModels:
    return _auxiliary_models(choose_precision())
