"""One sentence that says who won a race, and why."""

from collections import Counter
from collections.abc import Sequence

from more_itertools import map_reduce

from hwdemo.attacks import ATTACKERS, ATTACKS
from hwdemo.core import Record, Run
from hwdemo.models import model_spec
from hwdemo.views.wording import OUTCOMES, capitalise, changed_words, count, listed


def progress(record: Record) -> str:
    return f"{_attack(record)} is attacking {listed([model_spec(run.model).in_prose for run in record.runs])}…"


def conclusion(record: Record) -> str:
    runs, attack, (winner, lead) = record.runs, _attack(record), _winner(record)
    groups = map_reduce(sorted(runs, key=lambda run: run is not winner), lambda run: run.outcome)
    first, *others = (_clause(kind, own, len(runs), winner) for kind, own in groups.items())
    story = f"against {attack} {first}{f', while {listed(others)}' if others else ''}."
    return capitalise(f"{lead}: {story}" if len(runs) > 1 else story)


def _attack(record: Record) -> str:
    return ATTACKS[record.attack].title if ATTACKERS[record.attacker].searches else "a nagging attacker"


def _clause(kind: str | None, runs: Sequence[Run], models: int, winner: Run | None) -> str:
    first, *others = runs
    if others:
        everyone = len(runs) == models and ("both" if models == 2 else "all")
        names = ["it" if run is winner else model_spec(run.model).in_prose for run in runs]
        return f"{everyone or listed(names)} {OUTCOMES[kind].plural}"
    cost = f" with {count(changed_words(first), 'word')} in {count(_queries(first), 'query', 'queries')}"
    subject = "it" if first is winner else model_spec(first.model).in_prose
    return f"{subject} {OUTCOMES[kind].singular}{cost if kind == 'fooled' else ''}"


def _queries(run: Run) -> int:
    return run.queries + run.source_queries


def _standing(run: Run) -> tuple[float, ...]:
    """Higher is better. Between two fooled models the cost decides, and between two others the wrong answers."""
    level = OUTCOMES[run.outcome].level or 0
    if run.outcome == "fooled":
        return level, changed_words(run), _queries(run)
    return level, -run.fooled_draws / run.draws


def _winner(record: Record) -> tuple[Run | None, str]:
    judged = [run for run in record.runs if OUTCOMES[run.outcome].level]
    if len(judged) < 2:
        return None, "no winner"
    best, second, *_ = sorted(judged, key=_standing, reverse=True)
    ours, theirs, better = _standing(best), _standing(second), len(record.runs) == 2
    if ours == theirs:
        return None, "neither did better" if better else "no model did best"
    reason = ""
    if ours[0] == theirs[0] and best.outcome != "fooled":
        reason = ", with fewer wrong answers"
    elif ours[0] == theirs[0]:
        place, cost = (1, "words") if ours[1] != theirs[1] else (2, "queries")
        reason = f", by costing more {cost} ({ours[place]:,} to {theirs[place]:,})"
    return best, f"{model_spec(best.model).in_prose} did {'better' if better else 'best'}{reason}"


def over_seeds(records: Sequence[Record]) -> str:
    """For each model, how often each outcome came. Ties follow the seeds' order, whichever finished first."""
    sentences = []
    for runs in zip(*(record.runs for record in sorted(records, key=lambda record: record.seed)), strict=True):
        counts = Counter(run.outcome for run in runs).most_common()
        parts = [f"{OUTCOMES[kind].singular} in {number} of {len(runs)}" for kind, number in counts]
        sentences.append(capitalise(f"{model_spec(runs[0].model).in_prose} {listed(parts)}."))
    return " ".join(sentences)
