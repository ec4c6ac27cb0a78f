"""What a `Comparison`'s own methods do: show it in a notebook, give its figures, save it."""

import os

import plotly.graph_objects as go

from hwdemo.core import Comparison, InputError, check_choice
from hwdemo.core.files import check_target, write_whole
from hwdemo.views import charts, exports, panels, theme

# A notebook's own text colour, and greys that suit a light or a dark theme.
COLOURS = "--body-text-color: currentColor; --border-color-primary: #8884; --background-fill-secondary: #8881"


def to_html(comparison: Comparison) -> str:
    return f"<div style='{COLOURS}'><style>{theme.stylesheet()}</style>{panels.race(comparison)}</div>"


def figure(comparison: Comparison, name: str) -> go.Figure:
    views = {draw.__name__: draw for draw in charts.VIEWS}
    return views[check_choice("figure", name, views)](comparison)


def save(comparison: Comparison, path: str | os.PathLike[str]) -> None:
    file = check_target(path, exports.ENDINGS)
    if not comparison.finished:
        raise InputError("This comparison is still running. Save the last one that `watch` yields.")
    write_whole(file, exports.FORMATS[file.suffix.lower()[1:]](comparison))
