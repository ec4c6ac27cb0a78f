"""Records and results, printed. Users' text goes through `Text`, so it is never read as markup."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import regex
from rich.console import Console
from rich.table import Table
from rich.text import Text

from hwdemo import wording
from hwdemo.record import Comparison, Run
from hwdemo.tasks import ATTACKS, MODELS

if TYPE_CHECKING:
    from hwdemo.experiments.evaluation import Result

TARGETS_SHOWN = 5


def print_comparison(comparison: Comparison) -> None:
    console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
    console.print(f"{ATTACKS[comparison.attack]}, seed {comparison.seed}", style="dim")
    for run in comparison.runs:
        console.print(f"\n{MODELS[run.model]}: {wording.headline(comparison, run)}", style="bold")
        console.print(Text("  ") + _diff(comparison.text, run))
        assert run.answer and run.probabilities and run.final_answer and run.final_probabilities
        console.print(
            f"  {run.answer} {wording.percent(run.probabilities[run.answer])} → "
            f"{run.final_answer} {wording.percent(run.final_probabilities[run.final_answer])}. "
            + wording.explanation(comparison, run)
        )
        if run.ranking:
            console.print(f"  First targets: {', '.join(t.word for t in run.ranking[:TARGETS_SHOWN])}", style="dim")
    for note in comparison.notes:
        console.print(f"\n{note}", style="yellow")


def _diff(text: str, run: Run) -> Text:
    """Git's word diff: the brackets carry it where there is no colour."""
    diff, done = Text(), 0
    for edit in run.edits:
        diff.append(_printable(text[done : edit.start]))
        diff.append(f"[-{edit.before}-]", "red").append(f"{{+{edit.after}+}}", "green")
        done = edit.end
    return diff.append(_printable(text[done:]))


def _printable(text: str) -> str:
    return regex.sub(r"[^\P{Cc}\n\t]", lambda match: repr(match[0])[1:-1], text)


def print_results(results: Sequence["Result"]) -> None:
    table = Table("model", "attack", "n", *results[0].intervals, "queries", box=None)
    for result in results:
        cells = [
            f"{getattr(result, rule):.1f} ({low:.1f}–{high:.1f})" for rule, (low, high) in result.intervals.items()
        ]
        table.add_row(result.model, result.attack, str(result.n), *cells, str(result.mean_queries or ""))
    console = Console(highlight=False, width=120)
    console.print(table)
    console.print("Accuracy in percent, with its 95% interval; queries are the mean for an attacked row.")
    if cut := max(result.rows_cut for result in results):
        console.print(f"{wording.count(cut, 'row')} had to be cut to the model’s length.")
