"""The race's two columns, its notes and the summary table, as HTML."""

import html
from collections.abc import Iterable, Sequence
from typing import Any

from hwdemo.attacks import ATTACKERS, ATTACKS, EDIT_RULES
from hwdemo.core import Comparison, InputError, Run, replay
from hwdemo.models import MODELS
from hwdemo.views import wording

MOST_CHARACTERS = 25_000_000  # of a replay or an export
STAGES = {"ranking": "Find weak words", "editing": "Change them", "judging": "Verdict"}
SIGNS = {"fooled": "✗", "meaning_changed": "≠", "held": "✓", "unstable": "≈", "undecided": "–", "already_wrong": "–"}
TARGETS_SHOWN = 3
_TEMPLATE_SIGNS = str.maketrans({"{": "&#123;", "}": "&#125;", "$": "&#36;"})


def escape(text: str) -> str:
    """Gradio passes HTML through a template engine, so its signs are escaped too."""
    return html.escape(text).translate(_TEMPLATE_SIGNS)


def notices(messages: Iterable[str], role: str = "note") -> str:
    return "".join(f"<p class='hw-note' role='{role}'>{escape(message)}</p>" for message in messages)


def alert(message: str) -> str:
    return notices([message], "alert")


def chart_title(chart: str, title: str, question: str) -> str:
    save = f"<button class='hw-button' data-svg='{chart}' aria-label='Save {title} as SVG'>SVG</button>"
    return f"<div class='hw-title'><h2>{title} <small>{question}</small></h2>{save}</div>"


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Cells are HTML."""
    heads = "".join(f"<th scope='col'>{cell}</th>" for cell in head)
    body = "".join(
        f"<tr><th scope='row'>{first}</th>{''.join(f'<td>{c}</td>' for c in rest)}</tr>" for first, *rest in rows
    )
    return f"<table class='hw-table'><thead><tr>{heads}</tr></thead><tbody>{body}</tbody></table>"


def column(model: str, corner: str, body: str) -> str:
    return (
        f"<section class='hw-column hw-{model}' data-model='{model}'><header><h2 class='hw-name'>{MODELS[model].title} "
        f"<small>{MODELS[model].description}</small></h2><p>{corner}</p></header>{body}</section>"
    )


def empty_race(models: Iterable[str]) -> str:
    waiting = _stages(None) + "<p class='hw-sentence hw-faint'>Press Attack to start.</p>"
    return f"<div class='hw-race'>{''.join(column(model, _counter(0), waiting) for model in models)}</div>"


def race(comparison: Comparison, label: str = "") -> str:
    """`label` says that this is no live run."""
    before, after = _surroundings(comparison, label)
    return before + "".join(_lane(comparison, run) for run in comparison.runs) + after


def frames(comparison: Comparison, label: str) -> dict[str, Any]:
    """For player.js: each column at each of its queries and at its verdict, and what stands around the columns."""
    before, after = _surroundings(comparison, label or "Replay of the last run.")
    columns, size = [], 0
    for run in comparison.runs:
        lane = []
        for query in range(run.queries + 2):
            lane.append(_lane(comparison, replay.run_at(comparison.text, run, query)))
            check_size(size := size + len(lane[-1]))
        columns.append(lane)
    return {"before": before, "columns": columns, "after": after}


def check_size(characters: int) -> None:
    if characters > MOST_CHARACTERS:
        raise InputError(f"This run is too long for that: it would take more than {MOST_CHARACTERS:,} characters.")


def summary(comparisons: Sequence[Comparison]) -> str:
    rows = [[ATTACKS[c.attack].title, *(headline(c, run) for run in c.runs)] for c in comparisons]
    head = ["Attack", *(MODELS[run.model].title for run in comparisons[0].runs)]
    return f"<div class='hw-summary'>{table(head, rows)}</div>"


def _surroundings(comparison: Comparison, label: str) -> tuple[str, str]:
    lines = [f"<b class='hw-replay'>{escape(label)}</b>"] if label else []
    if (attacker := ATTACKERS[comparison.attacker]).knows:
        lines.append(attacker.description)
    if not (rules := EDIT_RULES[comparison.edits]).constraints:
        lines.append(f"{rules.title}: {rules.description[0].lower()}{rules.description[1:]}")
    if comparison.probe == "mask":
        lines.append("It probes with [MASK].")
    if comparison.premise:
        lines.append(f"<span class='hw-faint'>Premise:</span> {escape(comparison.premise)}")
    caption = f"<p class='hw-caption'>{' '.join(lines)}</p>" if lines else ""
    return f"{caption}<div class='hw-race' data-attack='{comparison.attack}'>", f"</div>{notices(comparison.notes)}"


def _lane(comparison: Comparison, run: Run) -> str:
    source = f"{run.source_queries} to {title}, then " if (title := wording.source_title(comparison)) else ""
    body = _stages(run) + sentence(comparison.text, run) + _answer(run) + _footer(comparison, run)
    return column(run.model, source + _counter(run.queries), body)


def _counter(queries: int) -> str:
    return f"<b class='hw-queries'>{queries}</b> {'query' if queries == 1 else 'queries'}"


def _stages(run: Run | None) -> str:
    stage = run and {"reading": "ranking", "done": "judging"}.get(run.stage, run.stage)
    items = (f"<li{' aria-current=step' if name == stage else ''}>{label}</li>" for name, label in STAGES.items())
    return f"<ol class='hw-stages'>{''.join(items)}</ol>"


def sentence(text: str, run: Run) -> str:
    marks = {(e.start, e.end): f"<del>{escape(e.before)}</del> <ins>{escape(e.after)}</ins>" for e in run.edits}
    for step in run.steps[-1:] if run.stage in ("ranking", "editing") else ():
        for change in step.changes:
            word = escape(change.after or text[change.start : change.end])
            marks.setdefault((change.start, change.end), f"<mark class='hw-{step.kind}'>{word}</mark>")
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
        f"<div class='hw-answer'>{meter('Before', run.answer, run.probabilities[run.answer])}"
        f"{meter(when, answer, probabilities[answer])}</div>"
    )


def meter(when: str, answer: str, confidence: float) -> str:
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
        f"<strong>{headline(comparison, run)}</strong><p>{escape(wording.explanation(comparison, run))}</p></div>"
    )


def headline(comparison: Comparison, run: Run) -> str:
    sign = SIGNS[wording.outcome(comparison, run)]
    return f"<span aria-hidden='true'>{sign}</span> {wording.headline(comparison, run)}"
