"""Places for a scatter plot's labels. Plotly lets them cover each other."""

from collections.abc import Sequence

import numpy as np

AREA = (800, 300)  # a plot's pixels on a laptop
LETTER, LINE, DOT = 8, 16, 12  # pixels
SIDES = {  # best first: Plotly's name -> the direction from the dot
    "middle right": (1, 0),
    "middle left": (-1, 0),
    "top center": (0, 1),
    "bottom center": (0, -1),
    "top right": (1, 1),
    "bottom right": (1, -1),
    "top left": (-1, 1),
    "bottom left": (-1, -1),
}
ROUNDS = 3

Box = np.ndarray  # the lower left and upper right corners


def place_labels(points: Sequence[tuple[float, float]], texts: Sequence[str]) -> list[str]:
    """Each label in turn moves to the side where it covers least of the dots and the other labels."""
    if not points:
        return []
    spans = np.ptp(points, axis=0)
    dots = np.array(points) / np.where(spans, spans, 1) * AREA
    choices = [_sides(dot, np.array([LETTER * len(text), LINE])) for dot, text in zip(dots, texts, strict=True)]
    markers = [_box(dot, np.full(2, DOT)) for dot in dots]
    chosen: dict[int, int] = {}
    for number in [*range(len(dots))] * ROUNDS:
        taken = np.array(markers + [choices[other][side] for other, side in chosen.items() if other != number])
        chosen[number] = int(np.argmin([_covered(box, taken) for box in choices[number]]))
    return [list(SIDES)[side] for side in chosen.values()]


def _box(centre: np.ndarray, size: np.ndarray) -> Box:
    return np.array([centre - size / 2, centre + size / 2])


def _sides(dot: np.ndarray, size: np.ndarray) -> list[Box]:
    return [_box(dot + np.array(direction) * (size + DOT) / 2, size) for direction in SIDES.values()]


def _covered(box: Box, others: np.ndarray) -> int:
    shared = np.minimum(box[1], others[:, 1]) - np.maximum(box[0], others[:, 0])
    return round(shared.clip(min=0).prod(axis=1).sum())
