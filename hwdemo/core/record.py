"""The record of a comparison. The page, the command line and the evaluation all read this."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from textwrap import shorten
from typing import Any, Literal

from hwdemo.core.checks import ATTACKER_DRAWS

FORMAT_VERSION = 1
FLAT_QUERIES = 4  # with fewer, equal scores may be chance

Stage = Literal["reading", "ranking", "editing", "judging", "done"]
Kind = Literal["probe", "candidate", "check"]
Stop = Literal["flip", "exhausted", "budget", "length", "cancelled"]
Verdict = Literal["fooled", "held", "unstable", "already_wrong"]
Outcome = Literal[Verdict, "slipped", "undecided", "untested", "meaning_changed"]
Settings = dict[str, Any]


@dataclass(frozen=True)
class Target:
    """A word in an attack's ranking."""

    start: int
    end: int
    word: str
    score: float


@dataclass(frozen=True)
class Edit:
    start: int
    end: int
    before: str
    after: str
    query: int = 0  # how many queries had been made when the attack kept it
    article: bool = False  # `a` or `an`, made to agree with the next word; it counts as no change


@dataclass(frozen=True)
class Change:
    start: int
    end: int
    after: str | None  # None where the word is hidden or deleted, to measure its importance


@dataclass(frozen=True)
class Step:
    """One query: the first word in which it differs from the attack's current text, and the model's answer."""

    kind: Kind
    start: int | None
    end: int | None
    after: str | None  # a candidate's replacement
    answer: str
    probabilities: dict[str, float]
    also: tuple[Change, ...] = ()  # any further words that differ

    @property
    def changes(self) -> tuple[Change, ...]:
        return () if self.start is None or self.end is None else (Change(self.start, self.end, self.after), *self.also)


@dataclass(frozen=True)
class Perturbation:
    words: int
    changed_words: int
    modification_rate: float
    levenshtein: int  # in words, as in the paper
    character_levenshtein: int
    similarity: float


@dataclass(frozen=True)
class Run:
    """One attack on one model. While it is live, the fields that are not known yet are None."""

    model: str
    final_text: str
    stage: Stage = "reading"
    label: str | None = None  # the answer under attack
    answer: str | None = None  # the model's majority answer to the text
    probabilities: dict[str, float] | None = None  # mean over draws
    final_answer: str | None = None
    final_probabilities: dict[str, float] | None = None
    ranking: tuple[Target, ...] = ()
    ranking_queries: int | None = None
    edits: tuple[Edit, ...] = ()
    steps: tuple[Step, ...] = ()
    queries: int = 0
    misaimed: bool = False  # TextFooler's first answer was not `label`, so it searched in the wrong direction
    stop: Stop | None = None
    verdict: Verdict | None = None
    fooled_draws: int = 0
    draws: int = 0
    perturbation: Perturbation | None = None
    seconds: float = 0.0
    source_queries: int = 0  # `transfer`'s queries to ORIG
    changed_settings: dict[str, bool | int | float] = field(default_factory=dict)  # those that differ from training
    history: tuple[Edit, ...] = ()  # every edit in order, if any was revisited or undone
    meaning_kept: bool | None = None  # whether the final text passes the entailment check
    source_held: bool = False  # `transfer` found no text that fools ORIG, so it had none to submit
    restored: tuple[Edit, ...] | None = None  # the words of the final text that the hardened model restored
    undone: tuple[Edit, ...] = ()  # the edits that the attack tried and that this restoration reversed
    outcome: Outcome | None = None  # what a reader is told: the verdict, unless that would mislead

    @property
    def has_flat_scores(self) -> bool:
        """Whether the model's scores told the attack nothing but its decision."""
        same = [step for step in self.steps if step.answer == self.answer]
        varied = sum(step.kind != "check" for step in same)
        return varied >= FLAT_QUERIES and all(step.probabilities == same[0].probabilities for step in same)

    @property
    def met_an_edit(self) -> bool:
        return bool(self.edits) or any(step.kind == "candidate" for step in self.steps)


@dataclass(frozen=True, repr=False)
class Record:
    """A request, and a run for each of its models."""

    task: str
    attack: str
    attacker: str
    text: str
    premise: str | None
    seed: int
    budget: int | None
    true_label: str | None
    targets: int  # how many words an attack may change
    unreadable: bool  # the text or its premise does not look like English
    runs: tuple[Run, ...]
    notes: tuple[str, ...] = ()
    attacker_draws: int = ATTACKER_DRAWS
    probe: str = "unk"
    synonyms: str = "wordnet"  # or the fingerprint of the user's
    settings: dict[str, bool | int | float] = field(default_factory=dict)
    edits: str = "paper"  # the edit rules
    protect: tuple[str, ...] = ()
    format_version: int = field(default=FORMAT_VERSION, init=False)

    @property
    def finished(self) -> bool:
        return all(run.stage == "done" for run in self.runs)

    def __repr__(self) -> str:
        runs = "; ".join(f"{run.model} {run.outcome or run.stage}, {run.queries} queries" for run in self.runs)
        return f"<{type(self).__name__}: {self.attack} on {shorten(self.text, 50, placeholder='…')!r}; {runs}>"

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values: lists, not tuples."""
        return json.loads(self.to_line())

    def to_line(self) -> str:
        """The record as one line of JSON."""
        return json.dumps(asdict(self, dict_factory=_without_unused), separators=(",", ":"))


def _without_unused(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    """Leaves out the optional fields that are empty. An empty `restored` stays: it means that nothing was restored."""
    optional = ("also", "history", "article", "source_held", "undone", "protect")
    return {
        name: value for name, value in fields if (value or name not in optional) and (name, value) != ("restored", None)
    }


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    for edit in sorted(edits, key=lambda edit: -edit.start):
        text = text[: edit.start] + edit.after + text[edit.end :]
    return text


def standing_edits(history: Iterable[Edit]) -> tuple[Edit, ...]:
    """The edits still in effect, in text order: each word's last edit, unless it restores the original word."""
    last = {edit.start: edit for edit in history}
    return tuple(edit for _, edit in sorted(last.items()) if edit.after != edit.before)


def edits_before(run: Run, query: int) -> tuple[Edit, ...]:
    return standing_edits(edit for edit in run.history or run.edits if edit.query < query)


def run_at(text: str, run: Run, query: int) -> Run:
    """The run as it stood after that many queries, for a replay. Past the last query, it is the finished run."""
    if query > run.queries:
        return run
    ranked = run.ranking_queries is not None and query > run.ranking_queries
    edits = edits_before(run, query)
    start = Run(run.model, apply_edits(text, edits), "ranking", run.label, run.answer, run.probabilities, edits=edits)
    if ranked:
        start = replace(start, stage="editing", ranking=run.ranking, ranking_queries=run.ranking_queries)
    return replace(start, steps=run.steps[:query], queries=query, source_queries=run.source_queries if query else 0)
