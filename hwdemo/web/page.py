"""The page's layout, and its one public endpoint."""

from collections.abc import Callable, Iterator
from inspect import signature
from typing import Any

import gradio as gr

from hwdemo.comparison.request import parameters
from hwdemo.models import catalog
from hwdemo.views import theme
from hwdemo.web import content
from hwdemo.web.common import INSTANT
from hwdemo.web.controls import Controls
from hwdemo.web.failures import QuietBlocks
from hwdemo.web.form import SERVED, served_request
from hwdemo.web.lab_tabs import HandTab, InsideTab, SpreadTab
from hwdemo.web.race_tab import RaceTab
from hwdemo.web.results_tab import ResultsTab
from hwdemo.web.rows_tab import RowsTab
from hwdemo.web.scheduler import Scheduler, Waiting


class Page:
    def __init__(self, scheduler: Scheduler, checkpoints: catalog.Root = None) -> None:
        self.scheduler, self.checkpoints = scheduler, checkpoints
        with QuietBlocks(title=theme.TITLE, analytics_enabled=False) as self.blocks:
            gr.HTML(content.HEADING, elem_id="heading", padding=False)
            controls = Controls(checkpoints)
            with gr.Tabs(elem_id="tabs"):
                with gr.Tab("Race"):
                    race = RaceTab(controls, scheduler)
                with gr.Tab("Inside the defence") as tab:
                    InsideTab(controls, scheduler, tab)
                with gr.Tab("Hidden targets?"):
                    SpreadTab(controls, scheduler)
                with gr.Tab("Edit by hand") as tab:
                    HandTab(controls, scheduler, tab)
                with gr.Tab("Your rows"):
                    RowsTab(controls, scheduler)
                with gr.Tab("Results") as tab:
                    ResultsTab(tab)
            gr.HTML(f"<p class='hw-faint'>{theme.FOOTER}</p>", padding=False, elem_id="about")
            controls.connect(self.blocks)
            race.connect()
            controls.stop.click(self.cancel, **INSTANT)
            self.blocks.unload(self.cancel)
            gr.api(self._endpoint(), api_name="compare", concurrency_limit=None)

    def cancel(self, visitor: gr.Request) -> None:
        self.scheduler.stop(visitor.session_hash)

    def _endpoint(self) -> Callable[..., Iterator[dict[str, Any]]]:
        def compare(*values: Any) -> Iterator[dict[str, Any]]:
            """Attack models on one text. The result is the record; until then it streams {"place": in the queue}."""
            visitor = gr.context.LocalContext.request.get()
            request = served_request(dict(zip(SERVED, values, strict=False)), self.checkpoints)
            # Gradio notices that a caller has left only between two yields.
            for update in self.scheduler.run(visitor and visitor.session_hash, "race", request):
                yield {"place": update.place if isinstance(update, Waiting) else 0}
            yield update.to_dict()

        vars(compare)["__signature__"] = signature(compare).replace(parameters=(served := parameters(local=False)))
        compare.__annotations__ |= {parameter.name: parameter.annotation for parameter in served}
        return compare
