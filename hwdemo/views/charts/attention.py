"""One head's attention before and after the shuffle: one row, as in the paper's Fig. 3, and the matrix around it."""

import numpy as np
import plotly.graph_objects as go

from hwdemo.core.diagnostics import Draw
from hwdemo.models import DEFENDED
from hwdemo.views.charts.parts import Part, axes, figure, key_of, message, plain, rows, word_label

SHADES = [[0, "rgba(0, 114, 178, 0.04)"], [1, "rgba(0, 114, 178, 1)"]]
ROW_PIECES, MATRIX_PIECES = 8, 12  # the most that fit


def attention(draw: Draw, layer: int, head: int, piece: int) -> list[go.Figure]:
    """The row, the matrix before and the matrix after. Layers and heads count from 1; piece 0 is [CLS]."""
    if draw.before is None or draw.after is None:
        return [message("This model runs without Attention Shuffle here, so no weight moves.")] * 3
    layers, heads, count, _ = draw.before.shape
    if layer > layers or head > heads:
        return [message(f"This model has {layers} layers of {heads} heads.")] * 3
    before, after = draw.before[layer - 1, head - 1], draw.after[layer - 1, head - 1]
    names, piece = [piece.regenerated for piece in draw.pieces], min(piece, count - 1)
    first = max(0, min(piece - MATRIX_PIECES // 2, count - MATRIX_PIECES))
    window, where = slice(first, first + MATRIX_PIECES), f"layer {layer}, head {head}"
    part = (
        f" Pieces {first} to {window.stop - 1} of {count - 1}; the slider moves them." if count > MATRIX_PIECES else ""
    )
    moved = (before != after)[window, window]
    # The weights on [CLS] and [SEP] are often the largest, and would wash out those that move.
    darkest = float(before[window, window][moved].max() if moved.any() else before.max())
    return [
        _row(before[piece], after[piece], names, f"What “{names[piece]:.20}” attends to most, in {where}."),
        *(
            _matrix(weights[window, window], moved, darkest, names[window], f"{when} the shuffle, in {where}.{part}")
            for when, weights in (("Before", before), ("After", after))
        ),
    ]


def _row(before: np.ndarray, after: np.ndarray, names: list[str], heading: str) -> go.Figure:
    shown = np.sort(np.lexsort((-before, before == after))[:ROW_PIECES])  # those that moved, then the strongest
    traces: list[Part] = [
        {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "x": weights[shown].tolist(),
            "y": list(range(len(shown))),
            "marker": {"color": colour},
            "hovertext": [f"{plain(names[i])}, {name}: {weights[i]:.1%}" for i in shown],
        }
        for name, weights, colour in (("before", before, "#9ca3af"), ("after the shuffle", after, DEFENDED.colour))
    ]
    x = {"tickformat": ".0%", "nticks": 5, "showgrid": True}
    return figure(
        traces, axes(1, x, rows([word_label(names[i]) for i in shown])), 28 * len(shown), heading, key_of(traces)
    )


def _matrix(weights: np.ndarray, moved: np.ndarray, darkest: float, names: list[str], heading: str) -> go.Figure:
    hover = [
        [plain(f"{row} → {name}: {weight:.1%}") for name, weight in zip(names, line, strict=True)]
        for row, line in zip(names, weights, strict=True)
    ]
    shades = {"colorscale": SHADES, "zmin": 0, "zmax": darkest, "showscale": False, "xgap": 1, "ygap": 1}
    y, x = np.nonzero(moved)
    dots = {"size": 5, "color": "#E69F00", "line": {"color": "black", "width": 0.5}}
    traces: list[Part] = [
        {"type": "heatmap", "z": weights.tolist(), "hovertext": hover} | shades,
        {"name": "moved", "x": x.tolist(), "y": y.tolist(), "mode": "markers", "marker": dots, "hoverinfo": "skip"},
    ]
    down = rows(list(map(word_label, names)))
    across = down | {"range": down["range"][::-1], "tickangle": -90}
    below = 8 * max(map(len, down["ticktext"])) + 16
    return figure(traces, axes(1, across, down), 20 * len(names), heading, bottom=below)
