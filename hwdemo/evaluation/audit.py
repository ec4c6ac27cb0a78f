"""The audit: a fixed list of attacks on the same rows, where each row counts by its most harmful text.

Every step is stored as an evaluation's set-up is. A model's searches depend on no other model, so they are reused
when the audit's other models change.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from more_itertools import chunked

from hwdemo.core import Input, Model, apply_edits, digest
from hwdemo.core.draws import Stream
from hwdemo.evaluation.audited import AUDIT, DECISIONS, DEEP, INFORMED, TRANSFER, Audited, is_lost
from hwdemo.evaluation.request import AuditRequest
from hwdemo.evaluation.results import CLEAN, RowResult, RowResults, Setup
from hwdemo.evaluation.running import Evaluation, Sample, Wanted, Work
from hwdemo.evaluation.scoring import clean_shares, with_language
from hwdemo.models.fast.machine import capacity

SEARCHES = {DEEP: ("deep", "standard"), INFORMED: ("deep", "informed"), DECISIONS: ("decisions", "standard")}


@dataclass
class Subject:
    """One model on its way through the audit."""

    name: str
    model: Model
    evaluation: Evaluation
    sample: Sample
    steps: dict[str, RowResults] = field(default_factory=dict)  # in order, by the attack's name
    setups: list[Setup] = field(default_factory=list)  # one for each of those

    def most_harmful(self) -> RowResults:
        """For each row, the result with the fewest right answers so far. A tie goes to the earlier attack."""
        worst: RowResults = {}
        for attack, found in self.steps.items():
            for row, result in found.items():
                if row not in worst or result.fresh_draws < worst[row].fresh_draws:
                    worst[row] = replace(result, found_by=attack)
        return worst

    def standing(self, rows: Collection[int]) -> list[int]:
        """The rows that are not lost yet."""
        worst = self.most_harmful()
        return [row for row in rows if row not in worst or not is_lost(worst[row])]

    def search(self, step: str, rows: Collection[int]) -> None:
        setup, work = self._setup(*SEARCHES[step]), partial(self.evaluation.attack, self.model, self.sample, {})
        found, task = self._measure(setup, self.standing(rows), step, work), self.evaluation.request.task
        self.steps[step] = {row: with_language(r, task, self.name, self.sample.texts[row]) for row, r in found.items()}
        self.setups.append(setup)

    def transfer(self, source: str, setups: list[Setup], texts: RowResults) -> None:
        """Try the texts that these set-ups made for another model."""
        step, setup = f"{TRANSFER} from {source}", self._scoring_setup(TRANSFER, setups)
        rows = self.standing([row for row, result in texts.items() if result.edits])
        self.steps[step] = self._measure(setup, rows, step, partial(self._score, texts, "transfer"))
        self.setups.append(setup)

    def conclude(self) -> Audited:
        """Score a random model's most harmful texts on new draws: those that chose them would exaggerate the harm."""
        rows, setup = self.sample.texts, self._scoring_setup(AUDIT, self.setups)
        clean = self._measure(
            self._setup(CLEAN), rows, "clean", partial(self.evaluation.clean, self.model, self.sample)
        )
        final = self._measure(setup, rows, "final texts", partial(self._score, self.most_harmful(), "audit"))
        return Audited(self.name, self.model.random, self.sample.trained_on[self.name], clean, self.steps, final)

    def _setup(self, attack: str, attacker: str = "standard") -> Setup:
        request = replace(self.evaluation.request, attacks=[attack], attackers=[attacker])
        cut_for = self.sample.cut_for.get(self.name)
        return next(replace(self.evaluation, request=request).setups(self.name, self.model, {}, cut_for))

    def _scoring_setup(self, name: str, made_by: list[Setup]) -> Setup:
        source = digest(repr([sorted(setup.flat().items()) for setup in made_by]).encode(), [])
        return replace(self._setup(*SEARCHES[DEEP]), attack=name, source=source)

    def _measure(self, setup: Setup, rows: Collection[int], step: str, work: Work) -> RowResults:
        (found,) = self.evaluation.measure([setup], rows, f"{self.name}, {step}", work)
        return {result.row: result for result in found}

    def _score(
        self, made: Mapping[int, RowResult], stream: Stream, wanted: Wanted
    ) -> Iterator[tuple[Setup, RowResult]]:
        request = self.evaluation.request
        for rows in chunked(wanted, capacity().rows):
            (setup,), readable = wanted[rows[0]], {}
            for row in rows:
                text = self.sample.texts[row]
                final = text._replace(text=apply_edits(text.text, made[row].edits_of(text.text)))
                if self.model.can_read(final):
                    readable[row] = final, request.table.labels[row]
            seed, shares = request.config.seed, dict[int, float]()
            if stream == "audit" and not self.model.random:  # on another processor, rounding could undo a narrow flip
                shares = {row: made[row].fresh_draws for row in readable}
            elif readable:
                found = clean_shares(self.model.fresh(), readable, setup.draws, seed, stream)
                shares = dict(zip(readable, found.tolist(), strict=True))
            for row in rows:  # another model's text that is too long for this one does no harm
                share = shares.get(row, 1.0)
                yield setup, RowResult(row, share, share, share, edits=made[row].edits, found_by=made[row].found_by)


def run_audit(request: AuditRequest, out: Path) -> tuple[dict[int, Input], list[Audited]]:
    """The texts by row, as the models read them, and what was found for each model."""
    asked = request.evaluation
    evaluation = Evaluation(asked, out, keep_texts=False, keep_edits=True)
    sample = evaluation.sample(request.sources, request.only)

    def subject(name: str) -> Subject:
        return Subject(name, asked.catalog.load(asked.task, name, asked.settings), evaluation, sample)

    def search_by_scores(one: Subject, rows: Collection[int]) -> None:
        for step in (DEEP, INFORMED) if one.model.restore else (DEEP,):
            one.search(step, rows)

    audited, sources = (list(map(subject, names)) for names in (asked.models, request.sources))
    for one in audited:
        search_by_scores(one, sample.texts)
    standing = {row for one in audited for row in one.standing(sample.texts)}
    for one in sources:
        search_by_scores(one, [row for row in sample.texts if row in standing])
    made = {one.name: ([*one.setups], one.most_harmful()) for one in (*sources, *audited)}
    for one in audited:
        for source in filter(one.name.__ne__, made):
            one.transfer(source, *made[source])
        one.search(DECISIONS, sample.texts)
    return sample.texts, [one.conclude() for one in audited]
