"""The inputs that every tab shares."""

from collections.abc import Sequence
from typing import Any

import gradio as gr

from hwdemo import catalog
from hwdemo.examples import EXAMPLES
from hwdemo.limits import ATTACKER_DRAWS, MOST_ATTACKER_DRAWS, MOST_QUERIES, check_choice
from hwdemo.preparation import default_models, served_tasks
from hwdemo.request import Request
from hwdemo.settings import NAMES, PAPER_MODELS, RANGES, as_trained
from hwdemo.tasks import ATTACKS, MODELS
from hwdemo.ui import content, panels
from hwdemo.ui.common import INSTANT, Updates
from hwdemo.ui.failures import explain
from hwdemo.ui.form import ALL, AS_TRAINED, NO_LABEL, SWITCH, Form, from_link, to_requests

PAPER_SETTINGS = {"mask_rate": 0.15, "top_k": 5, "temperature": 1.0}


class Controls:
    def __init__(self, checkpoints: catalog.Root) -> None:
        self.checkpoints = checkpoints
        self.tasks = {name: catalog.get_task(name, checkpoints) for name in served_tasks(checkpoints)}
        self.models = {name: catalog.list_models(name, checkpoints) for name in self.tasks}
        self.defaults = {name: self._defaults(name) for name in self.tasks}
        self.fields: dict[str, Any] = {}
        self.examples: dict[str, gr.Dataset] = {}
        self.first = next(iter(self.tasks))
        with gr.Row(elem_id="controls"):
            with gr.Column(scale=5, min_width=300):
                self._lay_out_text()
            with gr.Column(scale=4, min_width=300):
                self._lay_out_attack()
        with gr.Accordion("More: attackers who know, other models, the defence’s settings", open=False, elem_id="more"):
            self._lay_out_more()
        self.error = gr.HTML(padding=False, elem_id="error")

    @property
    def inputs(self) -> list[Any]:
        return list(self.fields.values())

    def requests(self, values: Sequence[Any], **changes: Any) -> list[Request]:
        form = dict(zip(self.fields, values, strict=True)) | changes
        return to_requests(form, self.defaults[check_choice("task", form["task"], self.tasks)], self.checkpoints)

    def connect(self, blocks: gr.Blocks) -> None:
        everything = [*self.inputs, *self.examples.values(), self.error]
        self.fields["task"].input(self._switch, self.fields["task"], everything, **INSTANT)
        blocks.load(self._restore, gr.Textbox(visible=False), everything, js="() => location.hash.slice(1)", **INSTANT)
        for task, examples in self.examples.items():
            boxes = [self.fields["text"], self.fields["premise"]]
            examples.click(lambda number, task=task: EXAMPLES[task][number], examples, boxes, **INSTANT)
        for name, lines in (("attack", content.ATTACK_LINES), ("attacker", content.ATTACKER_LINES)):
            field = self.fields[name]
            field.change(lambda key, lines=lines: gr.update(info=lines.get(str(key))), field, field, **INSTANT)

    def _defaults(self, task: str) -> Form:
        models, (text, premise) = default_models(task, self.checkpoints), EXAMPLES.get(task, [("", None)])[0]
        trained = PAPER_SETTINGS
        if defended := [model for model in self.models[task] if model in PAPER_MODELS]:
            card = catalog.read_card(catalog.find(task, defended[-1], self.checkpoints))
            trained = as_trained(defended[-1], vars(card.defence))
        return {name: trained[name] if name in RANGES else AS_TRAINED for name in NAMES} | {
            "task": task,
            "text": text,
            "premise": premise or "",
            "left": models[0],
            "right": models[-1],
            "label": NO_LABEL,
        }

    def _looks(self, task: str) -> dict[str, dict[str, Any]]:
        """What a task changes about the controls, besides their values."""
        models = [(MODELS[model], model) for model in self.models[task]]
        pair, labels = self.tasks[task].pair, [(label, label) for label in self.tasks[task].labels]
        return {
            "text": {"label": content.TEXT_LABELS.get(task, "Hypothesis" if pair else "Your text")},
            "premise": {"visible": pair},
            "left": {"choices": models},
            "right": {"choices": models},
            "label": {"choices": [("unknown", NO_LABEL), *labels]},
            "cut": {"visible": "hiddencut" in self.models[task]},
        }

    def _add(self, name: str, kind: Any, **options: Any) -> None:
        defaults = self.defaults[self.first]
        given = self._looks(self.first).get(name, {}) | ({"value": defaults[name]} if name in defaults else {})
        self.fields[name] = kind(**options | given, elem_id=name, interactive=True)

    def _lay_out_text(self) -> None:
        titles = [(content.TASK_LABELS.get(name, task.title), name) for name, task in self.tasks.items()]
        self._add("task", gr.Radio, choices=titles, label="Task", show_label=False, visible=len(titles) > 1)
        self._add("premise", gr.Textbox, label="Premise, which the attacker leaves alone", max_lines=4)
        self._add("text", gr.Textbox, max_lines=6)
        for name in filter(EXAMPLES.__contains__, self.tasks):
            # Not gr.Examples, whose click also puts back the first task's label and hides the premise.
            self.examples[name] = gr.Dataset(
                components=["textbox"],
                samples=[[text] for text, _ in EXAMPLES[name]],
                type="index",
                label="Or pick one",
                visible=name == self.first,
                elem_classes="hw-examples",
            )

    def _lay_out_attack(self) -> None:
        choices = [*((name, key) for key, name in ATTACKS.items()), ("All three", ALL)]
        line = content.ATTACK_LINES["textfooler"]
        self._add("attack", gr.Radio, choices=choices, value="textfooler", label="Attack", info=line)
        with gr.Row():
            self.start = gr.Button("Attack", variant="primary", elem_id="start", scale=2, min_width=100)
            self.stop = gr.Button("Stop", interactive=False, elem_id="stop", scale=1, min_width=80)

    def _lay_out_more(self) -> None:
        menu = {"filterable": False, "min_width": 130}
        with gr.Row():
            attackers = [(name.replace("_", " "), name) for name in content.ATTACKER_LINES]
            line = content.ATTACKER_LINES["standard"]
            self._add(
                "attacker",
                gr.Radio,
                choices=attackers,
                value="standard",
                label="Attacker",
                info=line,
                scale=2,
                min_width=300,
            )
            probes = [("[UNK]", "unk"), ("[MASK]", "mask")]
            self._add(
                "probe", gr.Radio, choices=probes, value="unk", label="Probe", info="What hides a word", min_width=220
            )
            draws = {"minimum": 1, "maximum": MOST_ATTACKER_DRAWS, "step": 1, "value": ATTACKER_DRAWS}
            self._add(
                "attacker_draws",
                gr.Slider,
                label="Attacker’s draws",
                info="To average or confirm",
                **draws,
                min_width=220,
            )
        with gr.Row():
            self._add("left", gr.Dropdown, label="Left model", **menu)
            self._add("right", gr.Dropdown, label="Right model", **menu)
            self._add("label", gr.Dropdown, label="True label", **menu)
            self._add("seed", gr.Textbox, value="0", label="Seed", max_lines=1, min_width=130)
            self._add(
                "budget", gr.Textbox, label="Budget", placeholder=f"{MOST_QUERIES} queries", max_lines=1, min_width=130
            )
        with gr.Row():
            for name in NAMES:
                if name in RANGES:
                    least, most = RANGES[name]
                    step = 1 if isinstance(least, int) else 0.05
                    self._add(
                        name,
                        gr.Slider,
                        minimum=least,
                        maximum=most,
                        step=step,
                        label=content.SETTING_LABELS[name],
                        min_width=220,
                    )
                else:
                    self._add(name, gr.Dropdown, choices=list(SWITCH), label=content.SETTING_LABELS[name], **menu)

    def _fill(self, form: Form) -> Updates:
        looks = self._looks(form["task"])
        updates = {self.fields[name]: gr.update(value=value, **looks.get(name, {})) for name, value in form.items()}
        return updates | {shown: gr.update(visible=name == form["task"]) for name, shown in self.examples.items()}

    def _switch(self, task: str) -> Updates:
        return self._fill(self.defaults[task if task in list(self.tasks) else self.first])

    def _restore(self, link: str) -> Updates:
        """From a link. One that fails the checks keeps its text, and says what was wrong."""
        if not (linked := from_link(link)):
            return {self.error: ""}
        form = {name: field.value for name, field in self.fields.items()}
        form |= self.defaults.get(linked.get("task", ""), {}) | linked
        try:
            self.requests(list(form.values()))
        except Exception as error:
            text = {self.fields["text"]: form["text"]}
            return text | {self.error: panels.alert(f"This link could not be restored. {explain(error)}")}
        return self._fill(form | {name: form[name].strip().lower() for name in ("task", "attack", "attacker")})
