"""Target rankings: each word's score in sentence order, and the order of targets (the paper's Fig. 4)."""

import plotly.graph_objects as go

from hwdemo.attacks import ATTACKERS, ATTACKS
from hwdemo.core import Comparison, Run
from hwdemo.models import MODELS
from hwdemo.views.charts.parts import Part, axes, caption, figure, message, on, plain, stack
from hwdemo.views.wording import source_title

ORDER_PANEL = 3
WORDS_UNROTATED = 16  # with more, labels turn and need room


def rankings(comparison: Comparison) -> go.Figure:
    if not comparison.targets:
        return message("There is no word to attack, so there is no ranking.")
    words = dict(sorted((target.start, target.word) for run in comparison.runs for target in run.ranking))
    if not (attacker := ATTACKERS[comparison.attacker]).searches:
        return message("This attacker ranks no words.")
    if not words:
        return message("No attack has finished ranking the words.")
    places = {start: place for place, start in enumerate(words)}
    ticks = {"tickvals": list(places.values()), "ticktext": [plain(word) for word in words.values()]}
    traces: list[Part] = []
    score = ATTACKS[comparison.attack].score if attacker.ranks else "made up"
    owner = f"{source}’s score" if (source := source_title(comparison)) else "Score"
    layout: Part = {"annotations": [caption(f"{owner}: {score}", 1, yshift=8)]}
    paired = len(comparison.runs) == 2 and all(run.ranking for run in comparison.runs)
    for panel, (run, domain) in enumerate(
        zip(comparison.runs, stack(len(comparison.runs), 0.45 if paired else 0, 0.12), strict=True), 1
    ):
        traces.append(_bars(run, places) | on(panel))
        title = {"text": f"<b>{MODELS[run.model].title}</b>", "font": {"color": MODELS[run.model].colour}}
        scores = [0.0, *(target.score for target in run.ranking)]
        room = 0.22 * (max(scores) - min(scores) or 1)  # for the rank beside each bar
        extent = {"range": [min(scores) - room if min(scores) < 0 else 0.0, max(scores) + room]}
        layout |= axes(
            panel,
            ticks | {"range": [-0.5, len(words) - 0.5], "showticklabels": panel == len(comparison.runs)},
            extent | {"domain": domain, "title": title, "showgrid": True, "nticks": 3, "tickformat": ".2~g"},
        )
        if not run.ranking:
            layout["annotations"].append(caption("no ranking", sum(domain) / 2, 0.45))
    if paired:
        order_traces, order_layout = _order(*comparison.runs)
        traces += order_traces
        layout |= order_layout
        layout["annotations"].append(
            caption("The order of attack, first target on the left", 0.29 if len(words) <= WORDS_UNROTATED else 0.31)
        )
    return figure(traces, layout, 540 if len(words) <= WORDS_UNROTATED else 800)


def _bars(run: Run, places: dict[int, int]) -> Part:
    return {
        "type": "bar",
        "name": MODELS[run.model].title,
        "x": [places[target.start] for target in run.ranking],
        "y": [target.score for target in run.ranking],
        "text": [f"#{rank}" for rank in range(1, len(run.ranking) + 1)],
        "textposition": "outside",
        "cliponaxis": False,
        "width": 0.55,
        "marker": {"color": MODELS[run.model].colour},
        "hovertext": [f"{plain(t.word)}: target {rank}, score {t.score:.3g}" for rank, t in enumerate(run.ranking, 1)],
    }


def _order(upper: Run, lower: Run) -> tuple[list[Part], Part]:
    """Each model's targets in a row, and a line from each word to its place in the other row."""
    below = {target.start: rank for rank, target in enumerate(lower.ranking)}
    links = [(rank, below[target.start]) for rank, target in enumerate(upper.ranking) if target.start in below]
    traces: list[Part] = [
        {
            "x": [x for link in chosen for x in (*link, None)],
            "y": [1, 0, None] * len(chosen),
            "mode": "lines",
            "line": {"color": f"rgba(128, 128, 128, {opacity})", "width": width},
            "hoverinfo": "skip",
        }
        | on(ORDER_PANEL)
        for chosen, opacity, width in ((links[:1], 1, 3), (links[1:], 0.4, 1.5))
    ]
    x = {"range": [-0.5, max(len(upper.ranking), len(lower.ranking)) - 0.5]}
    layout: Part = {}
    for panel, row, run in ((ORDER_PANEL, 0, lower), (ORDER_PANEL + 1, 1, upper)):
        ranks = list(range(len(run.ranking)))
        labels = [plain(target.word) for target in run.ranking]
        dots = {"x": ranks, "y": [row] * len(ranks), "mode": "markers", "hovertext": labels, "cliponaxis": False}
        traces.append(
            dots
            | {
                "marker": {"color": MODELS[run.model].colour, "size": 11},
                "xaxis": f"x{panel}",
                "yaxis": f"y{ORDER_PANEL}",
            }
        )
        layout |= axes(panel, x | {"tickvals": ranks, "ticktext": labels}, {})
    names = [
        f"<b><span style='color:{MODELS[run.model].colour}'>{MODELS[run.model].title}</span></b>"
        for run in (lower, upper)
    ]
    layout[f"yaxis{ORDER_PANEL}"] |= {
        "domain": [0, 0.17],
        "range": [-0.15, 1.15],
        "tickvals": [0, 1],
        "ticktext": names,
        "zeroline": False,
    }
    layout[f"xaxis{ORDER_PANEL + 1}"] |= {"overlaying": f"x{ORDER_PANEL}", "anchor": f"y{ORDER_PANEL}", "side": "top"}
    del layout[f"yaxis{ORDER_PANEL + 1}"]
    return traces, layout
