"""Measure models on a seeded sample of rows. Each row is stored as it ends, and a second run takes up the rest."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from accelerate.utils import gather_object
from more_itertools import chunked
from tqdm.auto import tqdm

from hwdemo.attacks import ATTACKERS, EDIT_RULES, Lane, meaning, open_attack, senses
from hwdemo.comparison import Options, make_plan
from hwdemo.comparison.running import empty_record
from hwdemo.core import DRAWS, MAX_PIECES, Cancel, InputError, digest
from hwdemo.core.draws import Cached
from hwdemo.core.parallel import as_finished
from hwdemo.experiments import results
from hwdemo.experiments.job import Job
from hwdemo.experiments.processes import join_processes
from hwdemo.experiments.results import CLEAN, Outcome, Setup
from hwdemo.experiments.scoring import CLEAN_DRAWS, clean_shares, row_seed, score_run
from hwdemo.experiments.summary import Result, summarise
from hwdemo.models import BASE, Loaded, catalog, hub
from hwdemo.models.embedder import Embedder
from hwdemo.models.entailment import DEBERTA
from hwdemo.models.fast.machine import capacity
from hwdemo.models.store import get_helpers
from hwdemo.text import lexicon, synonyms
from hwdemo.text.protected import NEGATIONS

Wanted = dict[int, list[Setup]]  # row -> the set-ups that still lack it
Sources = Mapping[str, Loaded]  # the models that attackers search on


def _attackers_tools(edits: str) -> dict[str, Any]:
    """The models, tables and thresholds that decide which edits are made."""
    get_helpers().get(Embedder)  # a model has a fingerprint once it is fetched
    tools = {"embedder": hub.fingerprint(Embedder.source), "similarity_threshold": open_attack.SIMILARITY_THRESHOLD}
    if (rules := EDIT_RULES[edits]).constraints:
        get_helpers().load_all()
        limits = (
            rules.most_percent,
            meaning.ENTAILMENT,
            senses.BARE_ENTAILMENT,
            senses.ONE_WORD_ENTAILMENT,
            senses.CONTEXT_WORDS,
            senses.MOST_SYNONYMS,
            senses.FITS,
        )
        tools |= {"entailment": hub.fingerprint(DEBERTA), "language_model": hub.fingerprint(BASE)}
        tools["rules"] = digest(repr((limits, sorted(NEGATIONS))).encode(), [lexicon.TABLE])
    return tools


@dataclass(frozen=True)
class Evaluation:
    job: Job
    out: Path
    keep_texts: bool = True  # store each attacked row's record, which holds its text
    need_texts: bool = False  # attack a row again if it was stored without its record

    def run(self) -> list[tuple[Result, list[Outcome]]]:
        """One result for each model, attack and attacker, with its rows. Every process gets them all."""
        join_processes()
        job, checkpoints = self.job, self.job.options.checkpoints
        seen = {model: job.table.trained(catalog.find(job.task.name, model, checkpoints)) for model in job.models}
        left_out = np.any(list(seen.values()), axis=0) & job.unseen
        sample = [row for row in job.table.sample(None, job.options.seed) if not left_out[row]][: job.limit]
        if not sample:
            raise InputError(f"Every row of {job.table.source} was used in training, so --unseen leaves none.")
        names = filter(None, (ATTACKERS[attacker].source for attacker in job.attackers))
        sources = {name: catalog.load(job.task, name, checkpoints) for name in names}
        return [
            (summarise(setup, outcomes, trained_on=int(seen[model][sample].sum())), outcomes)
            for model in job.models
            for setup, outcomes in self._run_model(model, sample, sources)
        ]

    def _read(self, setup: Setup) -> results.Outcomes:
        stored = results.read_outcomes(setup.folder(self.out))
        any_will_do = setup.attack == CLEAN or not self.need_texts
        return {row: outcome for row, outcome in stored.items() if any_will_do or outcome.record}

    def _run_model(self, name: str, sample: list[int], sources: Sources) -> Iterator[tuple[Setup, list[Outcome]]]:
        state = join_processes()
        model = catalog.load(self.job.task, name, self.job.options.checkpoints, self.job.options.settings)
        own, setups = sample[state.process_index :: state.num_processes], list(self._setups(name, model, sources))
        stored = list(map(self._read, setups))
        for clean in (True, False):
            chosen = [number for number, setup in enumerate(setups) if (setup.attack == CLEAN) == clean]
            wanted = {row: lacking for row in own if (lacking := [setups[i] for i in chosen if row not in stored[i]])}
            if not wanted:
                continue
            measured = self._clean(model, wanted) if clean else self._attack(model, wanted, sources)
            total, title = len(own) * len(chosen), f"{name}, {'clean' if clean else 'attacks'}"
            done, hidden = total - sum(map(len, wanted.values())), not state.is_main_process
            for setup, outcome in tqdm(measured, title, total, initial=done, smoothing=0, disable=hidden):
                results.append(self.out, setup, [outcome], state.process_index)
                stored[setups.index(setup)][outcome.row] = outcome
        for setup, found in zip(setups, stored, strict=True):
            outcomes = gather_object([found[row] for row in own])
            if state.is_main_process:  # other machines have other disks
                here = self._read(setup)
                results.append(self.out, setup, [outcome for outcome in outcomes if outcome.row not in here])
            yield setup, sorted(outcomes, key=lambda outcome: outcome.row)

    def _setups(self, name: str, model: Loaded, sources: Sources) -> Iterator[Setup]:
        """An option that cannot change an outcome stays at its default, or None."""
        bert, random = model.classifier, model.start().random
        common: dict[str, Any] = {"settings": model.changed_settings, "attacker_draws": None, "most_pieces": MAX_PIECES}
        common |= {"base": bert and hub.fingerprint(bert.card.base), "wordnet": digest(b"", [synonyms.TABLE])}
        clean = Setup(
            self.job.task.name, name, model.fingerprint, self.job.table.fingerprint, bert.precision if bert else "", 1
        )
        for attack in self.job.attacks:
            if attack == CLEAN:
                options = Options(seed=self.job.options.seed).stored() | common
                yield replace(clean, draws=(self.job.draws or CLEAN_DRAWS) if random else 1, options=options)
                continue
            options = self.job.options.stored() | common | _attackers_tools(self.job.options.edits)
            for attacker in map(ATTACKERS.__getitem__, self.job.attackers):
                yield replace(
                    clean,
                    draws=(self.job.draws or DRAWS) if random else 1,
                    attack=attack,
                    attacker=attacker.name,
                    source=sources[attacker.source].fingerprint if attacker.source else None,
                    options=options
                    | {"attacker_draws": self.job.options.attacker_draws if attacker.uses_draws else None},
                )

    def _clean(self, model: Loaded, wanted: Wanted) -> Iterator[tuple[Setup, Outcome]]:
        for numbers in chunked(wanted, 4 * capacity().rows):
            (setup,), rows = wanted[numbers[0]], self.job.table.numbered(numbers, model.cut)
            shares = clean_shares(model.start(), rows, setup.draws, self.job.options.seed)
            for (row, (text, _)), share in zip(rows.items(), shares.tolist(), strict=True):
                yield setup, Outcome(row, share, share, share, cut=text != self.job.table.texts[row])

    def _attack(self, loaded: Loaded, wanted: Wanted, sources: Sources) -> Iterator[tuple[Setup, Outcome]]:
        """Many rows at once, which share the model's passes. A row's attackers share the draws they have in common."""

        def attack_row(row: int, cancel: Cancel) -> list[tuple[Setup, Outcome]]:
            whole, model = self.job.table.texts[row], loaded.start()
            read, model = loaded.cut(whole), Cached(model, model.labels, model.random)
            started = {name: source.start() for name, source in sources.items()}
            own = {
                "text": read.text,
                "premise": read.premise,
                "label": self.job.task.labels[self.job.table.labels[row]],
            }
            outcomes = []
            for setup in wanted[row]:
                chosen = {"attack": setup.attack, "attacker": setup.attacker, "draws": setup.draws, "cancel": cancel}
                plan = make_plan(self.job.options, started, seed=row_seed(self.job.options.seed, row), **own, **chosen)
                run = replace(Lane(setup.model, model, plan).run(), changed_settings=loaded.changed_settings)
                outcome = replace(score_run(row, run, model, plan), cut=read != whole)
                if self.keep_texts:
                    record = replace(empty_record(setup.task, self.job.options, plan), runs=(run,))
                    outcome = replace(outcome, record=record.to_line())
                outcomes.append((setup, outcome))
            return outcomes

        for outcomes in as_finished(attack_row, wanted, capacity().rows):
            yield from outcomes
