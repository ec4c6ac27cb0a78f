"""The reviewer's tabs: inside one draw, the spread of ranks, and a text edited by hand."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import gradio as gr

from hwdemo import catalog, wording
from hwdemo.findings import Draw, Spread
from hwdemo.limits import check_number
from hwdemo.request import Request
from hwdemo.serving.runner import Runner
from hwdemo.settings import PAPER_MODELS, as_trained, changes
from hwdemo.ui import content, lab_panels, panels
from hwdemo.ui.charts.attention import attention
from hwdemo.ui.charts.spread import spread
from hwdemo.ui.common import IN_BROWSER, QUEUED, Events, Updates, add_chart, explained, shown
from hwdemo.ui.controls import Controls

BERT_BASE = 12  # layers, and heads in each


def _request(controls: Controls, values: Sequence[Any], **form: Any) -> Request:
    return controls.requests(values, attacker="standard", **form)[0]


def _with_models(request: Request, *models: str) -> Request:
    for model in models:
        catalog.find(request.task.name, model, request.checkpoints)
    return replace(request, models=models)


def _changes(request: Request) -> str:
    """Says where the settings differ from a checkpoint's."""
    cards = {m: catalog.read_card(catalog.find(request.task.name, m, request.checkpoints)) for m in request.models}
    changed = {m: changes(request.options.settings, as_trained(m, vars(card.defence))) for m, card in cards.items()}
    return panels.notices(wording.changed(model, settings) for model, settings in changed.items() if settings)


class InsideTab:
    def __init__(self, controls: Controls, runner: Runner, tab: gr.Tab) -> None:
        self.controls, self.runner = controls, runner
        with gr.Row(elem_classes="hw-lead"):
            gr.HTML(content.INSIDE, padding=False, scale=5, min_width=300)
            again = gr.Button("Draw again", variant="primary", scale=1, min_width=140)
        self.status = gr.HTML(padding=False)
        self.pieces = gr.HTML(padding=False, elem_id="regeneration")
        self.plot = add_chart("attention")
        with gr.Row():
            layer, head = (
                gr.Slider(1, BERT_BASE, 1, step=1, label=name, elem_id=name.lower()) for name in ("Layer", "Head")
            )
        number = gr.Number(0, visible=False)
        inputs, outputs = [number, layer, head, *controls.inputs], [self.status, self.pieces, self.plot]
        again.click(inputs=number, outputs=number, js="n => n + 1", **IN_BROWSER).then(
            self.look, inputs, outputs, **QUEUED
        )
        gr.on([tab.select, layer.change, head.change], self.look, inputs, outputs, trigger_mode="always_last", **QUEUED)

    @explained
    def look(self, visitor: gr.Request, number: int, layer: int, head: int, *values: Any) -> Events:
        request = _request(self.controls, values)
        model = next((model for model in request.models[::-1] if model in PAPER_MODELS), "reg_as")
        request, number = _with_models(request, model), check_number("draw", number, 0)
        place = check_number("layer", layer, 1), check_number("head", head, 1)

        def show(draw: Draw) -> Updates:
            pieces = _changes(request) + lab_panels.draw(draw, model, number)
            return {self.pieces: pieces, self.plot: attention(draw, *place)}

        yield from shown(self.runner.run(visitor.session_hash, "inside", request, number), show)


class SpreadTab:
    def __init__(self, controls: Controls, runner: Runner) -> None:
        self.controls, self.runner = controls, runner
        with gr.Row(elem_classes="hw-lead"):
            gr.HTML(content.SPREAD, padding=False, scale=5, min_width=300)
            start = gr.Button("Rank the words", variant="primary", scale=1, min_width=140)
        self.status = gr.HTML(padding=False)
        self.figures = gr.HTML(padding=False, elem_id="spread-figures")
        with gr.Column(visible=False) as self.view:
            self.plot = add_chart("spread")
        start.click(self.rank, controls.inputs, [self.status, self.figures, self.view, self.plot], **QUEUED)

    @explained
    def rank(self, visitor: gr.Request, *values: Any) -> Events:
        request, drawn = _request(self.controls, values), 0
        request = _with_models(request, "orig", next((m for m in request.models[::-1] if m != "orig"), "reg_as"))

        def show(found: Spread) -> Updates:
            nonlocal drawn
            new, drawn = len(found.repeats) > drawn, len(found.repeats)
            plot = {self.view: gr.update(visible=True), self.plot: spread(found)} if new else {}
            return {self.figures: _changes(request) + lab_panels.spread(found)} | plot

        yield from shown(self.runner.run(visitor.session_hash, "spread", request), show)


class HandTab:
    def __init__(self, controls: Controls, runner: Runner, tab: gr.Tab) -> None:
        self.controls, self.runner = controls, runner
        gr.HTML(content.BY_HAND, padding=False)
        with gr.Row(elem_classes="hw-lead"):
            text = gr.Textbox(label="Your edit", max_lines=6, scale=5, min_width=300, elem_id="edited")
            ask = gr.Button("Ask both", variant="primary", scale=1, min_width=140)
        self.status = gr.HTML(padding=False)
        self.answers, number = gr.HTML(padding=False, elem_id="tallies"), gr.Number(-1, visible=False)
        tab.select(inputs=[text, controls.fields["text"]], outputs=text, js="(own, top) => own || top", **IN_BROWSER)
        gr.on([ask.click, text.submit], inputs=number, outputs=number, js="n => n + 1", **IN_BROWSER).then(
            self.ask, [number, text, *controls.inputs], [self.status, self.answers], **QUEUED
        )

    @explained
    def ask(self, visitor: gr.Request, number: int, text: str, *values: Any) -> Events:
        request = _request(self.controls, values, text=text)
        updates = self.runner.run(visitor.session_hash, "tally", request, check_number("draw", number, 0))
        yield from shown(updates, lambda tallies: {self.answers: lab_panels.tallies(tallies) + _changes(request)})
