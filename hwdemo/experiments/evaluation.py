"""Measure models on a seeded sample of rows. Each row is stored as it ends, and a second run takes up the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from accelerate.utils import gather_object
from more_itertools import chunked
from tqdm.auto import tqdm

from hwdemo import catalog
from hwdemo.attacks import stock
from hwdemo.comparing import make_plan
from hwdemo.data.splits import Split
from hwdemo.draws import Remembered, split_premise
from hwdemo.errors import InputError
from hwdemo.experiments import results
from hwdemo.experiments.overlap import trained_on
from hwdemo.experiments.processes import join_processes
from hwdemo.experiments.results import Outcome, Setup
from hwdemo.experiments.scoring import CLEAN_DRAWS, attack_row, clean_shares, row_seed
from hwdemo.experiments.summary import Result, summarise
from hwdemo.language import synonyms
from hwdemo.limits import DRAWS, MAX_PIECES
from hwdemo.models import hub
from hwdemo.models.embedder import MINILM
from hwdemo.models.store import changed_settings, get_classifier, get_embedder
from hwdemo.request import Options
from hwdemo.tasks import Task

CLEAN_ROWS_TOGETHER = 64

Wanted = dict[int, list[Setup]]  # row -> the set-ups that still lack it


@dataclass(frozen=True)
class Evaluation:
    task: Task
    table: Split
    attacks: Sequence[str]
    attackers: Sequence[str]
    options: Options
    out: Path
    limit: int | None = None
    draws: int | None = None
    checkpoints: catalog.Root = None
    unseen: bool = False  # leave out the rows that any of the models was trained on

    def run(self, models: Sequence[str]) -> list[Result]:
        """One result for each model, attack and attacker. Every process gets them all."""
        for model in [*models, *["orig"] * ("transfer" in self.attackers)]:
            catalog.find(self.task.name, model, self.checkpoints)
        seen = {m: trained_on(catalog.find(self.task.name, m, self.checkpoints), self.table) for m in models}
        left_out = np.any(list(seen.values()), axis=0) & self.unseen
        if not (
            sample := [row for row in self.table.sample(None, self.options.seed) if not left_out[row]][: self.limit]
        ):
            raise InputError(f"Every row of {self.table.source} was used in training, so --unseen leaves none.")
        return [
            replace(result, rows_trained_on=int(seen[model][sample].sum()))
            for model in models
            for result in self._run_model(model, sample)
        ]

    def _run_model(self, model: str, sample: list[int]) -> Iterator[Result]:
        state = join_processes()
        own, setups = sample[state.process_index :: state.num_processes], list(self._setups(model))
        stored = [results.read_outcomes(setup.folder(self.out)) for setup in setups]
        for measure, clean in ((self._clean, True), (self._attack, False)):
            chosen = [number for number, setup in enumerate(setups) if (setup.attack == "none") == clean]
            wanted = {row: lacking for row in own if (lacking := [setups[i] for i in chosen if row not in stored[i]])}
            if not wanted:
                continue
            total, title = len(own) * len(chosen), f"{model}, {'clean' if clean else 'attacks'}"
            done, hidden = total - sum(map(len, wanted.values())), not state.is_main_process
            for setup, outcome in tqdm(measure(model, wanted), title, total, initial=done, smoothing=0, disable=hidden):
                results.append(self.out, setup, [outcome], state.process_index)
                stored[setups.index(setup)][outcome.row] = outcome
        for setup, found in zip(setups, stored, strict=True):
            outcomes = gather_object([found[row] for row in own])
            if state.is_main_process:  # other machines have other disks
                here = results.read_outcomes(setup.folder(self.out))
                results.append(self.out, setup, [outcome for outcome in outcomes if outcome.row not in here])
            yield summarise(setup, sorted(outcomes, key=lambda outcome: outcome.row))

    def _setups(self, model: str) -> Iterator[Setup]:
        """An option that cannot change an outcome stays out of its set-up."""
        options, classifier = self.options, get_classifier(self.task, model, self.checkpoints)
        settings = changed_settings(classifier, options.settings)
        random = classifier.for_run(settings).random
        clean = Setup(
            self.task.name,
            model,
            self._fingerprint(model),
            self.table.fingerprint,
            classifier.precision,
            options.seed,
            (self.draws or CLEAN_DRAWS) if random else 1,
            settings,
            parts={
                "base": hub.fingerprint(classifier.card.base),
                "wordnet": catalog.digest(b"", [synonyms.TABLE]),
                "most_pieces": MAX_PIECES,
            },
        )
        for attack in self.attacks:
            if attack == "none":
                yield clean
                continue
            get_embedder()  # fetches it
            similarity: dict[str, str | float] = {
                "embedder": hub.fingerprint(MINILM),
                "similarity_threshold": stock.SIMILARITY_THRESHOLD,
            }
            for attacker in self.attackers:
                yield replace(
                    clean,
                    draws=(self.draws or DRAWS) if random else 1,
                    attack=attack,
                    attacker=attacker,
                    attacker_draws=options.attacker_draws if attacker in ("averaging", "confirming") else None,
                    probe=options.probe,
                    synonyms=options.synonyms,
                    budget=options.budget,
                    parts=clean.parts | similarity,
                    source=self._fingerprint("orig") if attacker == "transfer" else None,
                )

    def _fingerprint(self, model: str) -> str:
        return catalog.fingerprint(catalog.find(self.task.name, model, self.checkpoints))

    def _clean(self, model: str, wanted: Wanted) -> Iterator[tuple[Setup, Outcome]]:
        classifier = get_classifier(self.task, model, self.checkpoints)
        for numbers in chunked(wanted, CLEAN_ROWS_TOGETHER):
            (setup,), rows = wanted[numbers[0]], self.table.numbered(numbers, classifier.pieces.cut)
            shares = clean_shares(classifier.for_run(setup.settings), rows, setup.draws, setup.seed)
            for (row, (text, _)), share in zip(rows.items(), shares.tolist(), strict=True):
                yield setup, Outcome(row, share, share, share, cut=text != self.table.texts[row])

    def _attack(self, model: str, wanted: Wanted) -> Iterator[tuple[Setup, Outcome]]:
        """Row by row, so that a row's attackers share whatever draws they have in common."""
        classifier = get_classifier(self.task, model, self.checkpoints)
        orig = get_classifier(self.task, "orig", self.checkpoints) if "transfer" in self.attackers else None
        for row, setups in wanted.items():
            victim, source = Remembered(classifier.for_run(setups[0].settings)), orig and orig.for_run()
            whole, label = self.table.texts[row], self.task.labels[self.table.labels[row]]
            read, options = classifier.pieces.cut(whole), replace(self.options, seed=row_seed(self.options.seed, row))
            premise, text = split_premise(read)
            for setup in setups:
                plan = make_plan(text, premise, label, setup.attack, setup.attacker, options, source)
                yield setup, replace(attack_row(row, victim, replace(plan, draws=setup.draws)), cut=read != whole)
