"""An audit as a report that can be read alone, in HTML or Markdown. Users' text is escaped in both."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from hwdemo.core import Edit, Input
from hwdemo.models import model_spec
from hwdemo.views import exports, markup
from hwdemo.views.charts.audit import robustness

if TYPE_CHECKING:
    from pandas import DataFrame

TITLE = "Robustness audit"
LEAD = (
    "How often does each model still give the right answer after an attacker has made small edits that keep a text’s "
    "meaning? Clean is its accuracy with no attack. Robust is its accuracy on each row’s most harmful text."
)
ATTACKS = (
    "Each attack met the rows that the ones before it had left, so its figure includes theirs. Deep tries synonyms "
    "and typos, guided by the model’s scores. Informed also knows how the model corrects its input. Transfer tries "
    "texts that were made for another model. Decisions reads only the model’s answers."
)
ABOUT = {
    "data": "Data",
    "task": "Task",
    "rows": "Rows, a seeded sample",
    "unseen": "Without rows that were used in training",
    "only": "Only the class",
    "models": "Models",
    "own_models": "Where they come from",
    "sources": "Further models to transfer from",
    "settings": "Changed settings",
    "rules": "Edit rules",
    "synonyms": "Own synonyms",
    "protect": "Protected words",
    "budget": "Queries for each attack on each row",
    "seed": "Seed",
    "version": "hwdemo’s version",
}

Escape = Callable[[str], str]
Table = tuple[Sequence[str], list[list[str]]]  # its head and its rows


class Failure(NamedTuple):
    model: str
    label: str
    text: Input
    edits: list[Edit]
    attack: str


class Contents(NamedTuple):
    about: dict[str, Any]
    summary: "DataFrame"
    by_class: "DataFrame"
    by_attack: "DataFrame"
    findings: list[str]
    failures: list[Failure]


def to_html(contents: Contents) -> str:
    escape = markup.escape
    chart = robustness(contents.summary).to_html(full_html=False, include_plotlyjs=False)
    parts = [f"<p>{LEAD}</p>", markup.table(*_figures(contents.summary, escape)), chart, "<h2>Findings</h2><ul>"]
    parts += [*(f"<li>{escape(finding)}</li>" for finding in contents.findings), "</ul>"]
    for heading, words, table in _sections(contents, escape):
        parts += [f"<h2>{heading}</h2>", f"<p>{words}</p>" * bool(words), markup.table(*table) if table[1] else ""]
    return exports.document(TITLE, f"<div class='hw-audit'>{''.join(parts)}</div>")


def to_markdown(contents: Contents) -> str:
    def escape(text: str) -> str:
        """Entities are plain text wherever Markdown is shown."""
        return re.sub(r"[\\`*_\[\]<>&|~!$\r\n]", lambda match: f"&#{ord(match[0])};", text)

    def table(head: Sequence[str], rows: list[list[str]]) -> str:
        return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows)) if rows else ""

    parts = [f"# {TITLE}", LEAD, table(*_figures(contents.summary, escape)), "## Findings"]
    parts.append("\n".join(f"- {escape(finding)}" for finding in contents.findings))
    for heading, words, found in _sections(contents, escape):
        parts += [f"## {heading}", words, table(*found)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _sections(contents: Contents, escape: Escape) -> Iterator[tuple[str, str, Table]]:
    yield "By class", "", _figures(contents.by_class, escape, "class")
    yield "By attack", ATTACKS, _figures(contents.by_attack, escape, "attack")
    failures = [
        [escape(model_spec(one.model).title), escape(one.label), _marked(one, escape), escape(one.attack)]
        for one in contents.failures
    ]
    words = "The model was right on each of these texts, and is wrong after the marked edits."
    yield "Failures", words if failures else "None was found.", (["Model", "True class", "Text", "Attack"], failures)
    shown = {name: value for name, value in contents.about.items() if value or name == "seed"}
    about = [[ABOUT[name], escape("; ".join(v) if isinstance(v, list) else str(v))] for name, v in shown.items()]
    yield "What was audited", "", (["What", "Value"], about)


def _figures(frame: "DataFrame", escape: Escape, *by: str) -> Table:
    def row(line: dict[Any, Any]) -> list[str]:
        tested = line["robust"] == line["robust"]  # not NaN
        robust = "{robust:.1f} ({low:.1f} to {high:.1f})".format(**line) if tested else "not tested"
        names = model_spec(line["model"]).title, *(line[name] for name in by)
        return [*map(escape, names), f"{line['n']:,}", f"{line['clean']:.1f}", robust, f"{line['untested']:,}"]

    head = ["Model", *map(str.title, by), "Rows", "Clean, %", "Robust, % (95% interval)", "Untested rows"]
    return head, list(map(row, frame.to_dict("records")))


def _marked(failure: Failure, escape: Escape) -> str:
    text, premise, _ = failure.text
    parts, done = [f"Premise: {escape(premise)} Hypothesis: " if premise else ""], 0
    for edit in failure.edits:
        parts += [escape(text[done : edit.start]), f"<del>{escape(edit.before)}</del> <ins>{escape(edit.after)}</ins>"]
        done = edit.end
    return "".join([*parts, escape(text[done:])])
