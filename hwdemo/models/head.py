"""How a Hugging Face classifier's outputs become one choice among classes, which is what an attack needs."""

import math
from collections.abc import Iterable
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

from hwdemo.core import InputError, ModelError, check_choice, normalise

if TYPE_CHECKING:
    from torch import Tensor


class Cutoff(NamedTuple):
    """A filter's decision: whether one label's probability is above a threshold."""

    label: str
    threshold: float


def check_cutoff(label: object, threshold: object) -> Cutoff | None:
    if label is None:
        if threshold is not None:
            raise InputError("`threshold` needs a `label`: the class whose probability it is compared with.")
        return None
    threshold = 0.5 if threshold is None else threshold
    if not isinstance(threshold, Real) or not 0 < float(threshold) < 1:
        raise InputError(f"`threshold` must be a probability between 0 and 1, not {threshold!r:.60}.")
    if not isinstance(label, str) or not label.strip():
        raise InputError(f"`label` must be the name of a class, not {label!r:.60}.")
    return Cutoff(normalise(label), float(threshold))


class Head:
    """With no cutoff, the classes are the model's. With one, they are `not LABEL` and `LABEL`."""

    def __init__(self, config: Any, name: str, labels: Iterable[Any] | None, cutoff: Cutoff | None) -> None:
        own = tuple(normalise(label) for _, label in sorted(config.id2label.items()))
        names = own if labels is None else _renamed(own, labels, name)
        self.independent = len(own) == 1 or config.problem_type == "multi_label_classification"
        self.cutoff, self.classes, self.index = cutoff, names, 0
        if config.problem_type == "regression":
            raise ModelError(f"{name} predicts a number, not a class. Turn that into classes with from_function.")
        if cutoff:
            self.classes = f"not {cutoff.label}", cutoff.label
            if len(own) > 1:
                self.index = names.index(check_choice("label", cutoff.label, names))
        elif self.independent:
            example = names[0] if len(own) > 1 else "spam"
            raise ModelError(
                f"{name} does not choose one class of several: it scores {', '.join(names):.200} on its own. Say "
                f'which decision to attack, as in hwdemo.from_pretrained(…, label="{example}", threshold=0.5).'
            )

    def __call__(self, logits: "Tensor") -> "Tensor":
        """Logits over `classes`. The label's log-odds are shifted, so that the threshold comes to lie at one half."""
        if not self.cutoff:
            return logits
        others = logits[:, [i for i in range(logits.shape[1]) if i != self.index]]
        pair = logits[:, [self.index, self.index]]
        pair[:, 0] = 0 if self.independent else others.logsumexp(dim=1)
        pair[:, 0] += math.log(self.cutoff.threshold / (1 - self.cutoff.threshold))
        return pair


def _renamed(own: tuple[str, ...], labels: Iterable[Any], name: str) -> tuple[str, ...]:
    names = tuple(map(normalise, labels)) if isinstance(labels, Iterable) and not isinstance(labels, str) else ()
    if len(names) != len(own):
        raise InputError(f"{name} has {len(own)} classes, and {len(names)} labels were given.")
    if set(names) == set(own) and names != own:
        raise InputError(f"{name} has these labels in another order: {', '.join(own)}. Leave `labels` out.")
    return names
