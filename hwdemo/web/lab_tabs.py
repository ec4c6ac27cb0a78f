"""The reviewer's tabs: inside one draw, the spread of ranks, and a text edited by hand."""

from typing import Any

import gradio as gr

from hwdemo.comparison import Request, changed_note
from hwdemo.core import check_number
from hwdemo.core.diagnostics import Draw, Spread
from hwdemo.models import DEFENDED, MODELS, PLAIN, catalog
from hwdemo.views import lab_panels, panels
from hwdemo.views.charts.attention import attention
from hwdemo.views.charts.spread import spread
from hwdemo.web import content
from hwdemo.web.common import IN_BROWSER, QUEUED, Events, Updates, add_chart, explained, shown
from hwdemo.web.controls import Controls
from hwdemo.web.scheduler import Scheduler

BERT_BASE = 12  # layers, and heads in each


def _lead(text: str, action: str) -> gr.Button:
    with gr.Row(elem_classes="hw-lead"):
        gr.HTML(text, padding=False, scale=5, min_width=300)
        return gr.Button(action, variant="primary", scale=1, min_width=140)


def _changes(request: Request) -> str:
    """Says where the settings differ from a checkpoint's."""
    folders = {model: catalog.find(request.task, model, request.checkpoints) for model in request.models}
    changed = {model: MODELS[model].changes(folder, request.settings) for model, folder in folders.items()}
    return panels.notices(changed_note(model, settings) for model, settings in changed.items() if settings)


class InsideTab:
    def __init__(self, controls: Controls, scheduler: Scheduler, tab: gr.Tab) -> None:
        self.controls, self.scheduler = controls, scheduler
        again, self.status = _lead(content.INSIDE, "Draw again"), gr.HTML(padding=False)
        self.pieces = gr.HTML(padding=False, elem_id="regeneration")
        self.plot = add_chart("attention")
        with gr.Row():
            layer, head = (
                gr.Slider(1, BERT_BASE, 1, step=1, label=name, elem_id=name.lower()) for name in ("Layer", "Head")
            )
        number = gr.Number(0, visible=False)
        inputs, outputs = [number, layer, head, *controls.inputs], [self.status, self.pieces, self.plot]
        counted = again.click(inputs=number, outputs=number, js="n => n + 1", **IN_BROWSER)
        counted.then(self.look, inputs, outputs, **QUEUED)
        gr.on([tab.select, layer.change, head.change], self.look, inputs, outputs, trigger_mode="always_last", **QUEUED)

    @explained
    def look(self, visitor: gr.Request, number: int, layer: int, head: int, *values: Any) -> Events:
        request = self.controls.requests(values, attacker=None)[0]
        model = next((m for m in request.models[::-1] if MODELS[m].settings == DEFENDED.settings), DEFENDED.name)
        request, number = request.changed(models=[model]), check_number("draw", number, 0)
        place = check_number("layer", layer, 1), check_number("head", head, 1)

        def show(draw: Draw) -> Updates:
            pieces = _changes(request) + lab_panels.draw(draw, model, number)
            return {self.pieces: pieces, self.plot: attention(draw, *place)}

        yield from shown(self.scheduler.run(visitor.session_hash, "inside", request, number), show)


class SpreadTab:
    def __init__(self, controls: Controls, scheduler: Scheduler) -> None:
        self.controls, self.scheduler = controls, scheduler
        start, self.status = _lead(content.SPREAD, "Rank the words"), gr.HTML(padding=False)
        self.figures = gr.HTML(padding=False, elem_id="spread-figures")
        with gr.Column(visible=False) as self.view:
            self.plot = add_chart("spread")
        start.click(self.rank, controls.inputs, [self.status, self.figures, self.view, self.plot], **QUEUED)

    @explained
    def rank(self, visitor: gr.Request, *values: Any) -> Events:
        request, drawn = self.controls.requests(values, attacker=None)[0], 0
        other = next((model for model in request.models[::-1] if MODELS[model] is not PLAIN), DEFENDED.name)
        request = request.changed(models=[PLAIN.name, other])

        def show(found: Spread) -> Updates:
            nonlocal drawn
            new, drawn = len(found.repeats) > drawn, len(found.repeats)
            plot = {self.view: gr.update(visible=True), self.plot: spread(found)} if new else {}
            return {self.figures: _changes(request) + lab_panels.spread(found)} | plot

        yield from shown(self.scheduler.run(visitor.session_hash, "spread", request), show)


class HandTab:
    def __init__(self, controls: Controls, scheduler: Scheduler, tab: gr.Tab) -> None:
        self.controls, self.scheduler = controls, scheduler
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
        request = self.controls.requests(values, attacker=None, text=text)[0]
        updates = self.scheduler.run(visitor.session_hash, "tally", request, check_number("draw", number, 0))
        yield from shown(updates, lambda tallies: {self.answers: lab_panels.tallies(tallies) + _changes(request)})
