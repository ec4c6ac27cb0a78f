"""Perturbations: the aligned texts before and after, and three measures of the change."""

import re
from dataclasses import replace

import plotly.graph_objects as go
from more_itertools import chunked

from hwdemo.core import Comparison, Run, apply_edits
from hwdemo.models import MODELS
from hwdemo.views.charts.parts import Part, axes, caption, figure, on, plain

MEASURES = (
    ("Words modified", "modification_rate", "{0.changed_words} of {0.words} ({0.modification_rate:.0%})"),
    ("Levenshtein distance in words", "levenshtein", "{0.levenshtein}"),
    ("Similarity of embeddings", "similarity", "{0.similarity:.2f}"),
)
WORDS_ACROSS = 8
LONGEST_CELL = 18
ROW_PIXELS = 24
MEASURE_PIXELS = 100


def perturbations(comparison: Comparison) -> go.Figure:
    grid, names = _alignment(comparison)
    height = ROW_PIXELS * len(names) + MEASURE_PIXELS
    rows = {"tickvals": list(range(len(names))), "ticktext": names, "autorange": "reversed", "zeroline": False}
    layout: Part = axes(1, {"visible": False}, rows | {"domain": [MEASURE_PIXELS / height, 1]}) | {"annotations": []}
    traces = [grid]
    runs = [run for run in comparison.runs if run.perturbation]
    top = (MEASURE_PIXELS - 45) / height
    for number, (title, field, label) in enumerate(MEASURES if runs else ()):
        values = [getattr(run.perturbation, field) for run in runs]
        labels = [label.format(run.perturbation) for run in runs]
        bars = {
            "type": "bar",
            "orientation": "h",
            "name": title,
            "x": values,
            "y": [MODELS[r.model].title for r in runs],
        }
        style = {
            "textposition": "outside",
            "cliponaxis": False,
            "marker": {"color": [MODELS[r.model].colour for r in runs]},
        }
        traces.append(bars | style | {"text": labels, "hovertext": labels} | on(number + 2))
        left = number / len(MEASURES)
        layout |= axes(
            number + 2,
            {"domain": [left, left + 0.3], "range": [0, max(1, *values) * 1.25], "visible": False},
            {"domain": [0, top], "autorange": "reversed", "showticklabels": number == 0},
        )
        layout["annotations"].append(caption(title, top, left))
    return figure(traces, layout | {"margin": {"l": 70, "r": 20, "t": 24, "b": 12}}, height + 36)


def _alignment(comparison: Comparison) -> tuple[Part, list[str]]:
    """A grid with one word a column, wrapped into bands: the original, then each model's final text."""
    cells: list[list[str]] = []
    shades: list[list[int]] = []
    names: list[str] = []
    for band in chunked(re.finditer(r"\S+", comparison.text), WORDS_ACROSS):
        if cells:  # a blank row between bands
            cells.append([])
            shades.append([])
            names.append("")
        cells.append([word[0] for word in band])
        shades.append([1] * len(band))
        names.append("original")
        for shade, run in enumerate(comparison.runs, 2):
            cells.append([_edited(word, run) for word in band])
            shades.append([shade if new != word[0] else 0 for new, word in zip(cells[-1], band, strict=True)])
            names.append(MODELS[run.model].title)
    colours = ["rgba(0, 0, 0, 0)", "rgba(128, 128, 128, 0.15)", *(MODELS[run.model].colour for run in comparison.runs)]
    width = len(cells[0])
    grid = {
        "type": "heatmap",
        "z": [row + [0] * (width - len(row)) for row in shades],
        "text": [
            [_label(cell, shade) for cell, shade in zip(*row, strict=True)] + [""] * (width - len(row[0]))
            for row in zip(cells, shades, strict=True)
        ],
        "hovertext": [[plain(cell) for cell in row] + [""] * (width - len(row)) for row in cells],
        "texttemplate": "%{text}",
        "textfont": {"size": 13},
        "colorscale": [[shade / (len(colours) - 1), colour] for shade, colour in enumerate(colours)],
        "zmin": 0,
        "zmax": len(colours) - 1,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    return grid, names


def _edited(word: re.Match[str], run: Run) -> str:
    start, end = word.span()
    inside = (replace(e, start=e.start - start, end=e.end - start) for e in run.edits if start <= e.start < end)
    return apply_edits(word[0], inside)


def _label(cell: str, shade: int) -> str:
    text = plain(cell if len(cell) <= LONGEST_CELL else cell[: LONGEST_CELL - 1] + "…")
    return f"<b><span style='color:white'>{text}</span></b>" if shade > 1 else text
