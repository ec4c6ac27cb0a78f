"""Load our checkpoints, ready for inference.

A network loads when it is first used. The most recently used stay in memory, and so does any that a run still holds.
"""

import gc
import sys
from collections import OrderedDict
from functools import partial
from pathlib import Path
from weakref import WeakValueDictionary

from hwdemo.core import ModelError, Settings, Task
from hwdemo.models import checkpoint, hub
from hwdemo.models.card import CARD, fingerprint, read_card
from hwdemo.models.classifier import Classifier
from hwdemo.models.defence import DefendedBert
from hwdemo.models.fast.machine import Precision, choose_precision
from hwdemo.models.inference import for_inference, lock_for

MAX_KEPT = 2  # BERT-base takes 0.2 GB in int8 and 0.45 GB in float32, and comes back quickly from the cache

_Key = tuple[Path, Precision, str]  # a checkpoint's folder, the precision, and a fingerprint of its files
_in_use: WeakValueDictionary[_Key, DefendedBert] = WeakValueDictionary()
_recent: OrderedDict[_Key, DefendedBert] = OrderedDict()


def load_classifier(task: Task, model: str, folder: Path, changed_settings: Settings) -> Classifier:
    base, own_files = read_card(folder).base, fingerprint(folder)
    key = (folder.resolve(), choose_precision(), own_files + (hub.fingerprint(base) if Path(base).is_dir() else ""))
    loaded, network = key not in _in_use, _in_use.get(key) or _load(key, base)
    with lock_for("recent"):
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


def _load(key: _Key, base: str) -> DefendedBert:
    folder, precision, _ = key
    with lock_for(folder):
        if not (network := _in_use.get(key)):
            cache_key = key, (folder / CARD).read_bytes(), hub.stamp(base)
            network = _in_use[key] = for_inference(partial(checkpoint.load, folder), precision, cache_key)
    return network
