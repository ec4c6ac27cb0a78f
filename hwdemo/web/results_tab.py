"""Results: the findings in words, then the committed figures beside the paper's."""

from collections.abc import Collection
from functools import cache

import gradio as gr

from hwdemo.core import TASKS, check_choice
from hwdemo.evaluation.summary import RULES
from hwdemo.findings import audits, claims, paper
from hwdemo.findings.headlines import findings
from hwdemo.findings.stored import StoredResults
from hwdemo.views import markup
from hwdemo.views.charts import results
from hwdemo.web.channel import Channel, Events, Message
from hwdemo.web.components import add_chart, add_html
from hwdemo.web.controls import Controls
from hwdemo.web.queue import Ticket
from hwdemo.web.runs import RunManager

_stored = cache(StoredResults)


@cache
def _words() -> tuple[str, str, str]:
    """The findings, the audit's table, and the paper's claims."""
    items = "".join(f"<h2>{heading}</h2><p>{evidence}</p>" for heading, evidence in findings(_stored()).items())
    rows = ([found.claim, f"<b>{found.verdict}</b>", found.evidence] for found in claims.claims(_stored()))
    table = markup.table(["Claim", "Our verdict", "Difference"], rows)
    audit = markup.table(audits.HEAD, audits.table(_stored()))
    return (
        items,
        f"<h2>Our audit, which is not in the paper</h2>{audit}<p>{audits.method(_stored())}</p>",
        f"<h2>Claim by claim</h2>{table}<p>{claims.METHOD}</p><p>{claims.DIFFERENCES}</p>",
    )


class ResultsTab:
    def __init__(self, controls: Controls, runs: RunManager) -> None:
        self.runs, self.status = runs, add_html(name="results-status")
        with gr.Row():
            self.findings = add_html(name="findings", min_width=300, scale=1)
            self.headline = add_chart("headline", "Accuracy, before and under attack")
        self.audit = add_html(name="audit")
        add_html("<h2>Every model on the same rows, beside the paper’s figures</h2>")
        with gr.Row():
            tasks = [(f"{task.title}, {task.topic}", name) for name, task in TASKS.items()]
            attacks = [(title, name) for name, title in paper.ATTACKS.items()]
            rules = [(words, name) for name, words in RULES.items()]
            for name, label, choices in (
                ("task", "Data set", tasks),
                ("attack", "Under", attacks),
                ("rule", "Scoring", rules),
            ):
                controls.add(
                    f"results_{name}", gr.Radio, choices=choices, value=choices[0][1], label=label, min_width=300
                )
        with gr.Row():
            titles = {
                "accuracies": "Accuracy under attack",
                "trade-off": "What each gives up",
                "attackers": "Attackers who know",
            }
            self.plots = [add_chart(name, title) for name, title in titles.items()]
        with gr.Row():
            self.plots += [add_chart(f"cost-{kind}", title) for kind, title in paper.COSTS.items()]
        self.claims = add_html(name="claims")

    def connect(self) -> None:
        outputs = [self.findings, self.audit, self.claims, self.headline, *self.plots]
        Channel("results", self.runs, self.draw, self.status, outputs, light=True)

    def draw(self, ticket: Ticket, message: Message) -> Events:
        stored = _stored()
        choices: dict[str, Collection[str]] = {"task": TASKS, "attack": paper.ATTACKS, "rule": RULES}
        task, attack, rule = (check_choice(name, message["form"][f"results_{name}"], choices[name]) for name in choices)
        figures = [
            results.accuracies(stored, task, attack, rule),
            results.trade_off(stored, task, attack, rule),
            results.against_attackers(stored, attack, rule),
            *(results.costs(stored, task, attack, kind) for kind in paper.COSTS),
        ]
        words = dict(zip((self.findings, self.audit, self.claims), _words(), strict=True))
        yield words | {self.headline: results.headline(stored)} | dict(zip(self.plots, figures, strict=True))
