"""A cache in front of a model that works on batches."""

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache

import numpy as np


class Memo:
    """Remembers the latest `size` outputs, of any number of models. Threads may share it."""

    def __init__(self, size: int) -> None:
        # A slot is a list that is empty at first, and then holds the output.
        self._slot = lru_cache(size)(lambda *_: list[np.ndarray]())
        self.clear = self._slot.cache_clear

    def __call__[T: Hashable](self, model: Callable[[list[T]], np.ndarray], inputs: Sequence[T]) -> list[np.ndarray]:
        """An output for each input. The model is asked only about those that it has not seen lately."""
        slots = {one: self._slot(model, one) for one in inputs}
        if missing := [one for one, slot in slots.items() if not slot]:
            for one, output in zip(missing, model(missing), strict=True):
                slots[one].append(output.copy())
        return [slots[one][0] for one in inputs]
