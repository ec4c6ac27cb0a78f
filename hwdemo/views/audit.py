"""The result of `hwdemo.audit`: its tables and findings, and the files that it saves."""

import json
import math
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from more_itertools import interleave_longest, unique_everseen

from hwdemo.attacks.rules import MEANING
from hwdemo.core import VERSION, Edit, Input, apply_edits
from hwdemo.core.files import check_target, write_whole
from hwdemo.evaluation.audited import Audited, is_lost
from hwdemo.evaluation.request import AuditRequest
from hwdemo.evaluation.summary import accuracy
from hwdemo.views import audit_page
from hwdemo.views.audit_findings import findings

if TYPE_CHECKING:
    from pandas import DataFrame

FAILURES = 10  # that a saved report shows
AUDIT_FORMATS: dict[str, Callable[["Audit"], str]] = {
    ".html": lambda audit: audit_page.to_html(audit.contents()),
    ".md": lambda audit: audit_page.to_markdown(audit.contents()),
    ".json": lambda audit: json.dumps(audit.to_dict(), indent=1) + "\n",
}


class Audit:
    """Accuracies are percentages, and `low` and `high` are the 95% interval of `robust`."""

    def __init__(self, request: AuditRequest, texts: Mapping[int, Input], audited: Sequence[Audited]) -> None:
        self._request, self._texts, self._audited = request, texts, audited
        self.findings = findings(audited, request.evaluation.config.budget or 0)

    def __repr__(self) -> str:
        return "\n".join([self.summary.to_string(index=False, na_rep="not tested"), "", *self.findings])

    @cached_property
    def about(self) -> dict[str, Any]:
        """What was audited, and how."""
        asked = self._request.evaluation
        return {
            "data": f"{asked.table.source}, {len(asked.table.texts):,} rows, fingerprint {asked.table.fingerprint}",
            "task": asked.task.name,
            "rows": len(self._texts),
            "unseen": asked.unseen,
            "only": self._request.only,
            "models": list(asked.models),
            "own_models": [f"{name}: {model.description}" for name, model in asked.catalog.outside.items()],
            "sources": list(self._request.sources),
            "settings": asked.settings,
            "rules": f"{MEANING.name}. {MEANING.description}",
            "synonyms": asked.config.synonyms and asked.config.synonyms_name,
            "protect": list(asked.config.protect),
            "budget": asked.config.budget,
            "seed": asked.config.seed,
            "version": VERSION,
        }

    @cached_property
    def summary(self) -> "DataFrame":
        """A line for each model. `untested` counts the rows that stand because the attacks could not work on them."""
        return _frame({"model": one.model} | _figures(one, self._texts) for one in self._audited)

    @cached_property
    def by_attack(self) -> "DataFrame":
        """The figures after each attack and those before it. It was tried on `attacked` rows, and took `taken`."""
        return _frame(
            {"model": one.model, "attack": attack}
            | _figures(one, self._texts, one.after(attack))
            | {"attacked": len(found), "taken": one.taken[attack], "queries": sum(r.queries for r in found.values())}
            for one in self._audited
            for attack, found in one.steps.items()
        )

    @cached_property
    def by_class(self) -> "DataFrame":
        labels = self._request.evaluation.task.labels
        groups = {label: [row for row in self._texts if self._label(row) == label] for label in labels}
        return _frame(
            {"model": one.model, "class": label} | _figures(one, rows)
            for one in self._audited
            for label, rows in groups.items()
            if rows
        )

    @cached_property
    def rows(self) -> "DataFrame":
        """Each row's most harmful text. `clean` and `correct` are the shares of right answers before and after."""
        return _frame(self._row(one, row) for one in self._audited for row in sorted(self._texts))

    def to_dict(self) -> dict[str, Any]:
        tables = {name: getattr(self, name) for name in ("summary", "by_attack", "by_class", "rows")}
        plain = {name: json.loads(table.to_json(orient="records")) for name, table in tables.items()}
        return {"about": self.about, "findings": self.findings} | plain

    def contents(self) -> audit_page.Contents:
        """What a saved report shows."""
        found = list(interleave_longest(*map(self._failures, self._audited)))
        distinct = list(unique_everseen(found, key=lambda failure: failure.text))[:FAILURES]
        failures = [*distinct, *(failure for failure in found if failure not in distinct)][:FAILURES]
        return audit_page.Contents(self.about, self.summary, self.by_class, self.by_attack, self.findings, failures)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Save a report as .html or .md, or everything as .json."""
        file = check_target(path, AUDIT_FORMATS)
        write_whole(file, AUDIT_FORMATS[file.suffix.lower()](self))

    def _label(self, row: int) -> str:
        asked = self._request.evaluation
        return asked.task.labels[asked.table.labels[row]]

    def _edits(self, one: Audited, row: int) -> list[Edit]:
        return one.final[row].edits_of(self._texts[row].text)

    def _row(self, one: Audited, row: int) -> dict[str, Any]:
        text, result = self._texts[row], one.final[row]
        return {
            "model": one.model,
            "row": self._request.evaluation.table.numbers[row],
            **({} if text.premise is None else {"premise": text.premise}),
            "text": text.text,
            "label": self._label(row),
            "final_text": apply_edits(text.text, self._edits(one, row)),
            "attack": result.found_by if result.edits else None,
            "clean": one.clean[row].fresh_draws,
            "correct": result.fresh_draws,
            "untested": one.untested.get(row),
        }

    def _failures(self, one: Audited) -> Iterator[audit_page.Failure]:
        """In the sample's order, which is random."""
        for row, text in self._texts.items():
            if is_lost(result := one.final[row]) and result.edits and not is_lost(one.clean[row]):
                yield audit_page.Failure(
                    one.model, self._label(row), text, self._edits(one, row), result.found_by or ""
                )


def _figures(one: Audited, rows: Collection[int], scores: list[float] | None = None) -> dict[str, float]:
    """`scores` are the final ones by default."""
    robust = accuracy(scores or [one.final[row].fresh_draws for row in rows])
    figures = (robust.mean, *(robust.interval or ())) if one.is_tested(rows) else (math.nan,) * 3
    return {
        "n": len(rows),
        "clean": accuracy([one.clean[row].fresh_draws for row in rows]).mean,
        **dict(zip(("robust", "low", "high"), figures, strict=True)),
        "untested": sum(row in one.untested for row in rows),
    }


def _frame(lines: Iterable[dict[str, Any]]) -> "DataFrame":
    import pandas  # slow to import

    return pandas.DataFrame(lines)
