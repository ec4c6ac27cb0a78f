"""A record as files to download. A visitor's text stays text in each."""

import csv
import io
import json
from collections.abc import Callable

from hwdemo.language.words import apply_edits
from hwdemo.record import Comparison, Edit, Run
from hwdemo.tasks import ATTACKS
from hwdemo.ui import charts, content, panels
from hwdemo.ui.styles import read_asset, stylesheet

FORMULA_SIGNS = ("=", "+", "-", "@")


def to_json(comparison: Comparison) -> str:
    return json.dumps(comparison.to_dict(), indent=1) + "\n"


def to_csv(comparison: Comparison) -> str:
    """A row for each query. The byte-order mark tells Excel that it is UTF-8."""
    file, labels = io.StringIO(), list(comparison.runs[0].probabilities or ())
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["model", "query", "kind", "word", "replacement", "text", "answer", *(f"p({x})" for x in labels)])
    for run in comparison.runs:
        for number, step in enumerate(run.steps, 1):
            word = "" if step.start is None else comparison.text[step.start : step.end]
            texts = (step.kind, word, step.after or "", _asked(comparison, run, number), step.answer)
            writer.writerow([run.model, number, *map(_inert, texts), *map(step.probabilities.get, labels)])
            panels.check_size(file.tell())
    return "\ufeff" + file.getvalue()


def _asked(comparison: Comparison, run: Run, number: int) -> str:
    step = run.steps[number - 1]
    edits = {edit.start: edit for edit in run.edits if edit.query < number}
    if step.start is not None and step.end is not None:
        probe = "" if comparison.attack == "textbugger" else f"[{comparison.probe.upper()}]"
        edits[step.start] = Edit(step.start, step.end, "", step.after or probe)
    return apply_edits(comparison.text, edits.values())


def _inert(cell: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(FORMULA_SIGNS) else cell


def to_html(comparison: Comparison) -> str:
    """The race and its charts in one file, with Plotly's script inside."""
    parts = []
    for number, draw in enumerate(charts.VIEWS):
        title, question = content.CHART_TITLES[draw.__name__]
        parts.append(f"<h2>{title} <small class='hw-faint'>{question}</small></h2>")
        parts.append(draw(comparison).to_html(full_html=False, include_plotlyjs=number == 0, div_id=draw.__name__))
    return (
        "<!doctype html><html lang='en'><meta charset='utf-8'><meta name='viewport' content='width=device-width'>"
        f"<title>{content.TITLE}</title><style>{read_asset('export.css')}{stylesheet()}</style>"
        f"<main><h1>{content.TITLE}</h1><p>A recorded run of {ATTACKS[comparison.attack]} on "
        f"{panels.escape(comparison.task)}, seed {comparison.seed}.</p>{panels.race(comparison)}{''.join(parts)}"
        f"<p class='hw-faint'>{content.FOOTER}</p></main></html>"
    )


FORMATS: dict[str, Callable[[Comparison], str]] = {"json": to_json, "csv": to_csv, "html": to_html}
