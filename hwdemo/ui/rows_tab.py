"""Attack the rows of a visitor's own table."""

from collections.abc import Iterator
from dataclasses import fields, replace
from functools import partial
from typing import Any

import gradio as gr
from more_itertools import last

from hwdemo import wording
from hwdemo.data.loading import Layout
from hwdemo.errors import InputError
from hwdemo.experiments.summary import accuracy
from hwdemo.limits import MAX_CHARACTERS, check_text
from hwdemo.record import Cancel, Comparison
from hwdemo.request import Request, check_premise
from hwdemo.serving.runner import Runner
from hwdemo.serving.uploads import Example, read_examples
from hwdemo.tasks import ATTACKS, MODELS
from hwdemo.ui import content, panels
from hwdemo.ui.common import INSTANT, QUEUED, Events, Updates, explained, shown
from hwdemo.ui.controls import Controls

Done = list[tuple[Example, Comparison | str]]  # each row's record, or why it has none


class RowsTab:
    def __init__(self, controls: Controls, runner: Runner) -> None:
        self.controls, self.runner = controls, runner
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
        self.runner.stop(visitor.session_hash)

    @explained
    def run(self, visitor: gr.Request, payload: str, *values: Any) -> Events:
        boxes = len(fields(Layout))
        layout = Layout(*(str(value or "") for value in values[:boxes]))
        request, *others = self.controls.requests(values[boxes:], text="-", premise="-", label="")  # rows bring theirs
        if others:
            raise InputError("Choose one attack for a table, not all three.")
        examples, notes = read_examples(payload, request.task, layout)

        def show(found: list[Comparison | str]) -> Updates:
            done = [pair for pair in zip(examples, found, strict=False) if not _was_stopped(pair[1])]
            return {self.table: panels.notices(notes) + _report(request, done, len(examples))}

        yield show([])
        rows = [partial(self._attack, request, example) for example in examples]
        yield from shown(self.runner.follow(visitor.session_hash, rows), show)

    def _attack(self, request: Request, example: Example, cancel: Cancel) -> Iterator[Comparison | str]:
        try:
            text, premise = check_text(example.text), check_premise(request.task, example.premise)
            yield last(
                self.runner.device("race", cancel, replace(request, text=text, premise=premise, label=example.label))
            )
        except InputError as error:
            yield error.public


def _was_stopped(found: Comparison | str) -> bool:
    return isinstance(found, Comparison) and any(run.stop == "cancelled" for run in found.runs)


def _report(request: Request, done: Done, total: int) -> str:
    records = [found for _, found in done if isinstance(found, Comparison)]
    whole = [
        record for record in records if all(run.stop != "budget" or run.verdict == "fooled" for run in record.runs)
    ]
    lines = [
        f"{ATTACKS[request.attack]}, {request.attacker} attacker: {len(done)} of {wording.count(total, 'row')} done."
    ]
    for number, model in enumerate(request.models if whole else ()):
        score = accuracy([1 - record.runs[number].fooled_draws / record.runs[number].draws for record in whole])
        lines.append(f"{MODELS[model]}’s accuracy under attack is <b>{score.spell(0)}</b> percent.")
    if left_out := len(done) - len(whole):
        lines.append(f"That leaves out {wording.count(left_out, 'row')} that could not be run to the end.")
    rows = [
        [
            str(example.number),
            panels.escape(_shorten(example.text)),
            panels.escape(example.label),
            *_cells(request, found),
        ]
        for example, found in done
    ]
    changed = [wording.changed(r.model, r.changed_settings) for c in records[:1] for r in c.runs if r.changed_settings]
    head = ["Row", "Text", "Label", *map(MODELS.__getitem__, request.models)]
    return (
        f"<p class='hw-finding' role='status'>{' '.join(lines)}</p>{panels.notices(changed)}{panels.table(head, rows)}"
    )


def _shorten(text: str) -> str:
    return text if len(text) <= MAX_CHARACTERS else f"{text[:200]}…"


def _cells(request: Request, found: Comparison | str) -> list[str]:
    if isinstance(found, str):
        return [f"Not run. {panels.escape(found)}"] * len(request.models)
    return [panels.headline(found, run) + (panels.sentence(found.text, run) if run.edits else "") for run in found.runs]
