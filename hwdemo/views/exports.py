"""A record as files to download. A visitor's text stays text in each."""

import csv
import io
import json
from collections.abc import Callable

from hwdemo.attacks import ATTACKS
from hwdemo.core import Comparison, Edit, Run, apply_edits
from hwdemo.core.replay import edits_before
from hwdemo.views import charts, panels, theme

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
    edits = {edit.start: edit for edit in edits_before(run, number)}
    probe = "" if ATTACKS[comparison.attack].probes_by_deleting else f"[{comparison.probe.upper()}]"
    edits |= {c.start: Edit(c.start, c.end, "", c.after or probe) for c in run.steps[number - 1].changes}
    return apply_edits(comparison.text, edits.values())


def _inert(cell: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(FORMULA_SIGNS) else cell


def to_html(comparison: Comparison) -> str:
    """The race and its charts in one file, with Plotly's script inside."""
    parts, style = [], (theme.ASSETS / "export.css").read_text("utf-8") + theme.stylesheet()
    for number, draw in enumerate(charts.VIEWS):
        title, question = theme.CHART_TITLES[draw.__name__]
        parts.append(f"<h2>{title} <small class='hw-faint'>{question}</small></h2>")
        parts.append(draw(comparison).to_html(full_html=False, include_plotlyjs=number == 0, div_id=draw.__name__))
    return (
        "<!doctype html><html lang='en'><meta charset='utf-8'><meta name='viewport' content='width=device-width'>"
        f"<title>{theme.TITLE}</title><style>{style}</style>"
        f"<main><h1>{theme.TITLE}</h1><p>A recorded run of {ATTACKS[comparison.attack].title} on "
        f"{panels.escape(comparison.task)}, seed {comparison.seed}.</p>{panels.race(comparison)}{''.join(parts)}"
        f"<p class='hw-faint'>{theme.FOOTER}</p></main></html>"
    )


FORMATS: dict[str, Callable[[Comparison], str]] = {"json": to_json, "csv": to_csv, "html": to_html}
