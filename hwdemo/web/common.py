"""What the tabs have in common."""

from collections.abc import Callable, Iterator
from functools import wraps
from pathlib import Path
from typing import Any

import gradio as gr

from hwdemo.core.limits import MOST_UPLOAD_BYTES
from hwdemo.views import panels, theme
from hwdemo.web.failures import explain
from hwdemo.web.scheduler import Waiting

Updates = dict[Any, Any]
Events = Iterator[Any]  # Updates, or Waiting
Handler = Callable[..., Events]

# Values arrive as the browser sent them, and our own checks judge them. Gradio's would need a session's state.
_PRIVATE: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden", "preprocess": False}
INSTANT: dict[str, Any] = _PRIVATE | {"queue": False}
LIGHT: dict[str, Any] = _PRIVATE | {"concurrency_id": "light", "concurrency_limit": 2}  # work that needs no model
QUEUED: dict[str, Any] = _PRIVATE | {"concurrency_limit": None}  # our own queue bounds these
IN_BROWSER: dict[str, Any] = {"fn": None, "api_visibility": "private"}


def read_asset(name: str) -> str:
    text = (Path(__file__).with_name("assets") / name).read_text(encoding="utf-8")
    return text.replace("MOST_UPLOAD_BYTES", str(MOST_UPLOAD_BYTES))


def add_chart(name: str) -> gr.Plot:
    title = panels.chart_title(name, *theme.CHART_TITLES[name])
    gr.HTML(title, padding=False, elem_id=f"{name}-title", js_on_load=f"hw.reach('{name}')")
    return gr.Plot(show_label=False, elem_id=name, elem_classes="hw-chart")


def explained(handler: Handler) -> Handler:
    """For a tab's handlers: a place in the queue, or a failure, goes to the tab's `status`."""

    @wraps(handler)
    def run(tab: Any, *args: Any) -> Events:
        try:
            for event in handler(tab, *args):
                waiting = isinstance(event, Waiting)
                yield {tab.status: panels.notices([str(event)], "status")} if waiting else {tab.status: ""} | event
        except Exception as error:
            yield {tab.status: panels.alert(explain(error))}

    return run


def shown(updates: Iterator[Any], show: Callable[[Any], Updates]) -> Events:
    for update in updates:
        yield update if isinstance(update, Waiting) else show(update)
