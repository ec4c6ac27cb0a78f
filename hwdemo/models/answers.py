"""What a user's function may return, as probabilities. An answer that cannot be right is an error."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hwdemo.core import ModelError, is_number, normalise


def to_probabilities(returned: Any, labels: Sequence[str], texts: int, name: str) -> np.ndarray:
    """Probabilities [text, label], from rows of them, from class names or from a pipeline's label dictionaries."""
    rows = returned.tolist() if hasattr(returned, "tolist") else returned
    try:
        if isinstance(rows, list | tuple):
            rows = [_to_row(row, labels, name) for row in rows]
        answers = np.asarray(rows, dtype=float)
    except (TypeError, ValueError, KeyError) as error:
        raise ModelError(
            f"{name} must return, for each text, a row of probabilities, a class or a pipeline’s label dictionaries."
        ) from error
    if answers.shape != (shape := (texts, len(labels))):
        raise ModelError(
            f"{name} returned the shape {answers.shape}, not {shape}: a row for each text, a column for each label."
        )
    if not np.isfinite(answers).all():
        raise ModelError(f"{name} returned NaN or infinity in the place of a probability.")
    if answers.min() < 0 or abs(answers.sum(axis=1) - 1).max() > 0.02:
        raise ModelError(f"{name} returned rows that are not probabilities. If they are logits, apply a softmax.")
    return answers.clip(max=1)


def _to_row(answer: Any, labels: Sequence[str], name: str) -> Any:
    if isinstance(answer, str | int | np.integer | np.bool_):
        return np.eye(len(labels))[_index(answer, labels, name)]
    listed = [answer] if isinstance(answer, Mapping) else answer
    if isinstance(answer, Mapping) and "score" not in answer:  # as `hwdemo.predict` gives
        listed = [{"label": label, "score": score} for label, score in answer.items()]
    if not (isinstance(listed, list) and listed and isinstance(listed[0], Mapping)):
        return answer
    scores = {_index(one["label"], labels, name): float(one["score"]) for one in listed}
    # A pipeline lists only its best classes by default. The others share what is left.
    rest = max(0.0, 1 - sum(scores.values())) / max(1, len(labels) - len(scores))
    if len(scores) < len(labels) and rest > min(scores.values()) + 1e-6:
        raise ModelError(f"{name} left out a class that would have a higher score. Return every class: top_k=None.")
    return [scores.get(index, rest) for index in range(len(labels))]


def _index(label: Any, labels: Sequence[str], name: str) -> int:
    """The index of a class that is given by its name or, unless the labels are numbers, as 1, True or LABEL_1."""
    given, names = _as_number(normalise(label)), list(map(_as_number, labels))
    if given in names:
        return names.index(given)
    if (number := given.removeprefix("label_")) in map(str, range(len(labels))) and not any(map(is_number, names)):
        return int(number)
    raise ModelError(f"{name} returned the class {given!r:.60}, which is not one of its labels: {', '.join(labels)}.")


def _as_number(label: str) -> str:
    return {"false": "0", "true": "1"}.get(label, label)
