"""Query counts: confidence in the original answer, query by query."""

import plotly.graph_objects as go

from hwdemo.core import Comparison, Edit, Run, Step
from hwdemo.core.record import Change
from hwdemo.models import MODELS
from hwdemo.views import wording
from hwdemo.views.charts.parts import Part, axes, caption, figure, message, on, plain, stack

PANEL_PIXELS = 230


def queries(comparison: Comparison) -> go.Figure:
    most = max(run.queries for run in comparison.runs)
    if not most:
        return message("No query was made.")
    traces: list[Part] = []
    layout: Part = {"annotations": [], "shapes": []}
    for panel, (run, domain) in enumerate(zip(comparison.runs, stack(len(comparison.runs), 0, 0.38), strict=True), 1):
        last = panel == len(comparison.runs)
        traces += [trace | on(panel) for trace in _traces(comparison.text, run)]
        layout |= axes(
            panel,
            {"range": [0, most * 1.08 + 1], "title": {"text": "query number" if last else ""}},
            {
                "domain": domain,
                "range": [-0.08, 1.08],
                "tickvals": [0, 0.5, 1],
                "tickformat": ".0%",
                "showgrid": True,
                "title": {"text": f"“{plain(run.label or '')}”", "font": {"color": MODELS[run.model].colour}},
            },
        )
        layout["annotations"].append(caption(_totals(run, wording.source_title(comparison)), domain[1], yshift=6))
        if run.ranking_queries:
            end, place = run.ranking_queries + 0.5, {"xref": f"x{panel}", "yref": f"y{panel}"}
            line = {"color": "grey", "dash": "dot", "width": 1}
            layout["shapes"].append(place | {"type": "line", "x0": end, "x1": end, "y0": 0, "y1": 1, "line": line})
            side = "right" if end > most / 5 else "left"
            label = {"text": "ranking ends", "x": end, "y": 0.25, "xanchor": side, "showarrow": False}
            layout["annotations"].append(place | label | {"font": {"size": 11}})
    return figure(traces, layout, PANEL_PIXELS * len(comparison.runs))


def _totals(run: Run, source: str | None) -> str:
    total = f"{MODELS[run.model].title}: {wording.count(run.queries, 'query', 'queries')}"
    split = ""
    if run.source_queries:
        split = f", after {run.source_queries} to {source}"
    elif run.ranking_queries is not None:
        split = f" ({run.ranking_queries} to rank, {run.queries - run.ranking_queries} to edit)"
    return f"<b><span style='color:{MODELS[run.model].colour}'>{total}</span></b>{split}"


def _traces(text: str, run: Run) -> list[Part]:
    colour = MODELS[run.model].colour
    confidence = [step.probabilities[run.label or ""] for step in run.steps]
    kept = sorted(
        (_shown_by(run, edit), f"{plain(edit.before)} → {plain(edit.after)}")
        for edit in run.edits
        if run.steps and not edit.article
    )
    return [
        {
            "name": MODELS[run.model].title,
            "x": list(range(1, len(confidence) + 1)),
            "y": confidence,
            "mode": "lines+markers",
            "line": {"color": colour, "width": 1},
            "marker": {"size": 4},
            "hovertext": [
                f"query {number}: {_describe(text, step)}, {wording.percent(share)}"
                for number, (step, share) in enumerate(zip(run.steps, confidence, strict=True), 1)
            ],
        },
        {
            "name": "kept edits",
            "x": [number for number, _ in kept],
            "y": [confidence[number - 1] for number, _ in kept],
            "mode": "markers",
            "marker": {"color": colour, "size": 13, "symbol": "diamond", "line": {"color": "white", "width": 1}},
            "hovertext": [f"kept {change}" for _, change in kept],
        },
    ]


def _shown_by(run: Run, edit: Edit) -> int:
    """The number of the query that scored an edit: the check that followed it, or else its trial."""
    if edit.query < len(run.steps) and run.steps[edit.query].kind == "check":
        return edit.query + 1
    change, trials = Change(edit.start, edit.end, edit.after), enumerate(run.steps[: edit.query], 1)
    return max((number for number, step in trials if change in step.changes), default=1)


def _describe(text: str, step: Step) -> str:
    changes = ((plain(text[change.start : change.end]), change.after) for change in step.changes)
    described = (f"{word} → {plain(after)}" if after else f"without {word}" for word, after in changes)
    return ", ".join(described) or "the text as it stands"
