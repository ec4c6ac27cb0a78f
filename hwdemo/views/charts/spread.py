"""Each word's ranks over repeats of the ranking stage, against its rank with the defence off."""

from collections import Counter

import plotly.graph_objects as go

from hwdemo.attacks import ATTACKS
from hwdemo.core.diagnostics import Spread
from hwdemo.models import PLAIN, looks
from hwdemo.views.charts.parts import Part, axes, figure, key_of, plain, rows, word_label

MOST_WORDS = 8


def spread(found: Spread) -> go.Figure:
    ranks, words = found.ranks[:, :MOST_WORDS], [target.word for target in found.reference[:MOST_WORDS]]
    counts = Counter((place, rank) for row in ranks.tolist() for place, rank in enumerate(row))
    places, model = list(range(len(words))), looks(found.model)
    traces: list[Part] = [
        {
            "name": "defence off",
            "x": [place + 1 for place in places],
            "y": places,
            "marker": {"color": PLAIN.colour, "symbol": "diamond-open", "size": 22, "line": {"width": 2.5}},
            "hovertext": [f"{plain(word)}: rank {place + 1} with the defence off" for place, word in enumerate(words)],
        },
        {
            "name": "defence on; larger is more often",
            "x": [rank for _, rank in counts],
            "y": [place for place, _ in counts],
            "marker": {
                "color": model.colour,
                "size": [5 * n**0.5 for n in counts.values()],
                "opacity": 1,
                "symbol": "circle",
            },
            "hovertext": [f"{plain(words[i])}: rank {rank} in {n} of {len(ranks)}" for (i, rank), n in counts.items()],
        },
    ]
    total = len(found.reference)
    heading = f"Each word’s rank when {ATTACKS[found.attack].title} attacks {model.title}; 1 is attacked first."
    heading += f" These are the top {MOST_WORDS} of {total} targets." if total > MOST_WORDS else ""
    most = max(int(ranks.max()), len(words))
    x = {"dtick": 1 + most // 9, "tick0": 1, "range": [1 - 0.08 * most, 1.08 * most]}
    layout = axes(1, x, rows(list(map(word_label, words))) | {"showgrid": True})
    return figure([trace | {"mode": "markers"} for trace in traces], layout, 30 * len(words), heading, key_of(traces))
