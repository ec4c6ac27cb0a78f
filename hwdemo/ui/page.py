"""The page's layout and events, and its one public endpoint."""

import time
from collections.abc import Iterator
from pathlib import Path
from threading import Event
from typing import Any

import gradio as gr

from hwdemo import api
from hwdemo.errors import HwdemoError
from hwdemo.record import Comparison
from hwdemo.tasks import ATTACKS, TASKS
from hwdemo.ui import charts, content, panels
from hwdemo.ui.live import follow

VISITORS_AT_ONCE = 4
CHART_SECONDS = 2.0  # Gradio rebuilds a plot at every update, so a live race redraws them rarely
NO_LABEL = "unknown"

Updates = dict[Any, Any]


class Page:
    def __init__(self, checkpoints: Path | None = None) -> None:
        self.checkpoints = checkpoints
        self.running: dict[str | None, Event] = {}  # each visitor's Stop, by session
        with gr.Blocks(title=content.TITLE, analytics_enabled=False) as self.blocks:
            self._lay_out_controls()
            self._lay_out_results()
            self._connect()

    def _lay_out_controls(self) -> None:
        gr.HTML(f"<h1>{content.TITLE}</h1><p>{content.INTRODUCTION}</p>", elem_id="heading", padding=False)
        with gr.Row():
            with gr.Column(scale=5, min_width=300):
                self.text = gr.Textbox(
                    content.EXAMPLES[0], label="Your film review, in English", max_lines=6, elem_id="text"
                )
                gr.Examples(
                    content.EXAMPLES,
                    self.text,
                    label="Or pick one",
                    cache_examples=False,
                    elem_id="examples",
                    api_visibility="private",
                )
            with gr.Column(scale=4, min_width=300):
                choices = [*((name, key) for key, name in ATTACKS.items()), ("All three", content.ALL)]
                self.attack = gr.Radio(
                    choices,
                    value="textfooler",
                    label="Attack",
                    info=content.ATTACK_LINES["textfooler"],
                    elem_id="attack",
                )
                with gr.Row():
                    self.start = gr.Button("Attack", variant="primary", elem_id="start", scale=2, min_width=100)
                    self.stop = gr.Button("Stop", interactive=False, scale=1, min_width=80)
                with gr.Accordion("More", open=False), gr.Row():
                    self.seed = gr.Number(0, label="Seed", info="Repeats a run", min_width=100)
                    self.budget = gr.Textbox(label="Budget", info="Most queries", placeholder="no limit", min_width=100)
                    labels = [NO_LABEL, *TASKS["sst2"].labels]
                    self.label = gr.Dropdown(
                        labels, value=NO_LABEL, label="True label", info="If you know it", min_width=120
                    )

    def _lay_out_results(self) -> None:
        self.error = gr.HTML(visible=False, padding=False, elem_id="error")
        self.race = gr.HTML(panels.empty_race(), padding=False, elem_id="race")
        self.summary = gr.HTML(visible=False, padding=False, elem_id="summary")
        self.shown = gr.Radio(label="Show in the columns and charts", visible=False, elem_id="shown")
        self.finished = gr.State([])
        self.plots = {}
        with gr.Column(visible=False) as self.views:
            for draw in (charts.rankings, charts.queries, charts.perturbations):
                title, question = content.CHART_TITLES[draw.__name__]
                gr.HTML(f"<h2>{title} <small>{question}</small></h2>", padding=False, elem_classes="hw-title")
                self.plots[gr.Plot(label=title, show_label=False, elem_id=draw.__name__)] = draw
        gr.HTML(f"<p class='hw-faint'>{content.FOOTER}</p>", padding=False, elem_id="about")

    def _connect(self) -> None:
        private: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}
        results = [self.race, self.views, *self.plots]
        gr.on(
            [self.start.click, self.text.submit],
            self.run,
            [self.text, self.attack, self.seed, self.budget, self.label],
            [self.start, self.stop, self.error, self.summary, self.shown, self.finished, *results],
            concurrency_limit=VISITORS_AT_ONCE,
            **private,
        ).then(lambda: self._buttons(False), None, [self.start, self.stop], queue=False, **private)  # also after errors
        self.stop.click(self.cancel, queue=False, **private)
        self.blocks.unload(self.cancel)
        self.attack.change(
            lambda key: gr.Radio(info=content.ATTACK_LINES[key]), self.attack, self.attack, queue=False, **private
        )
        self.shown.input(self.show, [self.shown, self.finished], results, **private)
        gr.api(self.compare, api_name="compare", concurrency_limit=VISITORS_AT_ONCE)

    def run(
        self, text: str, attack: str, seed: int | None, budget: str, label: str, request: gr.Request
    ) -> Iterator[Updates]:
        cancel = self.running[request.session_hash] = Event()
        options: dict[str, Any] = {
            "seed": seed or 0,
            "budget": _whole_number(budget),
            "label": None if label == NO_LABEL else label,
            "checkpoints": self.checkpoints,
            "cancel": cancel,
        }
        attacks = list(ATTACKS) if attack == content.ALL else [attack]
        hidden = gr.update(visible=False)
        first = {self.error: hidden, self.summary: hidden, self.shown: hidden, self.views: hidden} | self._buttons(True)
        drawn_at = time.monotonic()
        comparisons: list[Comparison] = []
        try:
            for comparisons in follow(attacks, lambda name: api.watch(text, attack=name, **options), cancel):
                updates = first | {self.race: panels.race(comparisons[-1])}
                if time.monotonic() - drawn_at > CHART_SECONDS and not comparisons[-1].finished:
                    updates |= self._draw(comparisons[-1])
                    drawn_at = time.monotonic()
                yield updates
                first = {}
        except HwdemoError as error:
            yield {self.error: gr.update(value=panels.notices([str(error)], "alert"), visible=True)}
            return
        finally:
            cancel.set()
            self.running.pop(request.session_hash, None)
        yield self._draw(comparisons[-1]) | self._summarise(comparisons)

    def cancel(self, request: gr.Request) -> None:
        if event := self.running.get(request.session_hash):
            event.set()

    def show(self, attack: str, comparisons: list[Comparison]) -> Updates:
        chosen = next(comparison for comparison in comparisons if comparison.attack == attack)
        return {self.race: panels.race(chosen)} | self._draw(chosen)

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
    ) -> dict[str, Any]:
        """Attack ORIG and REG+AS on one text, and return the record."""
        names = ("orig", "reg_as") if models is None else models
        try:
            return api.compare(
                text, task, attack, names, premise, label, attacker, budget, seed, checkpoints=self.checkpoints
            ).to_dict()
        except HwdemoError as error:
            raise gr.Error(str(error), print_exception=False) from error

    def _buttons(self, running: bool) -> Updates:
        return {self.start: gr.update(interactive=not running), self.stop: gr.update(interactive=running)}

    def _draw(self, comparison: Comparison) -> Updates:
        figures = {plot: draw(comparison) for plot, draw in self.plots.items()}
        return {self.views: gr.update(visible=True), **figures}

    def _summarise(self, comparisons: list[Comparison]) -> Updates:
        if len(comparisons) == 1:
            return {}
        choices = [(ATTACKS[comparison.attack], comparison.attack) for comparison in comparisons]
        return {
            self.summary: gr.update(value=panels.summary(comparisons), visible=True),
            self.shown: gr.update(choices=choices, value=comparisons[-1].attack, visible=True),
            self.finished: comparisons,
        }


def _whole_number(typed: str | None) -> int | str | None:
    """A box's content as a number, None when empty, or unchanged for the API to refuse."""
    try:
        return int(typed) if typed and typed.strip() else None
    except ValueError:
        return typed
