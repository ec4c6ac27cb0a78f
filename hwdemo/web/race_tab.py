"""The race, its charts, its follow-ups and its exports."""

import time
from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import Any

import gradio as gr

from hwdemo.attacks import ATTACKS
from hwdemo.comparison import UNREADABLE, Request, open_records
from hwdemo.comparison.notes import settings_notes
from hwdemo.comparison.running import unreadable
from hwdemo.core import InputError, Record, check_choice, check_number
from hwdemo.models import model_spec
from hwdemo.views import charts, exports, how_panels, markup, panels, wording
from hwdemo.views.conclusion import over_seeds
from hwdemo.web import content, jobs, recordings, uploads
from hwdemo.web.channel import Channel, Events, Message, Parcel, shown
from hwdemo.web.components import IN_BROWSER, Updates, add_chart, add_html, answering, button
from hwdemo.web.controls import Controls
from hwdemo.web.finished_race import FinishedRace
from hwdemo.web.form import ALL, Form, from_link, offered_attacks, request_fields, to_form, to_link
from hwdemo.web.next_steps import SEEDS, next_steps
from hwdemo.web.queue import Ticket
from hwdemo.web.runs import RunManager, Waiting

CHART_SECONDS = 3.0  # Gradio rebuilds a plot at every update, so a live race redraws them rarely
ATTACKERS_OWN = (
    "attack",
    "edits",
    "attacker",
    "attacker_draws",
    "probe",
    "budget",
)  # unused when the visitor edits by hand


class RaceTab:
    def __init__(self, controls: Controls, runs: RunManager) -> None:
        self.controls, self.runs = controls, runs
        self.race = add_html(panels.empty_race(controls.defaults[controls.first]["models"], "…"), "race")
        with gr.Row(elem_id="toolbar"):
            self.next = add_html(name="next")
            add_html(content.TOOLS, "tools")
        gr.HTML(content.PLAYER, elem_id="player", js_on_load="hw.player.attach(element)")
        self.refusal, self.seeds = add_html(name="refusal"), add_html(name="seeds")
        with gr.Column(elem_id="hand"):
            with gr.Row():
                edited = controls.add(
                    "edited", gr.Textbox, label="Your edit", info=content.BY_HAND, max_lines=6, min_width=300
                )
                ask = gr.Button("Ask the models", variant="primary", scale=0, min_width=190)
            self.hand_status, self.hand_verdicts = add_html(name="hand-status"), add_html(name="tallies")
        gr.on([ask.click, edited.submit], js="() => hw.again('tallies')", **IN_BROWSER)
        with gr.Row(elem_id="views"):
            self.plots = {add_chart(draw.__name__, markup.CHART_TITLES[draw.__name__]): draw for draw in charts.VIEWS}

    def connect(self) -> None:
        runs = self.runs
        Channel("race", runs, self.answer, self.controls.error, [self.race, self.next, self.seeds, *self.plots])
        Channel("export", runs, self.export, self.refusal, light=True)
        Channel("open", runs, self.open, self.refusal, light=True)
        Channel("seeds", runs, self.more_seeds, self.refusal, [self.seeds])
        Channel("tallies", runs, self.by_hand, self.hand_status, [self.hand_verdicts])

    def answer(self, ticket: Ticket, message: Message) -> Events:
        """Handle a race message. Its `action` is `run`, `link`, or `show`, which draws the last run or a recording."""
        form = message["form"]
        if message["action"] == "link":
            form = yield from self._restore(str(message["link"]))
        if message["action"] != "show":
            yield from self._run(ticket, form)
        elif message.get("kept"):
            yield from self._finish(FinishedRace.unpack(message["kept"]))
        elif recorded := self._recorded(form):
            yield from self._finish(FinishedRace(form, recorded, content.RECORDED), play=True)
        else:
            served = self.controls.models[check_choice("task", form["task"], self.controls.tasks)]
            yield {
                self.race: panels.empty_race(filter(served.__contains__, form["models"]), content.PRESS),
                self.next: "",
            }

    def _restore(self, link: str) -> Generator[Any, None, Form]:
        """Fills the controls, and returns their values. A link that fails the checks keeps its text."""
        linked, defaults = from_link(link), self.controls.defaults
        try:
            request, *others = self.controls.requests(
                defaults.get(linked.get("task", ""), defaults[self.controls.first]) | linked
            )
        except InputError as error:
            yield Parcel(form={name: linked[name] for name in ("text",) if name in linked})
            yield {self.race: ""}
            raise InputError(f"This link could not be restored. {error.public}") from error
        yield Parcel(form=(form := defaults[request.task.name] | to_form(request.to_record(), bool(others))))
        return form

    def _recorded(self, form: Form) -> list[Record]:
        try:
            found = list(map(recordings.find, self.controls.requests(form)))
        except InputError:
            return []
        return list(filter(None, found)) if all(found) else []

    def _run(self, ticket: Ticket, form: Form) -> Events:
        requests = self.controls.requests(form)
        if not self.runs.queue.is_open and (recorded := self._recorded(form)):
            yield from self._finish(FinishedRace(form, recorded, content.LOADING), play=True)
            return
        head = answering("race", form, request_fields())
        starting = panels.empty_race(requests[0].models, f"Starting {wording.request(requests[0].to_record())}")
        yield {self.race: head + starting, self.next: "", self.seeds: ""}
        try:
            yield from self._follow(ticket, form, requests, head)
        except Exception:
            yield {self.race: ""}  # or it would look as if it were still running
            raise

    def _follow(self, ticket: Ticket, form: Form, requests: list[Request], head: str) -> Events:
        drawn_at, drawn = time.monotonic(), ""
        for records in self.runs.run_in_turn(ticket, jobs.race, [(request,) for request in requests]):
            if isinstance(records, Waiting):
                yield records
                continue
            live, plots = records[-1], {}
            if time.monotonic() - drawn_at > CHART_SECONDS and not live.finished:
                plots, drawn_at, drawn = self._draw(live), time.monotonic(), live.attack
            table = _overview(FinishedRace(form, records), live=True)
            yield {self.race: head + table + panels.race(live) + content.CHARTED * (drawn == live.attack)} | plots
        assert not isinstance(records, Waiting)
        yield from self._finish(FinishedRace(form, records))

    def _draw(self, record: Record) -> Updates:
        return {plot: draw(record) for plot, draw in self.plots.items()}

    def _finish(self, kept: FinishedRace, play: bool = False) -> Events:
        steps = next_steps(kept.records, kept.shown, self.controls.models.get(kept.shown.task, ()))
        yield {self.race: _finished(kept), self.next: steps} | self._draw(kept.shown)
        yield Parcel(kept=kept.pack(), frames=_frames(kept) if play else None)

    def export(self, ticket: Ticket, message: Message) -> Events:
        kept = FinishedRace.unpack(message.get("kept"))
        kind = check_choice("export", message["kind"], [*exports.FORMATS, "replay", "link"])
        if kind == "replay":
            yield Parcel(frames=_frames(replace(kept, label=kept.label or content.REPLAY)))
        elif kind == "link":
            yield Parcel(link=to_link(kept.shown, kept.form["attack"] == ALL))
        else:
            name = f"hwdemo-{ALL if len(kept.records) > 1 else kept.shown.attack}.{kind}"
            yield Parcel(name=name, content=exports.SERVED_FORMATS[kind](*kept.records))

    def open(self, ticket: Ticket, message: Message) -> Events:
        """The controls take the saved run's values, if this server can run them."""
        first, *others = records = open_records(uploads.receive(message["file"])[1])
        defaults = self.controls.defaults
        form = defaults.get(first.task, defaults[self.controls.first]) | to_form(first, bool(others))
        served = set(form["models"]) <= set(self.controls.models.get(first.task, ()))
        yield Parcel(opened=FinishedRace(form, records, content.OPENED).pack(), form=form if served else None)

    def more_seeds(self, ticket: Ticket, message: Message) -> Events:
        request = self.controls.requests(message["form"])[0]
        head = answering("seeds", message["form"], request_fields())
        seeds = range(request.config.seed + 1, request.config.seed + 1 + SEEDS)
        about = markup.caption(f"Seeds {seeds[0]} to {seeds[-1]} of {wording.request(request.to_record())}")

        def show(done: list[Record], state: str) -> Updates:
            return {self.seeds: head + markup.finding(f"{state} {over_seeds(done)}") + about}

        done: list[Record] = []
        yield show(done, f"0 of {SEEDS} seeds done.")
        for update in self.runs.run_on_items(ticket, jobs.seeds, request, seeds):
            if not isinstance(update, Waiting):
                done = update
            yield update if isinstance(update, Waiting) else show(done, f"{len(done)} of {SEEDS} seeds done.")
        yield show(
            done, f"Over {SEEDS} more seeds:" if len(done) == SEEDS else f"Stopped after {len(done)} of {SEEDS} seeds."
        )

    def by_hand(self, ticket: Ticket, message: Message) -> Events:
        form, number = message["form"], check_number("try", message["number"], 0)
        request = self.controls.requests(form, **dict.fromkeys(ATTACKERS_OWN))[0]
        edit = request.with_text(form["edited"], request.premise, request.label)
        head = answering("tallies", form, [*request_fields(*ATTACKERS_OWN), "edited"])
        head += markup.caption(
            f"Your edit “{wording.shorten(edit.text, wording.QUOTED)}” of {wording.subject(request.to_record())}."
        )
        notes = markup.notices([UNREADABLE] * unreadable(edit.task, edit) + settings_notes(request))
        updates = self.runs.run(ticket, jobs.hand_edit, request, edit.text, number)
        yield from shown(updates, lambda found: {self.hand_verdicts: head + how_panels.edit_verdicts(found) + notes})


def _finished(kept: FinishedRace) -> str:
    head = answering("race", kept.form, request_fields())
    return head + _overview(kept) + panels.race(kept.shown, kept.label) + content.CHARTED


def _frames(kept: FinishedRace) -> dict[str, Any]:
    frames, head = panels.frames(kept.shown, kept.label), answering("race", kept.form, request_fields())
    return frames | {
        "before": head + frames["before"],
        "after": frames["after"] + content.CHARTED,
        "final": _finished(kept),
    }


def _overview(kept: FinishedRace, live: bool = False) -> str:
    """The summary table for "All": a row for each attack, whether it has ended, is running, waits or was skipped."""
    if kept.form["attack"] != ALL:
        return ""
    done, models = {c.attack: c for c in kept.records}, [model_spec(run.model).title for run in kept.shown.runs]

    def rows() -> Iterator[list[str]]:
        offered = offered_attacks()  # a saved run may hold others
        for name in offered if done.keys() <= set(offered) else done:
            attack = ATTACKS[name]
            if not (found := done.get(name)) or not found.finished:
                yield [attack.title, *["Running…" if found else "Waiting" if live else "Skipped by Stop"] * len(models)]
            else:
                title = attack.title if live or found is kept.shown else button(attack.title, "pick", name)
                yield [title, *(panels.headline(found, run) for run in found.runs)]

    return f"<div class='hw-summary'>{markup.table(['Attack', *models], rows())}</div>"
