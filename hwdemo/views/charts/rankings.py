"""Target rankings: the first targets, with each model's rank and score for them (the paper's Fig. 4)."""

import plotly.graph_objects as go
from more_itertools import interleave_longest, unique_everseen

from hwdemo.attacks import ATTACKERS, ATTACKS
from hwdemo.core import Comparison, Run
from hwdemo.models import looks
from hwdemo.views.charts.parts import Part, axes, figure, key_of, message, plain, rows, word_label
from hwdemo.views.wording import source_title

MOST_BARS, BAR_PIXELS = 14, 17
LEAST_WORDS = 5


def rankings(comparison: Comparison) -> go.Figure:
    runs, attacker = comparison.runs, ATTACKERS[comparison.attacker]
    if not comparison.targets:
        return message("There is no word to attack, so there is no ranking.")
    if not attacker.searches:
        return message("This attacker ranks no words.")
    # Each model's first target, then each one's second, and so on.
    targets = list(unique_everseen(interleave_longest(*(run.ranking for run in runs)), lambda target: target.start))
    if not targets:
        return message("No attack has finished ranking the words.")
    shown = sorted(targets[: max(LEAST_WORDS, MOST_BARS // len(runs))], key=lambda target: target.start)
    traces = [_bars(run, {target.start: row for row, target in enumerate(shown)}) for run in runs]
    score = ATTACKS[comparison.attack].score if attacker.ranks else "a made-up score"
    heading = f"#1 is attacked first. Bars: {score}, scaled to each model’s largest."
    if source := source_title(comparison):
        heading += f" The scores are {source}’s."
    if len(shown) < len(targets):
        heading += f" These are the top {len(shown)} of {len(targets)} targets."
    least = min([0, *(share for trace in traces for share in trace["x"])])
    x = {"range": [least - 0.3 if least else 0, 1.25], "showticklabels": False, "zeroline": True}
    layout = axes(1, x, rows([word_label(target.word) for target in shown])) | {"bargap": 0.2}
    return figure(traces, layout, len(shown) * (BAR_PIXELS * len(runs) + 6), heading, key_of(traces), bottom=4)


def _bars(run: Run, places: dict[int, int]) -> Part:
    """The models' scores can differ a thousandfold, so each has its own scale, which the legend gives."""
    ranked = [(rank, target) for rank, target in enumerate(run.ranking, 1) if target.start in places]
    largest = max((abs(target.score) for target in run.ranking), default=0)
    return {
        "type": "bar",
        "orientation": "h",
        "name": f"{looks(run.model).title}: {f'largest {largest:.2g}' if run.ranking else 'no ranking'}",
        "x": [target.score / (largest or 1) for _, target in ranked] or [0],
        "y": [places[target.start] for _, target in ranked] or [0],
        "text": [f"#{rank}" for rank, _ in ranked],
        "textposition": "outside",
        "constraintext": "none",
        "cliponaxis": False,
        "marker": {"color": looks(run.model).colour},
        "hovertext": [f"{plain(target.word)}: target {rank}, score {target.score:.3g}" for rank, target in ranked],
    }
