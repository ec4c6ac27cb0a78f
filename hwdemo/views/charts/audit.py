"""An audit's one chart."""

from typing import TYPE_CHECKING

import plotly.graph_objects as go

from hwdemo.models import DEFENDED, model_spec
from hwdemo.views.charts.parts import Part, axes, figure, key_of, plain, rows

if TYPE_CHECKING:
    from pandas import DataFrame


def robustness(summary: "DataFrame") -> go.Figure:
    """Each model's accuracy with no attack, and under the audit with its interval."""

    def bars(column: str, name: str, colour: str) -> Part:
        values = summary[column].tolist()
        shown = {"x": values, "y": list(range(len(values))), "hovertext": [f"{name}: {v:.1f}%" for v in values]}
        return {"type": "bar", "orientation": "h", "name": name, "marker": {"color": colour}} | shown

    below, above = (summary["robust"] - summary["low"]).tolist(), (summary["high"] - summary["robust"]).tolist()
    traces = [
        bars("clean", "with no attack", "#b4b4bb"),
        bars("robust", "under attack, with a 95% interval", DEFENDED.colour)
        | {"error_x": {"array": above, "arrayminus": below, "color": "#777777", "width": 3}},
    ]
    names = [plain(model_spec(model).title) for model in summary["model"]]
    layout = axes(1, {"range": [0, 100], "showgrid": True, "dtick": 25}, rows(names))
    return figure(traces, layout, 56 * len(names), "Right answers in percent.", key_of(traces))
