"""Attack the rows of a visitor's own table."""

from collections.abc import Iterator
from dataclasses import fields
from functools import partial
from typing import Any

import gradio as gr

from hwdemo.attacks import ATTACKS
from hwdemo.comparison import Request, changed_note
from hwdemo.core import Cancel, Comparison, Input, InputError
from hwdemo.core.limits import MAX_CHARACTERS
from hwdemo.data.loading import Layout
from hwdemo.data.splits import Split
from hwdemo.experiments.results import Outcome
from hwdemo.experiments.summary import accuracy, count_undecided
from hwdemo.models import MODELS
from hwdemo.views import panels, wording
from hwdemo.web import content
from hwdemo.web.common import INSTANT, QUEUED, Events, Updates, explained, shown
from hwdemo.web.controls import Controls
from hwdemo.web.scheduler import Scheduler
from hwdemo.web.uploads import read_rows

Found = tuple[Comparison, list[Outcome]] | str  # a row's record and each model's score, or why it has none


class RowsTab:
    def __init__(self, controls: Controls, scheduler: Scheduler) -> None:
        self.controls, self.scheduler = controls, scheduler
        gr.HTML(content.ROWS, padding=False, elem_id="rows-file")
        with gr.Row(elem_classes="hw-lead"):
            names = [
                gr.Textbox(label=f"{kind} column", placeholder="name or number", max_lines=1, min_width=140)
                for kind in ("Text", "Label", "Premise")
            ]
            names.append(gr.Textbox(label="Label map", placeholder="1=negative,2=positive", max_lines=1, min_width=200))
            start, self.stop = gr.Button("Run the rows", variant="primary"), gr.Button("End early", min_width=100)
        self.status, self.table = gr.HTML(padding=False), gr.HTML(padding=False, elem_id="rows")
        inputs = [gr.Textbox(visible=False), *names, *controls.inputs]
        read = "async (_, ...rest) => [await hw.read('#rows-file'), ...rest]"
        start.click(self.run, inputs, [self.status, self.table], js=read, **QUEUED)
        self.stop.click(self.cancel, **INSTANT)

    def cancel(self, visitor: gr.Request) -> None:
        self.scheduler.stop(visitor.session_hash)

    @explained
    def run(self, visitor: gr.Request, payload: str, *values: Any) -> Events:
        boxes = len(fields(Layout))
        layout = Layout(*(str(value or "") for value in values[:boxes]))
        request, *others = self.controls.requests(values[boxes:], text="-", premise="-", label="")  # rows bring theirs
        if others:
            raise InputError("Choose one attack for a table, not all of them.")
        rows = read_rows(payload, task := self.controls.tasks[request.task], layout)
        labels = [task.labels[label] for label in rows.labels]

        def show(found: list[Found]) -> Updates:
            done = [row for row in found if isinstance(row, str) or all(run.stop != "cancelled" for run in row[0].runs)]
            return {self.table: panels.notices(rows.notes) + _report(request, rows, labels, done)}

        yield show([])
        works = [partial(self._attack, request, i, rows.texts[i], label) for i, label in enumerate(labels)]
        yield from shown(self.scheduler.follow(visitor.session_hash, works), show)

    def _attack(self, request: Request, number: int, text: Input, label: str, cancel: Cancel) -> Iterator[Found]:
        try:
            row = request.changed(text=text.text, premise=text.premise, label=label)
            yield from self.scheduler.run_job("row", cancel, row, number)
        except InputError as error:
            yield error.public


def _report(request: Request, rows: Split, labels: list[str], done: list[Found]) -> str:
    scored, titles = [found for found in done if not isinstance(found, str)], [MODELS[m].title for m in request.models]
    attack = f"{ATTACKS[request.attack].title}, {request.attacker} attacker"
    lines = [f"{attack}: {len(done)} of {wording.count(len(labels), 'row')} done."]
    notes = [changed_note(r.model, r.changed_settings) for c, _ in scored[:1] for r in c.runs if r.changed_settings]
    for title, outcomes in zip(titles, zip(*(outcomes for _, outcomes in scored), strict=True), strict=False):
        score = accuracy([outcome.fresh_draws for outcome in outcomes])
        lines.append(f"{title}’s accuracy under attack is <b>{score.format(0)}</b> percent.")
        notes += wording.undecided_rows(title, count_undecided(outcomes))
    if left_out := len(done) - len(scored):
        lines.append(f"That leaves out {wording.count(left_out, 'row')} that could not be run.")
    cells = [
        [str(number), panels.escape(_shorten(row.text)), panels.escape(label), *_cells(found, len(titles))]
        for number, row, label, found in zip(rows.numbers, rows.texts, labels, done, strict=False)
    ]
    table = panels.table(["Row", "Text", "Label", *titles], cells)
    return f"<p class='hw-finding' role='status'>{' '.join(lines)}</p>{panels.notices(notes)}{table}"


def _shorten(text: str) -> str:
    return text if len(text) <= MAX_CHARACTERS else f"{text[:200]}…"


def _cells(found: Found, models: int) -> list[str]:
    if isinstance(found, str):
        return [f"Not run. {panels.escape(found)}"] * models
    record = found[0]
    return [panels.headline(record, r) + (panels.sentence(record.text, r) if r.edits else "") for r in record.runs]
