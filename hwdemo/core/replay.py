"""A finished record as it stood at an earlier query."""

from dataclasses import replace

from hwdemo.core.record import Comparison, Edit, Run, apply_edits, standing_edits


def edits_before(run: Run, query: int) -> tuple[Edit, ...]:
    return standing_edits(edit for edit in run.history or run.edits if edit.query < query)


def run_at(text: str, run: Run, query: int) -> Run:
    """Past its last query, a run is finished."""
    if query > run.queries:
        return run
    ranked = run.ranking_queries is not None and query > run.ranking_queries
    edits = edits_before(run, query)
    start = Run(run.model, apply_edits(text, edits), "ranking", run.label, run.answer, run.probabilities, edits=edits)
    if ranked:
        start = replace(start, stage="editing", ranking=run.ranking, ranking_queries=run.ranking_queries)
    return replace(start, steps=run.steps[:query], queries=query, source_queries=run.source_queries if query else 0)


def comparison_at(comparison: Comparison, query: int) -> Comparison:
    return replace(comparison, runs=tuple(run_at(comparison.text, run, query) for run in comparison.runs))


def last_frame(comparison: Comparison) -> int:
    return max(run.queries for run in comparison.runs) + 1
