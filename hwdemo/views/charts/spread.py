"""Each word's ranks over repeats of the ranking stage, against its rank under ORIG."""

from collections import Counter

import plotly.graph_objects as go

from hwdemo.core.diagnostics import Spread
from hwdemo.models import MODELS, PLAIN
from hwdemo.views.charts.parts import LEGEND, Part, axes, figure, plain


def spread(found: Spread) -> go.Figure:
    ranks, words = found.ranks, [plain(target.word) for target in found.reference]
    counts = Counter((place, rank) for row in ranks.tolist() for place, rank in enumerate(row))
    places = list(range(len(words)))
    traces: list[Part] = [
        {
            "x": [x for place in places for x in (int(ranks[:, place].min()), int(ranks[:, place].max()), None)],
            "y": [y for place in places for y in (place, place, None)],
            "mode": "lines",
            "line": {"color": MODELS[found.model].colour, "width": 1},
            "showlegend": False,
            "hoverinfo": "skip",
        },
        {
            "name": f"{MODELS[found.model].title} (larger: more often)",
            "x": [rank for _, rank in counts],
            "y": [place for place, _ in counts],
            "mode": "markers",
            "marker": {
                "color": MODELS[found.model].colour,
                "size": [8 * n**0.5 for n in counts.values()],
                "opacity": 1,
            },
            "hovertext": [f"{words[place]}: rank {rank} in {n} of {len(ranks)}" for (place, rank), n in counts.items()],
        },
        {
            "name": "ORIG",
            "x": [place + 1 for place in places],
            "y": places,
            "mode": "markers",
            "marker": {"color": PLAIN.colour, "symbol": "diamond-open", "size": 20, "line": {"width": 2.5}},
            "hovertext": [f"{word}: rank {place + 1} on ORIG" for place, word in enumerate(words)],
        },
    ]
    x = {"title": {"text": "rank as a target; 1 is attacked first"}, "dtick": 1 + len(words) // 20, "tick0": 1}
    y = {"tickvals": places, "ticktext": words, "range": [len(words) - 0.4, -0.6], "zeroline": False, "showgrid": True}
    return figure(traces, axes(1, x | {"range": [0.5, int(ranks.max()) + 0.5]}, y) | LEGEND, 140 + 36 * len(words))
