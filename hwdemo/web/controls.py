"""The inputs that every tab shares."""

from collections.abc import Sequence
from typing import Any

import gradio as gr

from hwdemo.attacks import ATTACKERS, ATTACKS, EDIT_RULES
from hwdemo.comparison import Request
from hwdemo.comparison.warm_up import default_models, served_tasks
from hwdemo.core import Range, check_choice
from hwdemo.core.limits import MOST_QUERIES
from hwdemo.models import MODELS, Defence, all_settings, catalog
from hwdemo.views import panels
from hwdemo.web import content
from hwdemo.web.common import INSTANT, Updates
from hwdemo.web.examples import EXAMPLES, FIRST_ATTACK
from hwdemo.web.failures import explain
from hwdemo.web.form import ALL, AS_TRAINED, NO_LABEL, SWITCH, Form, from_link, to_requests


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
        for name, registry in (("attack", ATTACKS), ("attacker", ATTACKERS)):
            field, lines = (
                self.fields[name],
                {key: e.description for key, e in registry.items()} | {ALL: content.ALL_LINE},
            )
            field.change(lambda key, lines=lines: gr.update(info=lines.get(str(key))), field, field, **INSTANT)

    def _defaults(self, task: str) -> Form:
        models, (text, premise) = default_models(task, self.checkpoints), EXAMPLES.get(task, [("", None)])[0]
        trained = {name: getattr(Defence(), setting.attribute, None) for name, setting in all_settings().items()}
        for model in self.models[task]:
            trained |= MODELS[model].as_trained(catalog.find(task, model, self.checkpoints))
        return {name: trained[name] if setting.limits else AS_TRAINED for name, setting in all_settings().items()} | {
            "task": task,
            "text": text,
            "premise": premise or "",
            "left": models[0],
            "right": models[-1],
            "label": NO_LABEL,
        }

    def _looks(self, task: str) -> dict[str, dict[str, Any]]:
        """What a task changes about the controls, besides their values."""
        models = [(MODELS[model].title, model) for model in self.models[task]]
        offered = {setting.name for model in self.models[task] for setting in MODELS[model].settings}
        pair, labels = self.tasks[task].pair, [(label, label) for label in self.tasks[task].labels]
        return {
            "text": {"label": content.TEXT_LABELS.get(task, "Hypothesis" if pair else "Your text")},
            "premise": {"visible": pair},
            "left": {"choices": models},
            "right": {"choices": models},
            "label": {"choices": [("unknown", NO_LABEL), *labels]},
            **{name: {"visible": name in offered} for name in all_settings()},
        }

    def _add(self, name: str, kind: Any, **options: Any) -> None:
        """An option's default comes from `Request`, unless the task or the caller has another."""
        defaults = {name: field.default for name, field in Request.model_fields.items()} | self.defaults[self.first]
        given = {"value": defaults[name]} | options | self._looks(self.first).get(name, {})
        self.fields[name] = kind(**given, elem_id=name, interactive=True)

    def _add_slider(self, name: str, limits: Range, **options: Any) -> None:
        step = 1 if isinstance(limits.least, int) else 0.05
        self._add(name, gr.Slider, minimum=limits.least, maximum=limits.most, step=step, min_width=220, **options)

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
        choices = [*((attack.title, name) for name, attack in ATTACKS.items()), ("All", ALL)]
        self._add(
            "attack",
            gr.Radio,
            choices=choices,
            value=FIRST_ATTACK,
            label="Attack",
            info=ATTACKS[FIRST_ATTACK].description,
        )
        self._add(
            "edits",
            gr.Radio,
            choices=[(rules.title, name) for name, rules in EDIT_RULES.items()],
            label="Edits",
            show_label=False,
        )
        with gr.Row():
            self.start = gr.Button("Attack", variant="primary", elem_id="start", scale=2, min_width=100)
            self.stop = gr.Button("Stop", interactive=False, elem_id="stop", scale=1, min_width=80)

    def _lay_out_more(self) -> None:
        menu = {"filterable": False, "min_width": 130}
        with gr.Row():
            choices = [(attacker.title, name) for name, attacker in ATTACKERS.items()]
            line = ATTACKERS[Request.model_fields["attacker"].default].description
            self._add("attacker", gr.Radio, choices=choices, label="Attacker", info=line, scale=2, min_width=300)
            probes = [(f"[{probe.upper()}]", probe) for probe in Request.rule("probe").choices]
            self._add("probe", gr.Radio, choices=probes, label="Probe", info=_help("probe"), min_width=220)
            self._add_slider(
                "attacker_draws", Request.rule("attacker_draws"), label="Attacker’s draws", info=_help("attacker_draws")
            )
        with gr.Row():
            self._add("left", gr.Dropdown, label="Left model", **menu)
            self._add("right", gr.Dropdown, label="Right model", **menu)
            self._add("label", gr.Dropdown, label="True label", **menu)
            box = {"max_lines": 1, "min_width": 130}
            self._add("seed", gr.Textbox, label="Seed", **box)
            self._add("budget", gr.Textbox, label="Budget", placeholder=f"{MOST_QUERIES} queries", **box)
        with gr.Row():
            for name, setting in all_settings().items():
                if setting.limits:
                    self._add_slider(name, setting.limits, label=setting.label or _capitalise(setting.title))
                else:
                    self._add(name, gr.Dropdown, choices=list(SWITCH), label=setting.label or setting.title, **menu)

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
            request, *others = self.requests(list(form.values()))
        except Exception as error:
            text = {self.fields["text"]: form["text"]}
            return text | {self.error: panels.alert(f"This link could not be restored. {explain(error)}")}
        checked = {name: getattr(request, name) for name in ("task", "attack", "attacker", "attacker_draws", "edits")}
        sliders = {name: value for name, value in request.settings.items() if not isinstance(value, bool)}
        return self._fill(form | checked | sliders | ({"attack": ALL} if others else {}))


def _capitalise(text: str) -> str:
    return text[:1].upper() + text[1:]


def _help(name: str) -> str:
    return _capitalise(Request.model_fields[name].description or "")
