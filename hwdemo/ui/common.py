"""What the tabs have in common."""

from collections.abc import Callable, Iterator
from typing import Any

import gradio as gr

from hwdemo.serving.runner import Waiting
from hwdemo.ui import content, panels
from hwdemo.ui.failures import explain

Updates = dict[Any, Any]

# Values arrive as the browser sent them, and our own checks judge them. Gradio's would need a session's state.
_PRIVATE: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden", "preprocess": False}
INSTANT: dict[str, Any] = _PRIVATE | {"queue": False}
LIGHT: dict[str, Any] = _PRIVATE | {"concurrency_id": "light", "concurrency_limit": 2}  # work that needs no model
QUEUED: dict[str, Any] = _PRIVATE | {"concurrency_limit": None}  # our own queue bounds these
IN_BROWSER: dict[str, Any] = {"fn": None, "api_visibility": "private"}


def add_chart(name: str) -> gr.Plot:
    title = panels.chart_title(name, *content.CHART_TITLES[name])
    gr.HTML(title, padding=False, elem_id=f"{name}-title", js_on_load=f"hw.reach('{name}')")
    return gr.Plot(show_label=False, elem_id=name, elem_classes="hw-chart")


def present(status: Any, updates: Callable[[], Iterator[Any]], show: Callable[[Any], Updates]) -> Iterator[Updates]:
    """Show each of a job's updates; its place in the queue, or its failure, goes to `status`."""
    try:
        for update in updates():
            yield (
                {status: panels.notices([str(update)], "status")}
                if isinstance(update, Waiting)
                else {status: ""} | show(update)
            )
    except Exception as error:
        yield {status: panels.alert(explain(error))}
