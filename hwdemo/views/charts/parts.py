"""What the charts share. Figures are built from dicts, which is many times faster than `make_subplots`."""

import html
from typing import Any

import plotly.graph_objects as go

Part = dict[str, Any]

INK = "#52525b"  # style.css lightens it in dark mode
GRID = "rgba(128, 128, 128, 0.2)"
LEGEND = {"showlegend": True, "legend": {"orientation": "h", "x": 0, "y": 1, "yref": "container", "yanchor": "top"}}


def plain(text: str) -> str:
    """Plotly reads tags and entities in labels."""
    return html.escape(text, quote=False)


def on(panel: int) -> Part:
    """Puts a trace on the axes of a panel, counted from 1."""
    return {"xaxis": f"x{panel}", "yaxis": f"y{panel}"}


def axes(panel: int, x: Part, y: Part) -> Part:
    common = {"fixedrange": True, "automargin": True, "gridcolor": GRID, "zerolinecolor": GRID, "showgrid": False}
    common |= {"ticks": "", "ticklabelstandoff": 4}
    return {
        f"xaxis{panel}": common | {"anchor": f"y{panel}", "zeroline": False} | x,
        f"yaxis{panel}": common | {"anchor": f"x{panel}"} | y,
    }


def stack(count: int, bottom: float, gap: float) -> list[list[float]]:
    """The domains of panels from the top down to `bottom`; `gap` is a share of a panel's height."""
    height = (1 - bottom) / (count + gap * (count - 1))
    tops = (1 - number * height * (1 + gap) for number in range(count))
    return [[max(0.0, top - height), top] for top in tops]


def caption(text: str, y: float, x: float = 0, **style: Any) -> Part:
    """A heading whose lower left corner is at these fractions of the figure."""
    place = {"xref": "paper", "yref": "paper", "x": x, "y": y, "xanchor": "left", "yanchor": "bottom"}
    return {"text": text, "showarrow": False} | place | style


def figure(traces: list[Part], layout: Part, height: int) -> go.Figure:
    base = {
        "template": {},
        "height": height,
        "margin": {"l": 70, "r": 20, "t": 36, "b": 40},
        "paper_bgcolor": "rgba(0, 0, 0, 0)",
        "plot_bgcolor": "rgba(0, 0, 0, 0)",
        "font": {"family": "system-ui, sans-serif", "size": 13, "color": INK},
        "showlegend": False,
        "hovermode": "closest",
    }
    return go.Figure([{"hoverinfo": "text"} | trace for trace in traces], base | layout)


def message(text: str) -> go.Figure:
    hidden = {"visible": False}
    return figure([], {"annotations": [caption(text, 0.3)], "xaxis": hidden, "yaxis": hidden}, 110)
