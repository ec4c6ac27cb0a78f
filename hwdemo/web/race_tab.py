"""The race, its charts, its replay and its exports."""

import json
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import gradio as gr

from hwdemo.attacks import ATTACKS
from hwdemo.comparison import open_record
from hwdemo.core import Comparison, InputError, check_choice, replay
from hwdemo.views import charts, exports, panels
from hwdemo.web import content, recordings, uploads
from hwdemo.web.common import IN_BROWSER, LIGHT, QUEUED, Events, Updates, add_chart, explained, read_asset
from hwdemo.web.controls import Controls
from hwdemo.web.form import to_link
from hwdemo.web.scheduler import FRAME_SECONDS, Scheduler, Waiting

CHART_SECONDS = 3.0  # Gradio rebuilds a plot at every update, so a live race redraws them rarely
RECORDING_FRAMES = 12


class RaceTab:
    """A finished run is kept in the visitor's browser, which sends it back for a replay or an export."""

    def __init__(self, controls: Controls, scheduler: Scheduler) -> None:
        self.controls, self.scheduler, self.status = controls, scheduler, controls.error
        defaults = controls.defaults[controls.first]
        with gr.Column(elem_id="stage"):
            empty = panels.empty_race(dict.fromkeys([defaults["left"], defaults["right"]]))
            self.race = gr.HTML(empty, padding=False, elem_id="race", js_on_load="hw.player.screen = props")
            gr.HTML(read_asset("player.html"), padding=False, elem_id="player", js_on_load="hw.player.attach(element)")
            self.summary = gr.HTML(visible=False, padding=False, elem_id="summary")
            self.shown = gr.Radio(label="Show in the columns and charts", visible=False, elem_id="shown")
            with gr.Row(elem_id="sharing"):
                self.actions = {
                    name: gr.Button(label, size="md", interactive=False, elem_id=f"do-{name}", scale=0, min_width=60)
                    for name, label in content.ACTIONS.items()
                }
                self.opener = gr.HTML(content.OPENER, padding=False, elem_id="opener", js_on_load=content.ON_CHOICE)
            with gr.Column(visible=False, elem_id="views") as self.views:
                self.plots = {add_chart(draw.__name__): draw for draw in charts.VIEWS}
        self.records, self.parcel = gr.Textbox(visible=False), gr.Textbox(visible=False)

    def connect(self) -> None:
        """Gradio's cost for each frame grows with an event's inputs and outputs, and it shares the models' cores.

        So the controls travel as one value, page.js enables the buttons, and the progress timer, which runs even when
        it is hidden, belongs to a component that is never drawn.
        """
        controls, form = self.controls, gr.Textbox(visible=False)
        drawn = [self.status, self.race, self.views, *self.plots]
        results, kept = [*drawn, self.summary, self.shown, self.records], [self.records, self.shown]
        settle: dict[str, Any] = {"inputs": self.records, "js": "records => hw.settle(records)", **IN_BROWSER}
        delivered: dict[str, Any] = {
            "inputs": self.parcel,
            "outputs": self.parcel,
            "js": "parcel => (hw.deliver(parcel), '')",
            **IN_BROWSER,
        }

        triggers = [controls.start.click, controls.fields["text"].submit, controls.fields["premise"].submit]
        begin = f"(...values) => (hw.begin(), JSON.stringify(values.slice(0, {len(controls.inputs)})))"
        begun = gr.on(triggers, inputs=controls.inputs, outputs=form, js=begin, **IN_BROWSER)
        begun.then(self.run, form, results, show_progress_on=form, **QUEUED).then(**settle)
        self.shown.input(self.show, kept, drawn, js="(...values) => (hw.player.close(), values)", **LIGHT)
        for name, button in self.actions.items():
            button.click(partial(self.export, name), kept, [self.status, self.parcel], **LIGHT).success(**delivered)
        choose = "async () => (hw.player.close(), [await hw.read('#opener')])"
        opened = self.opener.upload(self.open, self.parcel, [*results, self.parcel], js=choose, **LIGHT)
        opened.success(**delivered).then(**settle)

    @explained
    def run(self, visitor: gr.Request, form: str) -> Events:
        requests = self.controls.requests(json.loads(form))
        recorded = [] if self.scheduler.queue.is_open else list(filter(None, map(recordings.find, requests)))
        label = content.RECORDED if len(recorded) == len(requests) else ""
        races = [self.scheduler.job("race", request) for request in requests]
        updates: Iterator[Any] = _play(recorded) if label else self.scheduler.follow(visitor.session_hash, races)
        first, drawn_at = self._clear(), time.monotonic()
        for comparisons in updates:
            if isinstance(comparisons, Waiting):
                yield comparisons
                continue
            changes, first = first | {self.race: panels.race(comparisons[-1], label)}, {}
            if time.monotonic() - drawn_at > CHART_SECONDS and not comparisons[-1].finished:
                changes |= self._draw(comparisons[-1])
                drawn_at = time.monotonic()
            yield changes
        yield self._finish(comparisons, label)

    @explained
    def show(self, records: str, attack: str | None) -> Events:
        comparison, label, _ = _unpack(records, attack)
        yield {self.race: panels.race(comparison, label)} | self._draw(comparison)

    @explained
    def export(self, kind: str, records: str, attack: str | None) -> Events:
        comparison, label, every_attack = _unpack(records, attack)
        parcel: dict[str, Any]
        if kind == "replay":
            parcel = {"frames": panels.frames(comparison, label), "play": True}
        elif kind == "link":
            parcel = {"link": to_link(comparison, every_attack)}
        else:
            parcel = {"name": f"hwdemo-{comparison.attack}.{kind}", "content": exports.FORMATS[kind](comparison)}
        yield {self.parcel: json.dumps(parcel)}

    @explained
    def open(self, payload: str) -> Events:
        comparison = open_record(uploads.receive(payload)[1])
        parcel = {"frames": panels.frames(comparison, content.OPENED), "play": False}
        yield self._finish([comparison], content.OPENED) | {self.parcel: json.dumps(parcel)}

    def _clear(self) -> Updates:
        return {part: gr.update(visible=False) for part in (self.summary, self.shown, self.views)} | {self.records: ""}

    def _draw(self, comparison: Comparison) -> Updates:
        return {self.views: gr.update(visible=True)} | {plot: draw(comparison) for plot, draw in self.plots.items()}

    def _finish(self, comparisons: list[Comparison], label: str) -> Updates:
        kept = {"label": label, "records": {c.attack: json.dumps(c.to_dict()) for c in comparisons}}
        choices, several = [(ATTACKS[c.attack].title, c.attack) for c in comparisons], len(comparisons) > 1
        return (
            {self.race: panels.race(comparisons[-1], label), self.records: json.dumps(kept)}
            | self._draw(comparisons[-1])
            | {self.summary: gr.update(value=panels.summary(comparisons), visible=several)}
            | {self.shown: gr.update(choices=choices, value=comparisons[-1].attack, visible=several)}
        )


def _play(records: list[Comparison]) -> Iterator[list[Comparison]]:
    for number, record in enumerate(records):
        for frame in range(1, RECORDING_FRAMES + 1):
            yield [
                *records[:number],
                replay.comparison_at(record, replay.last_frame(record) * frame // RECORDING_FRAMES),
            ]
            time.sleep(FRAME_SECONDS)


def _unpack(records: str, attack: str | None) -> tuple[Comparison, str, bool]:
    """The chosen record, the label that it is shown under, and whether it is one of several."""
    try:
        kept = json.loads(records)
        label, stored = str(kept["label"])[:200], dict(kept["records"])
    except (ValueError, TypeError, KeyError) as error:
        raise InputError("There is no finished run yet.") from error
    return open_record(str(stored[check_choice("attack", attack, stored)])), label, len(stored) > 1
