"""The committed results beside the paper's figures."""

from functools import cache

import gradio as gr

from hwdemo.core import TASKS, check_choice
from hwdemo.experiments.reports import claims
from hwdemo.experiments.reports.measured import Measured
from hwdemo.experiments.reports.paper import ATTACKS
from hwdemo.experiments.summary import RULES
from hwdemo.views import panels
from hwdemo.views.charts import results
from hwdemo.web import content
from hwdemo.web.common import LIGHT, Events, add_chart, explained

_measured = cache(Measured)


@cache
def _claims() -> str:
    rows = ([found.claim, f"<b>{found.verdict}</b>", found.evidence] for found in claims.claims(_measured()))
    table = panels.table(["The paper’s claim", "Our verdict", "Difference"], rows)
    return f"{table}<p>{claims.METHOD}</p><p>{claims.DIFFERENCES}</p>"


class ResultsTab:
    def __init__(self, tab: gr.Tab) -> None:
        self.status = gr.HTML(padding=False)
        with gr.Row():
            task = gr.Radio(
                [(t.title, name) for name, t in TASKS.items()], value="sst2", label="Data set", min_width=300
            )
            rule = gr.Radio(RULES, value=RULES[0], label="Accuracy", info=content.RULE_LINES, scale=2, min_width=300)
        self.accuracies, self.attackers, self.trade_off = map(add_chart, ("accuracies", "attackers", "trade-off"))
        self.costs = add_chart("costs")
        choices = [(title, name) for name, title in ATTACKS.items()]
        attack = gr.Radio(choices, value="textfooler", label="The cost of which attack")
        self.claims = gr.HTML(padding=False, elem_id="claims")
        outputs = [self.status, self.accuracies, self.attackers, self.trade_off, self.costs, self.claims]
        triggers = [tab.select, task.change, rule.change, attack.change]
        gr.on(triggers, self.draw, [task, rule, attack], outputs, trigger_mode="always_last", **LIGHT)

    @explained
    def draw(self, task: str, rule: str, attack: str) -> Events:
        task, rule, measured = check_choice("task", task, TASKS), check_choice("rule", rule, RULES), _measured()
        yield {
            self.accuracies: results.accuracies(measured, task, rule),
            self.attackers: results.attackers(measured, rule),
            self.trade_off: results.trade_off(measured, task, rule),
            self.costs: results.costs(measured, task, check_choice("attack", attack, ATTACKS)),
            self.claims: _claims(),
        }
