"""One head's attention before and after the shuffle (the paper's Fig. 3)."""

import numpy as np
import plotly.graph_objects as go

from hwdemo.core.diagnostics import Draw
from hwdemo.views.charts.parts import Part, axes, caption, figure, message, on, plain

SHADES = [[0, "rgba(0, 114, 178, 0.04)"], [1, "rgba(0, 114, 178, 1)"]]


def attention(draw: Draw, layer: int, head: int) -> go.Figure:
    """Layers and heads count from 1."""
    if draw.before is None or draw.after is None:
        return message("Attention Shuffle is off, so no weight moves.")
    layers, heads, count, _ = draw.before.shape
    if layer > layers or head > heads:
        return message(f"This model has {layers} layers of {heads} heads.")
    before, after = draw.before[layer - 1, head - 1], draw.after[layer - 1, head - 1]
    rows, columns = np.nonzero(before != after)
    names = [plain(piece.regenerated) for piece in draw.pieces]
    ticks = {"tickvals": list(range(count)), "ticktext": names, "tickfont": {"size": 12 if count < 30 else 8}}
    # The weights on [CLS] and [SEP] are often the largest, and would wash out those that move.
    darkest = float(before[rows, columns].max() if len(rows) else before.max())
    traces: list[Part] = []
    layout: Part = {"annotations": []}
    for panel, (title, weights, domain) in enumerate((("Before", before, [0, 0.48]), ("After", after, [0.52, 1])), 1):
        hover = [
            [f"{row} → {name}: {w:.1%}" for name, w in zip(names, line, strict=True)]
            for row, line in zip(names, weights, strict=True)
        ]
        shades = {"colorscale": SHADES, "zmin": 0, "zmax": darkest, "showscale": False, "xgap": 1, "ygap": 1}
        traces.append(
            {"type": "heatmap", "name": title, "z": weights.tolist(), "hovertext": hover} | shades | on(panel)
        )
        dots = {"size": 5 if count < 30 else 3, "color": "#E69F00", "line": {"color": "black", "width": 0.5}}
        moved = {"x": columns.tolist(), "y": rows.tolist(), "mode": "markers", "marker": dots, "hoverinfo": "skip"}
        traces.append(moved | {"name": "moved"} | on(panel))
        x = ticks | {"domain": domain, "range": [-0.5, count - 0.5], "tickangle": -60}
        layout |= axes(
            panel, x, ticks | {"range": [count - 0.5, -0.5], "showticklabels": panel == 1, "zeroline": False}
        )
        layout["annotations"].append(caption(f"<b>{title}</b>", 1, domain[0]))
    return figure(traces, layout, min(900, 200 + 22 * count))
