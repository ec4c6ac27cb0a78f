"""The stored results, as filled dots with intervals, beside the paper's figures as open diamonds."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import plotly.graph_objects as go

from hwdemo.experiments.reports import lab, paper
from hwdemo.experiments.reports.measured import DEFENDERS, Defender, Measured
from hwdemo.experiments.reports.paper import ATTACKS
from hwdemo.experiments.results import CLEAN
from hwdemo.experiments.summary import Estimate
from hwdemo.models import DEFENDED, MODELS, PLAIN
from hwdemo.views.charts.labels import place_labels
from hwdemo.views.charts.parts import LEGEND, Part, axes, caption, figure, message, on

OURS = {"color": DEFENDED.colour, "size": 9}
THEIRS = {"color": PLAIN.colour, "size": 10, "symbol": "diamond-open", "line": {"width": 2}}
SOURCES = (("ours, with a 95% interval", OURS), ("the paper’s", THEIRS))
ROW_PIXELS = 30
NOTHING = (None,)  # keeps an empty trace, and so its panel and its legend

Value = Estimate | float | None


class Panel(NamedTuple):
    title: str
    series: Sequence[Sequence[Value]]  # for each of two sources, a value for each line


def accuracies(measured: Measured, task: str, rule: str) -> go.Figure:
    def panel(attack: str) -> Panel:
        ours = [measured.accuracy(task, d, attack, rule) for d in DEFENDERS]
        return Panel(ATTACKS[attack], (ours, [paper.accuracy(task, d.model, attack) for d in DEFENDERS]))

    return _dots([d.title for d in DEFENDERS], list(map(panel, ATTACKS)), SOURCES, most=100)


def costs(measured: Measured, task: str, attack: str) -> go.Figure:
    def panel(kind: str) -> Panel:
        ours = [result.successes.get(kind) if (result := measured.result(task, d, attack)) else None for d in DEFENDERS]
        return Panel(paper.COSTS[kind], (ours, [paper.cost(task, d.model, attack, kind) for d in DEFENDERS]))

    return _dots([d.title for d in DEFENDERS], list(map(panel, paper.COSTS)), SOURCES)


def attackers(measured: Measured, rule: str) -> go.Figure:
    found = {title: lab.lines(measured, attack, rule) for attack, title in ATTACKS.items()}
    names = list(dict.fromkeys(name for lines in found.values() for name in lines))
    if not names:
        return message("Not measured.")
    panels = [
        Panel(title, [[lines[name].accuracies[i] if name in lines else None for name in names] for i in range(2)])
        for title, lines in found.items()
    ]
    control = {"color": "#888888", "size": 9, "symbol": "square-open", "line": {"width": 2}}
    sources = list(zip((MODELS[model].title for model in lab.PAIR), (OURS, control), strict=True))
    return _dots(
        [name.replace("_", " ").replace("fitted ", "fitted<br>") for name in names], panels, sources, 100, 0.15
    )


def trade_off(measured: Measured, task: str, rule: str) -> go.Figure:
    def ours(defender: Defender) -> Sequence[float | None]:
        found = (measured.accuracy(task, defender, attack, rule) for attack in (CLEAN, *ATTACKS))
        return [accuracy.mean if accuracy else None for accuracy in found]

    def theirs(defender: Defender) -> Sequence[float | None]:
        return [None if defender.settings else paper.accuracy(task, defender.model, a) for a in (CLEAN, *ATTACKS)]

    def points(source: Callable[[Defender], Sequence[float | None]]) -> dict[str, tuple[float, float]]:
        known = {d.title: [value for value in source(d) if value is not None] for d in DEFENDERS}
        return {title: (row[0], fmean(row[1:])) for title, row in known.items() if len(row) > len(ATTACKS)}

    own, papers = points(ours), points(theirs)
    sides = place_labels([*own.values(), *papers.values()], [*own, *papers])
    traces = [
        _scatter(own, sides[: len(own)], "ours", OURS),
        _scatter(papers, sides[len(own) :], "the paper’s", THEIRS),
    ]
    x = {"title": {"text": "clean accuracy"}, "showgrid": True}
    return figure(traces, axes(1, x, {"title": {"text": "mean accuracy under attack"}, "showgrid": True}) | LEGEND, 440)


def _scatter(points: Mapping[str, tuple[float, float]], sides: Sequence[str], name: str, marker: Part) -> Part:
    return {
        "name": name if points else f"{name}: not measured",
        "x": [x for x, _ in points.values()] or NOTHING,
        "y": [y for _, y in points.values()] or NOTHING,
        "text": list(points),
        "hovertext": [f"{title}, {name}: clean {x:.1f}, attacked {y:.1f}" for title, (x, y) in points.items()],
        "mode": "markers+text",
        "textposition": sides,
        "cliponaxis": False,
        "marker": marker,
    }


def _dots(
    lines: Sequence[str],
    panels: Sequence[Panel],
    sources: Sequence[tuple[str, Part]],
    most: float = 0,
    apart: float = 0,
) -> go.Figure:
    """Panels side by side, with a line for each name. `apart` moves the two sources off their line."""
    traces: list[Part] = []
    layout: Part = {"annotations": [], "margin": {"l": 70, "r": 16, "t": 60, "b": 30}}
    for number, panel in enumerate(panels, 1):
        left = (number - 1) / len(panels)
        for (name, marker), values, shift in zip(sources, panel.series, (-apart, apart), strict=True):
            known = {place + shift: value for place, value in enumerate(values) if value is not None}
            traces.append(_series(known, name, marker) | {"showlegend": number == 1} | on(number))
        x = {"domain": [left, left + 0.3], "showgrid": True, "rangemode": "tozero", "nticks": 5, "tickangle": 0}
        y = {"tickvals": list(range(len(lines))), "ticktext": list(lines), "range": [len(lines) - 0.5, -0.5]}
        y |= {"showticklabels": number == 1, "showgrid": True, "zeroline": False}
        layout |= axes(number, x | ({"range": [0, most]} if most else {}), y)
        layout["annotations"].append(caption(f"<b>{panel.title}</b>", 1, left))
        layout["annotations"] += [
            caption("not measured", place, left, yref=f"y{number}", yshift=-2, font={"size": 10})
            for place, value in enumerate(panel.series[0])
            if value is None
        ]
    return figure(traces, layout | LEGEND, 90 + round(ROW_PIXELS * (1 + 2 * apart)) * len(lines))


def _series(values: Mapping[float, Estimate | float], name: str, marker: Part) -> Part:
    found = [value if isinstance(value, Estimate) else Estimate(value, 0, None) for value in values.values()]
    ends = [value.interval or (value.mean, value.mean) for value in found]
    bars = {
        "array": [high - value.mean for value, (_, high) in zip(found, ends, strict=True)],
        "arrayminus": [value.mean - low for value, (low, _) in zip(found, ends, strict=True)],
    }
    return {
        "name": name,
        "x": [value.mean for value in found] or NOTHING,
        "y": list(values) or NOTHING,
        "mode": "markers",
        "marker": marker,
        "error_x": bars | {"color": marker["color"], "width": 0, "visible": any(value.interval for value in found)},
        "hovertext": [f"{name}: {value.format()}" + (f", n = {value.n}" if value.n else "") for value in found],
    }
