"""The page's layout, and its one public endpoint."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import gradio as gr

from hwdemo.core import Settings, check_number
from hwdemo.core.checks import ATTACKER_DRAWS
from hwdemo.models import DEFAULT_MODELS, Catalog
from hwdemo.views import markup
from hwdemo.web import content, jobs
from hwdemo.web.channel import Channel, Events, Message, Parcel
from hwdemo.web.components import IN_BROWSER, add_html, new_ticket
from hwdemo.web.controls import Controls
from hwdemo.web.data_tab import DataTab
from hwdemo.web.form import served_request
from hwdemo.web.how_tab import HowTab
from hwdemo.web.queue import Ticket
from hwdemo.web.race_tab import RaceTab
from hwdemo.web.results_tab import ResultsTab
from hwdemo.web.runs import RunManager, Waiting
from hwdemo.web.security import QuietBlocks

TABS: dict[str, tuple[str, Any]] = {
    "race": ("Race", RaceTab),
    "how": ("How it works", HowTab),
    "data": ("Your data", DataTab),
    "results": ("Results", ResultsTab),
}
STOPPABLE = ("race", "seeds", "how", "rows")  # channels


class Page:
    def __init__(self, runs: RunManager, catalog: Catalog) -> None:
        self.catalog = replace(catalog, served=True)
        self.runs, contents = runs, []
        with QuietBlocks(title=markup.TITLE, analytics_enabled=False) as self.blocks:
            with gr.Column(elem_id="page"):
                add_html(content.HEADING, "heading")
                add_html(content.VIEW, "view")
                controls = Controls(self.catalog)
                with gr.Tabs(elem_id="tabs") as tabs:
                    for name, (title, kind) in TABS.items():
                        with gr.Tab(title, id=name) as tab:
                            contents.append(kind(controls, runs))
                        tab.select(js=f"() => hw.openTab('{name}')", **IN_BROWSER)
            add_html(f"<p class='hw-faint'>{markup.FOOTER}</p>", "about")
            for part in contents:
                part.connect()
            Channel("stop", runs, self._stop, controls.error)
            controls.connect(tabs)
            self.blocks.unload(self._leave)
            gr.api(self.compare, api_name="compare", concurrency_limit=None)

    def _stop(self, ticket: Ticket, message: Message) -> Events:
        """Handle Stop. Each message repeats the earlier ones, so none is lost if they arrive out of order."""
        for name in filter(message["orders"].__contains__, STOPPABLE):
            self.runs.stop(ticket.visitor, name, check_number("order", message["orders"][name], 1))
        yield Parcel()

    def _leave(self, visitor: gr.Request) -> None:
        if visitor.session_hash:
            self.runs.stop_all(visitor.session_hash)

    def compare(
        self,
        text: str,
        task: str = "sst2",
        attack: str = "pwws",
        models: Sequence[str] = DEFAULT_MODELS,
        premise: str | None = None,
        label: str | int | None = None,
        attacker: str = "standard",
        budget: int | None = None,
        seed: int = 0,
        attacker_draws: int = ATTACKER_DRAWS,
        probe: str = "unk",
        settings: Settings = {},  # noqa: B006  Gradio shows this default to clients
        edits: str = "meaning",
        draws: int | None = None,
        protect: Sequence[str] = (),
    ) -> Iterator[dict[str, Any]]:
        """Attack models on one text. The result is the record; until then it streams {"place": in the queue}."""
        request = served_request(locals(), self.catalog)
        visitor: Any = gr.context.LocalContext.request.get()
        # Gradio notices that a caller has left only between two yields.
        for update in self.runs.run(new_ticket(visitor), jobs.race, request):
            yield {"place": update.place if isinstance(update, Waiting) else 0}
        yield update.to_dict()
