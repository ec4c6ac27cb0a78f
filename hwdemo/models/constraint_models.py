"""The pretrained networks that all attacks and restoration share. Each loads when it is first used, and then stays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from hwdemo.core.model import Gap
from hwdemo.models import hub
from hwdemo.models.auxiliary import Embedder, Entailment, LanguageModel
from hwdemo.models.fast.machine import Precision, choose_precision
from hwdemo.models.inference import for_inference, lock_for

_auxiliary: dict[tuple[type, Precision], Any] = {}


@dataclass(frozen=True)
class AuxiliaryModels:
    """The `ConstraintModels` that attacks use."""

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
            with lock_for(key):
                cache_key = kind.__name__, self.precision, hub.stamp(kind.source)
                _auxiliary[key] = _auxiliary.get(key) or for_inference(kind, self.precision, cache_key)
        return _auxiliary[key]


_auxiliary_models = cache(AuxiliaryModels)  # one object, so that its methods can be keys of a cache


def constraint_models() -> AuxiliaryModels:
    return _auxiliary_models(choose_precision())
