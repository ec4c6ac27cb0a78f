"""A finished record as it stood at an earlier query."""

from dataclasses import replace

from hwdemo.language.words import apply_edits
from hwdemo.record import Comparison, Run


def run_at(text: str, run: Run, query: int) -> Run:
    """Past its last query, a run is finished."""
    if query > run.queries:
        return run
    ranked = run.ranking_queries is not None and query > run.ranking_queries
    edits = tuple(edit for edit in run.edits if edit.query < query)
    return Run(
        run.model,
        apply_edits(text, edits),
        "editing" if ranked else "ranking",
        run.label,
        run.answer,
        run.probabilities,
        ranking=run.ranking if ranked else (),
        ranking_queries=run.ranking_queries if ranked else None,
        edits=edits,
        steps=run.steps[:query],
        queries=query,
        source_queries=run.source_queries if query else 0,
    )


def comparison_at(comparison: Comparison, query: int) -> Comparison:
    return replace(comparison, runs=tuple(run_at(comparison.text, run, query) for run in comparison.runs))


def last_frame(comparison: Comparison) -> int:
    return max(run.queries for run in comparison.runs) + 1
