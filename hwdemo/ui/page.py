"""The page's layout, and its one public endpoint."""

from collections.abc import Iterator
from typing import Any

import gradio as gr

from hwdemo import catalog
from hwdemo.limits import ATTACKER_DRAWS
from hwdemo.serving.runner import Runner, Waiting
from hwdemo.tasks import DEFAULT_MODELS
from hwdemo.ui import content
from hwdemo.ui.blocks import QuietBlocks
from hwdemo.ui.common import INSTANT
from hwdemo.ui.controls import Controls
from hwdemo.ui.form import check_served
from hwdemo.ui.lab_tabs import HandTab, InsideTab, SpreadTab
from hwdemo.ui.race_tab import RaceTab
from hwdemo.ui.results_tab import ResultsTab
from hwdemo.ui.rows_tab import RowsTab


class Page:
    def __init__(self, runner: Runner, checkpoints: catalog.Root = None) -> None:
        self.runner, self.checkpoints = runner, checkpoints
        with QuietBlocks(title=content.TITLE, analytics_enabled=False) as self.blocks:
            gr.HTML(content.HEADING, elem_id="heading", padding=False)
            controls = Controls(checkpoints)
            with gr.Tabs(elem_id="tabs"):
                with gr.Tab("Race"):
                    race = RaceTab(controls, runner)
                with gr.Tab("Inside the defence") as tab:
                    InsideTab(controls, runner, tab)
                with gr.Tab("Hidden targets?"):
                    SpreadTab(controls, runner)
                with gr.Tab("Edit by hand") as tab:
                    HandTab(controls, runner, tab)
                with gr.Tab("Your rows"):
                    RowsTab(controls, runner)
                with gr.Tab("Results") as tab:
                    ResultsTab(tab)
            gr.HTML(f"<p class='hw-faint'>{content.FOOTER}</p>", padding=False, elem_id="about")
            controls.connect(self.blocks)
            race.connect()
            controls.stop.click(self.cancel, **INSTANT)
            self.blocks.unload(self.cancel)
            gr.api(self.compare, api_name="compare", concurrency_limit=None)

    def cancel(self, visitor: gr.Request) -> None:
        self.runner.stop(visitor.session_hash)

    def compare(
        self,
        text: str,
        task: str = "sst2",
        attack: str = "pwws",
        models: list[str] | None = None,
        premise: str | None = None,
        label: str | None = None,
        attacker: str = "standard",
        budget: int | None = None,
        seed: int = 0,
        attacker_draws: int = ATTACKER_DRAWS,
        probe: str = "unk",
        settings: dict[str, Any] | None = None,
    ) -> Iterator[dict[str, Any]]:
        """Attack two models on one text. The result is the record; until then it streams {"place": in the queue}."""
        visitor = gr.context.LocalContext.request.get()
        named = (text, task, attack, DEFAULT_MODELS if models is None else models, premise, label, attacker)
        options = {
            "budget": budget,
            "seed": seed,
            "attacker_draws": attacker_draws,
            "probe": probe,
            "settings": settings,
        }
        request = check_served(*named, self.checkpoints, **options)
        # Gradio notices that a caller has left only between two yields.
        for update in self.runner.run(visitor and visitor.session_hash, "race", request):
            yield {"place": update.place if isinstance(update, Waiting) else 0}
        yield update.to_dict()
