"""Query counts: confidence in the original answer, query by query."""

from dataclasses import dataclass

import plotly.graph_objects as go

from hwdemo.core import Comparison, Edit, Run, Step
from hwdemo.core.record import Change
from hwdemo.models import looks
from hwdemo.views import wording
from hwdemo.views.charts.parts import GRID, Part, axes, caption, figure, message, named, on, plain, stack

PANEL_PIXELS, GAP_PIXELS = 84, 44


@dataclass(frozen=True)
class Scale:
    """Ranking takes the left half and editing the right, or PWWS's few edits would crowd into a corner."""

    ranking: int  # the most queries of any model in each stage
    editing: int

    @property
    def middle(self) -> float:
        return 0.5 if self.ranking and self.editing else float(bool(self.ranking))

    def place(self, run: Run, query: int) -> float:
        if query <= (ranked := _ranked(run)):
            return self.middle * (query - 0.5) / self.ranking
        return self.middle + (1 - self.middle) * (query - ranked - 0.5) / self.editing


def _ranked(run: Run) -> int:
    """A run that was ended while it ranked has no count of its own."""
    if run.ranking_queries is None:
        return run.queries if any(step.kind == "probe" for step in run.steps) else 0
    return run.ranking_queries


def queries(comparison: Comparison) -> go.Figure:
    runs = comparison.runs
    if not any(run.queries for run in runs):
        return message("No query was made.")
    scale = Scale(max(map(_ranked, runs)), max(run.queries - _ranked(run) for run in runs))
    domains, height = stack([PANEL_PIXELS] * len(runs), GAP_PIXELS)
    traces: list[Part] = []
    layout: Part = {"annotations": [], "shapes": []}
    for panel, (run, domain) in enumerate(zip(runs, domains, strict=True), 1):
        traces += [trace | on(panel) for trace in _traces(comparison.text, run, scale)]
        stages = {scale.middle / 2: f"{_ranked(run):,} to rank"} if scale.ranking else {}
        stages |= {(1 + scale.middle) / 2: f"{run.queries - _ranked(run):,} to edit"} if scale.editing else {}
        x = {"range": [-0.02, 1.02], "tickvals": list(stages), "ticktext": list(stages.values())}
        y = {"domain": domain, "range": [-0.1, 1.1], "tickvals": [0, 0.5, 1], "tickformat": ".0%", "showgrid": True}
        layout |= axes(panel, x, y)
        total = wording.count(run.queries, "query", "queries")
        layout["annotations"].append(caption(f"{named(run.model)}: {total}", domain[1]))
        band = {"type": "rect", "x0": 0, "x1": scale.middle, "y0": -0.1, "y1": 1.1, "layer": "below"}
        style = {"fillcolor": GRID, "opacity": 0.5, "line": {"width": 0}}
        layout["shapes"].append(band | style | {"xref": f"x{panel}", "yref": f"y{panel}"})
    labels = {run.label for run in runs}
    answer = f"“{wording.shorten(str(*labels), 24)}”" if len(labels) == 1 else "its first answer"
    return figure(
        traces, layout, height, f"Each model’s confidence in {answer}, query by query. A diamond is a kept edit."
    )


def _traces(text: str, run: Run, scale: Scale) -> list[Part]:
    colour = looks(run.model).colour
    confidence = [step.probabilities[run.label or ""] for step in run.steps]
    kept = sorted(
        (_shown_by(run, edit), f"{plain(edit.before)} → {plain(edit.after)}")
        for edit in run.edits
        if run.steps and not edit.article
    )
    return [
        {
            "name": looks(run.model).title,
            "x": [scale.place(run, number) for number in range(1, len(confidence) + 1)],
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
            "x": [scale.place(run, number) for number, _ in kept],
            "y": [confidence[number - 1] for number, _ in kept],
            "mode": "markers",
            "marker": {"color": colour, "size": 11, "symbol": "diamond", "line": {"color": "white", "width": 1}},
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
