"""Records and results, printed. Users' text goes through `Text`, so it is never read as markup."""

from collections.abc import Sequence

import regex
from rich.console import Console
from rich.table import Table
from rich.text import Text

from hwdemo.attacks import ATTACKERS, ATTACKS, EDIT_RULES
from hwdemo.comparison import changed_note
from hwdemo.comparison.notes import FLAT
from hwdemo.core import Record, Run
from hwdemo.evaluation.results import CLEAN
from hwdemo.evaluation.summary import RULES, Result
from hwdemo.models import model_spec
from hwdemo.views import wording
from hwdemo.views.conclusion import conclusion

TARGETS_SHOWN = 5
ACCURACIES = ("accuracy, %", "if a flip must repeat", "if any flip counts")  # in the order of RULES


def print_comparison(record: Record) -> None:
    console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
    attack, rules = ATTACKS[record.attack].title, f"edits: {record.edits}"
    console.print(f"{attack}, {record.attacker} attacker, {rules}, seed {record.seed}", style="dim")
    if record.premise:
        console.print(f"Premise: {_printable(record.premise)}")
    for run in record.runs:
        console.print(f"\n{model_spec(run.model).title}: {wording.headline(record, run)}", style="bold")
        console.print(Text("  ") + _diff(record.text, run))
        if restored := wording.restored(run):
            console.print(f"  {_printable(restored)}")
        assert run.answer and run.probabilities and run.final_answer and run.final_probabilities
        console.print(
            f"  {run.answer} {wording.confidence(run.answer, run.probabilities)} → "
            f"{run.final_answer} {wording.confidence(run.final_answer, run.final_probabilities)}. "
            + wording.explanation(record, run)
        )
        if run.ranking:
            console.print(f"  First targets: {', '.join(t.word for t in run.ranking[:TARGETS_SHOWN])}", style="dim")
    if len(record.runs) > 1:
        console.print(f"\n{conclusion(record)}", style="bold")
    for note in record.notes:
        console.print(f"\n{note}", style="yellow")


def _diff(text: str, run: Run) -> Text:
    """The edits in Git's word-diff format, whose brackets also work without colour."""
    diff, done = Text(), 0
    for edit in run.edits:
        diff.append(_printable(text[done : edit.start]))
        diff.append(f"[-{edit.before}-]", "red").append(f"{{+{edit.after}+}}", "green")
        done = edit.end
    return diff.append(_printable(text[done:]))


def _printable(text: str) -> str:
    return regex.sub(r"[^\P{Cc}\n\t]", lambda match: repr(match[0])[1:-1], text)


def print_results(results: Sequence[Result]) -> None:
    console = Console(highlight=False, width=160)
    table = Table("model", "attack", "attacker", "rows", *ACCURACIES, "queries", box=None)
    costs = Table(
        "model",
        "attack",
        "attacker",
        "successes",
        "words changed, %",
        "edit distance in words",
        "queries",
        "meaning changed, %",
        box=None,
    )
    for result in results:
        names = (result.model, result.attack, "" if result.attack == CLEAN else result.attacker)
        queries = result.queries.format() if result.queries else ""
        if result.source_queries:
            queries += f", and {result.source_queries.mean:.1f} to {ATTACKERS[result.attacker].source}"
        accuracies = (result.accuracy(rule).format() if result.tested else "not tested" for rule in RULES)
        undecided = sum(result.rows_undecided.values())
        table.add_row(
            *names, f"{result.n}, {undecided} undecided" if undecided else str(result.n), *accuracies, queries
        )
        if won := result.successes:
            changed = result.meaning_changed.format() if result.meaning_changed else "not checked"
            costs.add_row(*names, str(won["queries"].n), *(estimate.format() for estimate in won.values()), changed)
    console.print(table)
    console.print(
        "Accuracy is how often the attacker’s final text gets the right answer. The next two columns score a random "
        "model’s lucky flips as other tools do. In brackets: 95% intervals."
    )
    if rules := next((EDIT_RULES[result.edits] for result in results if result.attack != CLEAN), None):
        console.print(f"Edits: {rules.name}. {rules.description}")
    if costs.rows:
        console.print("", costs, "Means over the attacks whose flip repeated.", sep="\n")
    for model, settings in {result.model: result.changed_settings for result in results}.items():
        if settings:
            console.print(changed_note(model, settings))
    for result in results:
        title = ", ".join(
            [result.model, *(["no attack"] if result.attack == CLEAN else [result.attack, result.attacker])]
        )
        for line in wording.undecided_rows(title, result.rows_undecided, result.tested):
            console.print(line)
        if flat := result.rows_with_flat_scores:
            console.print(f"{title}: the scores are flat in {wording.count(flat, 'row')}. {FLAT}")
    if cut := max(result.rows_cut for result in results):
        console.print(f"{wording.count(cut, 'row')} had to be cut to fit the models, which all read the same text.")
    for model, result in {result.model: result for result in results if result.rows_trained_on}.items():
        console.print(
            f"{model_spec(model).title} was trained on {result.rows_trained_on:,} of these {result.n:,} rows, "
            "which flatters it. --unseen leaves them out."
        )
