"""Attack the rows of a visitor's own table."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import gradio as gr
from more_itertools import last

from hwdemo import wording
from hwdemo.errors import InputError
from hwdemo.experiments.data import Names
from hwdemo.experiments.summary import accuracy
from hwdemo.limits import MAX_CHARACTERS, check_text
from hwdemo.record import Cancel, Comparison
from hwdemo.request import Request, check_premise
from hwdemo.serving.runner import Runner
from hwdemo.serving.uploads import Example, read_examples
from hwdemo.tasks import ATTACKS, MODELS
from hwdemo.ui import content, panels
from hwdemo.ui.common import INSTANT, QUEUED, Events, explained, shown
from hwdemo.ui.controls import Controls

Done = list[tuple[Example, Comparison | str]]  # each row's record, or why it has none


class RowsTab:
    def __init__(self, controls: Controls, runner: Runner) -> None:
        self.controls, self.runner = controls, runner
        gr.HTML(content.ROWS, padding=False, elem_id="rows-file")
        with gr.Row(elem_classes="hw-lead"):
            names = [
                gr.Textbox(label=f"{kind} column", placeholder="the usual name", max_lines=1, min_width=140)
                for kind in ("Text", "Label", "Premise")
            ]
            start, self.stop = gr.Button("Run the rows", variant="primary"), gr.Button("End early", min_width=100)
        self.status, self.table = gr.HTML(padding=False), gr.HTML(padding=False, elem_id="rows")
        inputs = [gr.Textbox(visible=False), *names, *controls.inputs]
        read = "async (_, ...rest) => [await hw.read('#rows-file'), ...rest]"
        start.click(self.run, inputs, [self.status, self.table], js=read, **QUEUED)
        self.stop.click(self.cancel, **INSTANT)

    def cancel(self, visitor: gr.Request) -> None:
        self.runner.stop(visitor.session_hash)

    @explained
    def run(self, visitor: gr.Request, payload: str, text: str, label: str, premise: str, *values: Any) -> Events:
        request, *others = self.controls.requests(values, text="-", premise="-", label="")  # each row brings its own
        if others:
            raise InputError("Choose one attack for a table, not all three.")
        examples = read_examples(payload, request.task, Names(*(str(n or "").strip() for n in (text, label, premise))))
        updates = self.runner.follow(visitor.session_hash, partial(self._attack_all, request, examples))
        yield from shown(updates, lambda done: {self.table: _report(request, done, len(examples))})

    def _attack_all(self, request: Request, examples: list[Example], cancel: Cancel) -> Iterator[Done]:
        done: Done = []
        yield done
        for example in examples:
            try:
                text, premise = check_text(example.text), check_premise(request.task, example.premise)
                row = replace(request, text=text, premise=premise, label=example.label)
                found: Comparison | str = last(self.runner.device("race", cancel, row))
            except InputError as error:
                found = error.public
            if cancel.is_set():
                return
            done = [*done, (example, found)]
            yield done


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
