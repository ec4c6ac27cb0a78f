"""Open a stored record, which may be damaged or forged."""

import json
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

from pydantic import TypeAdapter, ValidationError

from hwdemo.attacks import ATTACKERS, ATTACKS, AttackConfig
from hwdemo.attacks.running import outcome_of
from hwdemo.comparison.notes import with_notes
from hwdemo.comparison.request import check_config, check_settings
from hwdemo.core import NAME, InputError, Record, Run, apply_edits, check_text
from hwdemo.core.checks import LOCAL_TEXTS
from hwdemo.core.record import FORMAT_VERSION, standing_edits

MAX_MEASURE = 1e9

_RECORD = TypeAdapter(Record)


def open_record(content: str | bytes) -> Record:
    """The record in a JSON file. Fields that it lacks take their defaults; outcomes and notes are derived anew."""
    try:
        fields = json.loads(content)
        version = fields.pop("format_version", None) if isinstance(fields, dict) else None
        _require(version is not None, "it has no format_version")
        _require(
            version == FORMAT_VERSION, f"its format version is {version!r:.20}, and this release reads {FORMAT_VERSION}"
        )
        record = _RECORD.validate_json(json.dumps(fields), strict=True)
        _check(record)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"This is not a run's record: {'.'.join(map(str, first['loc'])):.80}: {first['msg']}."
        ) from error
    except (ValueError, RecursionError) as error:
        cause = str(error) if isinstance(error, InputError) else "it is not JSON."
        raise InputError(f"This is not a run's record: {cause}") from error
    attacker = ATTACKERS[record.attacker]
    runs = tuple(replace(run, outcome=outcome_of(run, attacker, record.targets)) for run in record.runs)
    return with_notes(replace(record, runs=runs))


def open_records(content: bytes) -> list[Record]:
    """The record in a JSON file, or the list of them that the page saves for all attacks."""
    try:
        found = json.loads(content)
    except (ValueError, RecursionError):
        found = None  # `open_record` names the cause
    if not isinstance(found, list) or not 0 < len(found) <= len(ATTACKS):
        return [open_record(content)]
    records = [open_record(json.dumps(record)) for record in found]
    if len({(c.text, c.task, *(run.model for run in c.runs)) for c in records}) > 1:
        raise InputError("This file holds runs of different texts or models. Open them one at a time.")
    return records


def _require(condition: object, cause: str) -> None:
    if not condition:
        raise InputError(f"{cause}.")


def _check(record: Record) -> None:
    models = [run.model for run in record.runs]
    check_text(record.text, limit=(limit := LOCAL_TEXTS._replace(tokens=None)))
    check_text("none" if record.premise is None else record.premise, "premise", limit)
    check_settings(record.settings)
    _require(NAME.fullmatch(record.task), "its task has no valid name")
    _require(record.attack in ATTACKS and record.attacker in ATTACKERS, "its attack or attacker is unknown")
    check_config(
        AttackConfig(
            record.attack,
            record.attacker,
            record.edits,
            record.budget,
            record.seed,
            record.attacker_draws,
            record.probe,
            protect=record.protect,
        )
    )
    _require(
        0 < len(set(filter(NAME.fullmatch, models))) == len(models), "its models are missing, misnamed or repeated"
    )
    for run in record.runs:
        _check_run(record.text, run)


def _check_run(text: str, run: Run) -> None:
    finished = (run.stage == "done", run.stop, run.verdict, run.perturbation, run.label, run.draws > 0)
    _require(all(finished), f"the run of {run.model} is unfinished")
    _require(check_settings(run.changed_settings) == run.changed_settings, "a setting is misspelled")
    _require(run.queries == len(run.steps), "its count of queries is not that of its steps")
    _require(run.steps or not run.misaimed, "a run with no query is marked misaimed")
    answers = [(run.answer, run.probabilities), (run.final_answer, run.final_probabilities)]
    for answer, shares in answers + [(step.answer, step.probabilities) for step in run.steps]:
        known = shares and shares.keys() == (run.probabilities or {}).keys() >= {answer, run.label}
        _require(shares and known and _within(shares.values(), 0, 1), "an answer lacks its probabilities")

    words = [(t.start, t.end, t.word) for t in run.ranking] + [
        (e.start, e.end, e.before) for e in run.edits + run.history + run.undone
    ]
    spans = [(s.start, s.end) for s in run.steps if s.kind != "check"] + [word[:2] for word in words]
    spans += [(change.start, change.end) for step in run.steps for change in step.changes]
    inside = all(start is not None and end is not None and 0 <= start < end <= len(text) for start, end in spans)
    _require(inside and all(text[start:end] == word for start, end, word in words), "a word is not in its text")
    _require(len({target.start for target in run.ranking}) == len(run.ranking), "a word is ranked twice")
    ordered = all(first.end <= second.start for first, second in pairwise(run.edits))
    _require(ordered and apply_edits(text, run.edits) == run.final_text, "its edits do not give its final text")
    _require(not run.history or standing_edits(run.history) == run.edits, "its history does not give its edits")
    _require(len(run.final_text) <= 3 * LOCAL_TEXTS.characters, "its final text is too long")
    restored = (edit.before and run.final_text[edit.start : edit.end] == edit.before for edit in run.restored or ())
    _require(all(restored), "a restored word is not in its final text")

    counts = [run.ranking_queries or 0, *(edit.query for edit in run.edits)]
    measures = [
        run.seconds,
        run.source_queries,
        run.draws,
        *vars(run.perturbation).values(),
        *(t.score for t in run.ranking),
    ]
    sane = _within(counts, 0, run.queries) and _within(measures, -MAX_MEASURE, MAX_MEASURE)
    _require(sane and 0 <= run.fooled_draws <= run.draws, "a number is out of range")


def _within(numbers: Iterable[float], low: float, high: float) -> bool:
    return all(low <= number <= high for number in numbers)
