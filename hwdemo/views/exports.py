"""A record as files to download. A visitor's text is escaped in each, so that it never runs as code."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain

from hwdemo.attacks import ATTACKS
from hwdemo.core import Edit, Record, Run, apply_edits
from hwdemo.core.record import edits_before
from hwdemo.views import charts, markup, panels

FORMULA_SIGNS = ("=", "+", "-", "@")


def to_json(*records: Record) -> str:
    """One record, or a list of several."""
    dicts = [record.to_dict() for record in records]
    return json.dumps(dicts if len(dicts) > 1 else dicts[0], indent=1) + "\n"


def to_csv(*records: Record, limited: bool = False) -> str:
    """CSV with a row for each query. With `limited`, as on a server, an oversized export is refused."""
    labels = list(records[0].runs[0].probabilities or ())
    head = ["model", "query", "kind", "word", "replacement", "text", "answer", *(f"p({x})" for x in labels), "attack"]

    def rows() -> Iterator[list[object]]:
        for record in records:
            for run in record.runs:
                for number, step in enumerate(run.steps, 1):
                    word = "" if step.start is None else record.text[step.start : step.end]
                    texts = (step.kind, word, step.after or "", _asked(record, run, number), step.answer)
                    yield [run.model, number, *texts, *map(step.probabilities.get, labels), record.attack]

    return spreadsheet(head, rows(), limited)


def spreadsheet(head: Sequence[str], rows: Iterable[Sequence[object]], limited: bool = False) -> str:
    """CSV. The byte-order mark tells Excel that it is UTF-8."""
    writer = csv.writer(file := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC)
    for row in chain([head], rows):
        writer.writerow([_inert(cell) if isinstance(cell, str) else cell for cell in row])
        if limited:
            panels.check_size(file.tell())
    return "\ufeff" + file.getvalue()


def _asked(record: Record, run: Run, number: int) -> str:
    edits = {edit.start: edit for edit in edits_before(run, number)}
    probe = "" if ATTACKS[record.attack].probes_by_deleting else f"[{record.probe.upper()}]"
    edits |= {c.start: Edit(c.start, c.end, "", c.after or probe) for c in run.steps[number - 1].changes}
    return apply_edits(record.text, edits.values())


def _inert(cell: str) -> str:
    """Escape a cell that begins like a formula, which a spreadsheet would otherwise run."""
    return f"'{cell}" if cell.lstrip().startswith(FORMULA_SIGNS) else cell


def to_html(*records: Record) -> str:
    """Each race and its charts in one file, with Plotly's script inside."""
    parts = []
    for record in records:
        drawn = (
            f"<div><h2>{markup.CHART_TITLES[draw.__name__]}</h2>"
            f"{draw(record).to_html(full_html=False, include_plotlyjs=False)}</div>"
            for draw in charts.VIEWS
        )
        parts += [panels.race(record, "Recorded run"), markup.columns(drawn)]
    return document(markup.TITLE, f"{''.join(parts)}<p class='hw-faint'>{markup.FOOTER}</p>")


def document(title: str, body: str) -> str:
    """A page that needs no other file."""
    from plotly.offline import get_plotlyjs  # slow to import

    style = (markup.ASSETS / "export.css").read_text("utf-8") + markup.stylesheet()
    return (
        "<!doctype html><html lang='en'><meta charset='utf-8'><meta name='viewport' content='width=device-width'>"
        f"<title>{title}</title><style>{style}</style><script>{get_plotlyjs()}</script>"
        f"<main><h1>{title}</h1>{body}</main></html>"
    )


FORMATS: dict[str, Callable[..., str]] = {"json": to_json, "csv": to_csv, "html": to_html}
SERVED_FORMATS = FORMATS | {"csv": partial(to_csv, limited=True)}
ENDINGS = [f".{kind}" for kind in FORMATS]
