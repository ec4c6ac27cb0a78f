"""Perturbations: where each text changed, and three measures of how much."""

import plotly.graph_objects as go

from hwdemo.core import Comparison, Run
from hwdemo.models import looks
from hwdemo.text.words import split_words
from hwdemo.views.charts.parts import GRID, Part, axes, caption, figure, message, on, plain, stack

MEASURES = (
    ("Words changed", "modification_rate", "{0.changed_words} of {0.words}"),
    ("Words to add, drop or swap to get back", "levenshtein", "{0.levenshtein}"),
    ("Likeness to the original, from 0 to 1", "similarity", "{0.similarity:.2f}"),
)
ROW_PIXELS, GAP_PIXELS = 18, 26


def perturbations(comparison: Comparison) -> go.Figure:
    if not (runs := [run for run in comparison.runs if run.perturbation]):
        return message("No attack has finished.")
    domains, height = stack([ROW_PIXELS * len(runs)] * (1 + len(MEASURES)), GAP_PIXELS)
    strips, words = _strips(comparison.text, runs)
    traces = strips
    layout: Part = {"annotations": [caption("Where, from the first word to the last", domains[0][1])]}
    layout |= axes(1, {"visible": False, "range": [0, max(1, words)]}, _models(runs, domains[0]))
    for panel, ((title, field, label), domain) in enumerate(zip(MEASURES, domains[1:], strict=True), 2):
        values = [getattr(run.perturbation, field) for run in runs]
        labels = [label.format(run.perturbation) for run in runs]
        bars = {"type": "bar", "orientation": "h", "name": title, "x": values, "y": list(range(len(runs)))}
        bars |= {"text": labels, "hovertext": labels, "textposition": "outside", "constraintext": "none"}
        traces.append(
            bars | {"cliponaxis": False, "marker": {"color": [looks(r.model).colour for r in runs]}} | on(panel)
        )
        layout |= axes(panel, {"range": [0, max(1, *values) * 1.3], "visible": False}, _models(runs, domain))
        layout["annotations"].append(caption(title, domain[1]))
    key = [(looks(run.model).title, {"color": looks(run.model).colour}) for run in runs]
    return figure(traces, layout | {"barmode": "overlay"}, height, "The final text against yours.", key, bottom=4)


def _models(runs: list[Run], domain: list[float]) -> Part:
    return {"domain": domain, "range": [len(runs) - 0.5, -0.5], "visible": False}


def _strips(text: str, runs: list[Run]) -> tuple[list[Part], int]:
    """For each model, a cell for each word, coloured if it changed."""
    words, strips = split_words(text), []
    for row, run in enumerate(runs):
        after = {edit.start: edit.after for edit in run.edits}
        strips.append(
            {
                "type": "bar",
                "orientation": "h",
                "base": list(range(len(words))),
                "x": [0.88] * len(words),
                "y": [row] * len(words),
                "width": 0.8,
                "marker": {"color": [looks(run.model).colour if word.start in after else GRID for word in words]},
                "hovertext": [plain(f"{w.text} → {after[w.start]}" if w.start in after else w.text) for w in words],
            }
        )
    return strips, len(words)
