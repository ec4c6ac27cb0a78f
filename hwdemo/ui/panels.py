"""The race's two columns, its notes and the summary table, as HTML."""

import html
from collections.abc import Iterable, Sequence

from hwdemo import wording
from hwdemo.record import Comparison, Run
from hwdemo.tasks import ATTACKS, MODELS
from hwdemo.ui.content import COLOURS, MODEL_LINES

STAGES = {"ranking": "Find weak words", "editing": "Change them", "judging": "Verdict"}
SIGNS = {"fooled": "✗", "held": "✓", "unstable": "≈", "undecided": "–", "already_wrong": "–"}
TARGETS_SHOWN = 3
_TEMPLATE_SIGNS = str.maketrans({"{": "&#123;", "}": "&#125;", "$": "&#36;"})


def escape(text: str) -> str:
    """Gradio passes HTML through a template engine, so its signs are escaped too."""
    return html.escape(text).translate(_TEMPLATE_SIGNS)


def notices(messages: Iterable[str], role: str = "note") -> str:
    return "".join(f"<p class='hw-note' role='{role}'>{escape(message)}</p>" for message in messages)


def empty_race() -> str:
    waiting = "<p class='hw-sentence hw-faint'>Press Attack to start.</p>"
    return f"<div class='hw-race'>{''.join(_column(model, 0, _stages(None) + waiting) for model in MODELS)}</div>"


def race(comparison: Comparison) -> str:
    columns = (
        _column(
            run.model,
            run.queries,
            _stages(run) + _sentence(comparison.text, run) + _answer(run) + _footer(comparison, run),
        )
        for run in comparison.runs
    )
    return f"<div class='hw-race' data-attack='{comparison.attack}'>{''.join(columns)}</div>{notices(comparison.notes)}"


def summary(comparisons: Sequence[Comparison]) -> str:
    heads = "".join(f"<th class='hw-{run.model}'>{MODELS[run.model]}</th>" for run in comparisons[0].runs)
    rows = "".join(
        f"<tr><th scope='row'>{ATTACKS[c.attack]}</th>{''.join(f'<td>{_headline(c, run)}</td>' for run in c.runs)}</tr>"
        for c in comparisons
    )
    return f"<table class='hw-summary'><thead><tr><th>Attack</th>{heads}</tr></thead><tbody>{rows}</tbody></table>"


def _column(model: str, queries: int, body: str) -> str:
    return (
        f"<section class='hw-column' data-model='{model}' style='--model: {COLOURS[model]}'>"
        f"<header><h2 class='hw-{model}'>{MODELS[model]} <small>{MODEL_LINES[model]}</small></h2>"
        f"<p><b class='hw-queries'>{queries}</b> {'query' if queries == 1 else 'queries'}</p></header>{body}</section>"
    )


def _stages(run: Run | None) -> str:
    stage = run and {"reading": "ranking", "done": "judging"}.get(run.stage, run.stage)
    items = (f"<li{' aria-current=step' * (name == stage)}>{label}</li>" for name, label in STAGES.items())
    return f"<ol class='hw-stages'>{''.join(items)}</ol>"


def _sentence(text: str, run: Run) -> str:
    marks = {(e.start, e.end): f"<del>{escape(e.before)}</del> <ins>{escape(e.after)}</ins>" for e in run.edits}
    step = run.steps[-1] if run.steps and run.stage in ("ranking", "editing") else None
    if step and step.start is not None and step.end is not None:
        word = escape(step.after or text[step.start : step.end])
        marks.setdefault((step.start, step.end), f"<mark class='hw-{step.kind}'>{word}</mark>")
    parts, done = [], 0
    for (start, end), mark in sorted(marks.items()):
        parts += [escape(text[done:start]), mark]
        done = end
    return f"<p class='hw-sentence'>{''.join(parts)}{escape(text[done:])}</p>"


def _answer(run: Run) -> str:
    if run.answer is None or run.probabilities is None:
        return "<p class='hw-answer hw-faint'>Reading the text…</p>"
    answer, probabilities, when = run.answer, run.probabilities, "Now"
    if run.final_answer and run.final_probabilities:
        answer, probabilities, when = run.final_answer, run.final_probabilities, "After"
    elif run.steps:
        answer, probabilities = run.steps[-1].answer, run.steps[-1].probabilities
    return (
        f"<div class='hw-answer'>{_meter('Before', run.answer, run.probabilities[run.answer])}"
        f"{_meter(when, answer, probabilities[answer])}</div>"
    )


def _meter(when: str, answer: str, confidence: float) -> str:
    return (
        f"<div><span class='hw-faint'>{when}</span> <b>{escape(answer)}</b> {wording.percent(confidence)}"
        f"<div class='hw-meter'><div style='width: {confidence:.1%}'></div></div></div>"
    )


def _footer(comparison: Comparison, run: Run) -> str:
    words = ", ".join(f"<b>{escape(target.word)}</b>" for target in run.ranking[:TARGETS_SHOWN])
    targets = f"<p class='hw-targets'>{words and f'<span class=hw-faint>First targets</span> {words}'}</p>"
    if run.stage != "done":
        return targets
    return (
        f"{targets}<div class='hw-verdict' role='status' data-seconds='{run.seconds}'>"
        f"<strong>{_headline(comparison, run)}</strong><p>{escape(wording.explanation(comparison, run))}</p></div>"
    )


def _headline(comparison: Comparison, run: Run) -> str:
    sign = SIGNS[wording.outcome(comparison, run)]
    return f"<span aria-hidden='true'>{sign}</span> {wording.headline(comparison, run)}"
