"""The inputs. state.js holds their values in the browser, so no change to them waits for the server."""

import json
from typing import Any

import gradio as gr

from hwdemo.attacks import ATTACKERS, ATTACKS, EDIT_RULES, AttackConfig
from hwdemo.attacks.config import PROBES
from hwdemo.comparison import Request
from hwdemo.core import Range, check_choice
from hwdemo.core.checks import MAX_ATTACKER_DRAWS, MAX_COLUMNS, MAX_QUERIES
from hwdemo.models import DEFENDED, HARDENED, MODELS, SETTINGS, Catalog, Defence, model_spec
from hwdemo.views.wording import capitalise
from hwdemo.web import content
from hwdemo.web.components import IN_BROWSER, add_html, button
from hwdemo.web.content import EXAMPLES, FIRST_ATTACK
from hwdemo.web.form import ALL, AS_TRAINED, CONFIG_FIELDS, SWITCH, Form, request_fields, to_requests

MENU = {"filterable": False, "min_width": 150}
BARE = {"show_label": False, "container": False}


def hidden_buttons() -> str:
    """CSS that hides the attacks which have no button, unless a link or a saved run chose one."""
    hidden = (name for name, attack in ATTACKS.items() if not attack.has_button)
    return "".join(f"#attack label:has(input[value='{name}']:not(:checked)) {{ display: none; }}" for name in hidden)


class Controls:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.tasks = {task.name: task for task in catalog.tasks()}
        self.models = {name: catalog.models(task) for name, task in self.tasks.items()}
        self.defaults = {name: self._defaults(name) for name in self.tasks}
        self.fields: dict[str, Any] = {}
        self.first = next(iter(self.tasks))
        with gr.Column(elem_id="controls"):
            self._lay_out_text()
            self._lay_out_attack()
            with gr.Column(elem_id="more"):
                self._lay_out_more()
            add_html(name="task-note")
            self.error = add_html(name="error")

    def requests(self, form: Form, **changes: Any) -> list[Request]:
        task = check_choice("task", form["task"], self.tasks)
        return to_requests({name: form[name] for name in request_fields()} | changes, self.defaults[task], self.catalog)

    def add(self, name: str, kind: Any, **options: Any) -> Any:
        """A control whose value is part of the form. Its default is the task's, unless `value` is given."""
        given = (
            {"value": self.defaults[self.first].get(name, "")} | options | self._properties(self.first).get(name, {})
        )
        self.fields[name] = kind(**given, elem_id=name, interactive=True)
        return self.fields[name]

    def connect(self, tabs: gr.Tabs) -> None:
        """Attach the event handlers. Call it once every tab has added its controls."""
        for name, field in self.fields.items():
            changed = field.change if isinstance(field, gr.Textbox | gr.Slider) else field.input
            changed(inputs=field, js=f"value => hw.changed('{name}', value)", trigger_mode="multiple", **IN_BROWSER)
        gr.on(
            [self.start.click, self.fields["text"].submit, self.fields["premise"].submit],
            js="() => hw.go()",
            **IN_BROWSER,
        )
        tasks = {
            name: {"title": self._title(name), "defaults": self.defaults[name], "properties": self._properties(name)}
            | {"examples": [{"text": text, "premise": premise or ""} for text, premise in EXAMPLES.get(name, ())]}
            for name in self.tasks
        }
        lines = {name: attack.description for name, attack in ATTACKS.items()} | {ALL: content.ALL_LINE}
        lines |= {name: attacker.description for name, attacker in ATTACKERS.items()}
        setup = {"form": {name: field.value for name, field in self.fields.items()}, "tasks": tasks, "lines": lines}
        start = f"hw.start({json.dumps(setup)}, () => trigger('submit'))"
        writer = gr.HTML(html_template="", js_on_load=start, elem_classes="hw-unseen")
        outputs = [*self.fields.values(), tabs, self.start]
        writer.submit(outputs=outputs, js="() => hw.updates()", trigger_mode="multiple", **IN_BROWSER)

    def _title(self, task: str) -> str:
        return capitalise(self.tasks[task].topic) or self.tasks[task].title

    def _explained(self, task: str) -> list[str]:
        """The models that "How it works" offers: our random BERTs and Hardened or, where there is none, our others."""
        berts = [name for name in self.models[task] if name in MODELS]
        defended = [name for name in berts if MODELS[name].random or name == HARDENED.name]
        return sorted(defended or berts, key=lambda name: name != DEFENDED.name)

    def _defaults(self, task: str) -> Form:
        text, premise = EXAMPLES.get(task, [("", None)])[0]
        trained = {name: getattr(Defence(), setting.attribute, None) for name, setting in SETTINGS.items()}
        for model in reversed(self._explained(task)):
            trained |= self.catalog.trained_settings(self.tasks[task], model)
        form = {name: getattr(AttackConfig(), name) for name in CONFIG_FIELDS}
        form |= {name: trained[name] if setting.limits else AS_TRAINED for name, setting in SETTINGS.items()}
        form |= {"task": task, "text": text, "premise": premise or "", "attack": FIRST_ATTACK, "edited": text}
        form |= {
            "label": "",
            "seed": str(form["seed"]),
            "budget": "",
            "models": self.catalog.default_models(self.tasks[task]),
        }
        return form | {"inside": next(iter(self._explained(task)), None)}

    def _properties(self, task: str) -> dict[str, dict[str, Any]]:
        """What a task changes about the controls, besides their values."""
        offered = {setting.name for model in self.models[task] for setting in model_spec(model).settings}
        pair, labels = self.tasks[task].pair, [(label, label) for label in self.tasks[task].labels]
        prompt = content.TEXT_LABELS.get(task, "Hypothesis" if pair else "Your text")
        return {
            "text": {"label": prompt, "placeholder": prompt},
            "premise": {"visible": pair},
            "models": {"choices": [(model_spec(model).title, model) for model in self.models[task]]},
            "inside": {"choices": [(model_spec(model).title, model) for model in self._explained(task)]},
            "label": {"choices": [("unknown", ""), *labels]},
            **{name: {"visible": name in offered} for name in SETTINGS},
        }

    def _add_slider(self, name: str, limits: Range, **options: Any) -> None:
        step = 1 if isinstance(limits.low, int) else 0.05
        self.add(name, gr.Slider, minimum=limits.low, maximum=limits.high, step=step, min_width=220, **options)

    def _lay_out_text(self) -> None:
        self.add("premise", gr.Textbox, label="Premise, which the attacker leaves alone", max_lines=4)
        with gr.Row(elem_id="ask"):
            titles = [(self._title(name), name) for name in self.tasks]
            menu = MENU | BARE | {"min_width": 170}
            self.add("task", gr.Dropdown, choices=titles, label="Task", visible=len(titles) > 1, scale=0, **menu)
            self.add("text", gr.Textbox, max_lines=6, min_width=300, **BARE)
            self.start = gr.Button("Attack", variant="primary", elem_id="start", scale=0, min_width=110)
            stop = gr.Button("Stop", elem_id="stop", scale=0, min_width=110)
            stop.click(js="() => hw.stop(...hw.onThisTab())", **IN_BROWSER)

    def _lay_out_attack(self) -> None:
        with gr.Row(elem_id="choices"):
            attacks = [*((attack.title, name) for name, attack in ATTACKS.items()), ("All", ALL)]
            self.add("attack", gr.Radio, choices=attacks, label="Attack", **BARE)
            rules = [(rules.title, name) for name, rules in EDIT_RULES.items()]
            self.add("edits", gr.Radio, choices=rules, label="Edits", **BARE)
            steps = (
                button("‹", "example", -1, label="Previous example"),
                button("›", "example", 1, label="Next example"),
            )
            add_html(f"<span id='examples'>Examples {' '.join(steps)}</span> {button('More', 'toggle', 'more')}")

    def _lay_out_more(self) -> None:
        add_html(name="about-attack")
        self.add("models", gr.CheckboxGroup, label=f"Models, up to {MAX_COLUMNS}")
        attackers = [(attacker.title, name) for name, attacker in ATTACKERS.items()]
        self.add("attacker", gr.Radio, choices=attackers, label="Attacker")
        with gr.Row():
            about = "Answers to average, or to confirm a flip with"
            self._add_slider("attacker_draws", Range(1, MAX_ATTACKER_DRAWS), label="Attacker’s repeats", info=about)
            probes = [(f"[{probe.upper()}]", probe) for probe in PROBES]
            self.add(
                "probe", gr.Radio, choices=probes, label="Probe", info="The token that hides a word", min_width=220
            )
            self.add("label", gr.Dropdown, label="True label", info="If you know it", **MENU)
            box = {"max_lines": 1, "min_width": 150}
            self.add("seed", gr.Textbox, label="Seed", info="Repeats a run", **box)
            self.add("budget", gr.Textbox, label="Budget", info="Queries a model", placeholder=str(MAX_QUERIES), **box)
        with gr.Row():
            for name, setting in SETTINGS.items():
                if setting.limits:
                    self._add_slider(name, setting.limits, label=setting.label or capitalise(setting.title))
                else:
                    self.add(name, gr.Dropdown, choices=list(SWITCH), label=setting.label or setting.title, **MENU)
        add_html(button("Reset the options", "reset"))
