"""An evaluation's results as pandas tables, and as files."""

import math
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from hwdemo.comparison import open_record
from hwdemo.core import InputError
from hwdemo.core.files import check_target, write_whole
from hwdemo.evaluation.request import EvaluationRequest
from hwdemo.evaluation.results import CLEAN, RowResult
from hwdemo.evaluation.summary import Result
from hwdemo.views import exports, wording
from hwdemo.views.comparison import Comparison

if TYPE_CHECKING:
    from pandas import DataFrame

SUMMARY_FORMATS: dict[str, Callable[["DataFrame"], str | bytes]] = {
    ".csv": lambda table: _to_csv(table),
    ".md": lambda table: _readable(table).to_markdown(index=False) + "\n",
    ".tex": lambda table: _readable(table).to_latex(index=False, escape=True),
}
TEXT_FORMATS: dict[str, Callable[["DataFrame"], str | bytes]] = {
    ".csv": lambda table: _to_csv(table),
    ".jsonl": lambda table: table.to_json(orient="records", lines=True, force_ascii=False),
    ".parquet": lambda table: table.to_parquet(),
}


class Report:
    """`summary` has a line for each model and attack, and `rows` one for each row under each of those."""

    def __init__(self, request: EvaluationRequest, measured: Sequence[tuple[Result, Sequence[RowResult]]]) -> None:
        self.results, self._request = [result for result, _ in measured], request
        lines = [(result, row_result) for result, row_results in measured for row_result in row_results]
        self._lines = sorted(lines, key=lambda line: line[0].attack == CLEAN)

    def __repr__(self) -> str:
        return _readable(self.summary).to_string(index=False)

    def _repr_html_(self) -> str:
        return _readable(self.summary).to_html(index=False)

    @cached_property
    def summary(self) -> "DataFrame":
        """Accuracies are percentages. `accuracy` is the `fresh_draws` rule, with its 95% interval beside it."""
        return _frame(map(_summary_line, self.results), whole=("rows", "rows_cut", "rows_undecided", "rows_trained_on"))

    @cached_property
    def rows(self) -> "DataFrame":
        """Attacked rows first. `correct` is the share of the model's answers to `final_text` that give `label`."""
        return _frame((self._row(*line) for line in self._lines), whole=("row", "queries", "changed_words"))

    def comparison(self, line: int) -> Comparison:
        """The record that was scored for that line of `rows`."""
        if not -len(self._lines) <= line < len(self._lines):
            raise InputError(f"There is no line {line}: `rows` has {len(self._lines):,}.")
        if not (record := self._lines[line][1].record):
            raise InputError(f"Line {line} of `rows` was not attacked, so it has no comparison.")
        return Comparison.of(open_record(record))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Save the summary as .csv, .md or .tex."""
        file = check_target(path, SUMMARY_FORMATS)
        write_whole(file, SUMMARY_FORMATS[file.suffix.lower()](self.summary))

    def save_texts(self, path: str | os.PathLike[str]) -> None:
        """Save the rows as .csv, .jsonl or .parquet."""
        file = check_target(path, TEXT_FORMATS)
        write_whole(file, TEXT_FORMATS[file.suffix.lower()](self.rows))

    def _row(self, result: Result, row_result: RowResult) -> dict[str, Any]:
        task, table = self._request.task, self._request.table
        text, record = table.texts[row_result.row], open_record(row_result.record) if row_result.record else None
        run = record.runs[0] if record else None
        return {
            **_names(result),
            "row": table.numbers[row_result.row],
            **({"premise": text.premise} if task.pair else {}),
            "text": text.text,
            "label": task.labels[table.labels[row_result.row]],
            "final_text": run.final_text if run else text.text,
            "final_answer": run.final_answer if run else None,
            "verdict": run.outcome if run else None,
            "correct": float(row_result.fresh_draws),
            "queries": row_result.queries,
            "changed_words": wording.changed_words(run) if run else 0,
            "meaning_kept": row_result.meaning_kept,
            "cut": row_result.cut,
            "undecided": row_result.undecided,
        }


def _names(result: Result) -> dict[str, Any]:
    attacked = result.attack != CLEAN
    return {"model": result.model, "attack": result.attack} | {
        name: getattr(result, name) if attacked else None for name in ("attacker", "edits")
    }


def _summary_line(result: Result) -> dict[str, Any]:
    (low, high), changed = result.intervals["fresh_draws"], result.successes.get("modification_rate")
    accuracies = {
        "accuracy": result.fresh_draws,
        "accuracy_low": low,
        "accuracy_high": high,
        "accuracy_if_a_flip_must_repeat": result.openattack,
        "accuracy_if_any_flip_counts": result.first_flip,
    }
    return {
        **_names(result),
        "rows": result.n,
        **(accuracies if result.tested else dict.fromkeys(accuracies, math.nan)),
        "queries": result.queries.mean if result.queries else None,
        "percent_of_words_changed": changed.mean if changed else None,
        "rows_cut": result.rows_cut,
        "rows_undecided": sum(result.rows_undecided.values()),
        "rows_trained_on": result.rows_trained_on,
        "rows_with_flat_scores": result.rows_with_flat_scores,
        "why_undecided": wording.undecided_causes(result.rows_undecided),
    }


def _frame(lines: Iterator[dict[str, Any]], whole: Collection[str]) -> "DataFrame":
    import pandas  # slow to import

    return pandas.DataFrame(lines).astype(dict.fromkeys(whole, int))


def _readable(summary: "DataFrame") -> "DataFrame":
    """The summary, formatted for print. Counts of rows that may flatter a model appear only if not all zero."""
    table = summary[["model", "attack", "attacker", "edits", "rows"]].fillna("")
    spans = zip(summary["accuracy"], summary["accuracy_low"], summary["accuracy_high"], strict=True)
    table["accuracy, % (95% interval)"] = [
        "not tested" if math.isnan(mean) else f"{mean:.1f} ({low:.1f} to {high:.1f})" for mean, low, high in spans
    ]
    for name, title in (("queries", "queries"), ("percent_of_words_changed", "words changed, %")):
        table[title] = [f"{value:.1f}" if value is not None and value == value else "" for value in summary[name]]
    for name in ("rows_cut", "rows_undecided", "why_undecided", "rows_trained_on", "rows_with_flat_scores"):
        if any(summary[name]):
            table[name.replace("_", " ")] = summary[name]
    return table


def _to_csv(table: "DataFrame") -> str:
    return exports.spreadsheet(list(table.columns), table.astype(object).where(table.notna(), "").to_numpy().tolist())
