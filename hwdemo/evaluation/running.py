"""Measure models on a seeded sample of rows. Each row is stored as it ends, and a second run takes up the rest."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import PartialState
from accelerate.utils import gather_object
from more_itertools import chunked
from tqdm.auto import tqdm

from hwdemo.attacks import ATTACKERS, EDIT_RULES, AttackConfig
from hwdemo.attacks.rules import PAPER
from hwdemo.comparison import Request
from hwdemo.core import DRAWS, Cancel, Input, InputError, Model, digest
from hwdemo.core.commands import option
from hwdemo.core.threads import as_finished
from hwdemo.evaluation import results, revisions
from hwdemo.evaluation.request import EvaluationRequest
from hwdemo.evaluation.results import CLEAN, RowResult, Setup
from hwdemo.evaluation.scoring import CLEAN_DRAWS, attack_row, clean_shares, with_language
from hwdemo.evaluation.summary import Result, summarise
from hwdemo.models import hub
from hwdemo.models.auxiliary import Embedder, Entailment, LanguageModel
from hwdemo.models.classifier import Classifier
from hwdemo.models.constraint_models import constraint_models
from hwdemo.models.fast.machine import capacity

Wanted = dict[int, list[Setup]]  # row -> the set-ups that still lack it
Sources = Mapping[str, Model]  # the models that attackers search on
Work = Callable[[Wanted], Iterable[tuple[Setup, RowResult]]]  # measures what is wanted, in any order


def join_processes() -> PartialState:
    """Join any distributed run. Call it before loading a model: under `accelerate launch`, it selects the GPU."""
    return PartialState(cpu=not torch.cuda.is_available(), timeout=timedelta(days=1))  # to wait for the slowest


@dataclass(frozen=True)
class Sample:
    """The rows to evaluate. All models read the same text, so a long row is truncated to the tightest limit."""

    texts: dict[int, Input]  # by row
    cut_for: dict[str, list[str]]  # model -> fingerprints of the tokenizers that cut rows below its own limit
    trained_on: dict[str, int]  # model -> how many of the rows it was trained on


@dataclass(frozen=True)
class Evaluation:
    request: EvaluationRequest
    out: Path
    keep_texts: bool = True  # store each attacked row's record, which holds its text
    need_texts: bool = False  # attack a row again if it was stored without its record
    keep_edits: bool = False  # store the new words of each row's final text, and their places

    def run(self) -> list[tuple[Result, list[RowResult]]]:
        """One result for each model, attack and attacker, with its rows. Every process gets them all."""
        request = self.request
        names = filter(None, (ATTACKERS[attacker].source for attacker in request.attackers))
        sample = self.sample(source_names := list(dict.fromkeys(names)))
        sources = {name: request.catalog.load(request.task, name) for name in source_names}
        return [
            (summarise(setup, row_results, sample.trained_on[model]), row_results)
            for model in request.models
            for setup, row_results in self._run_model(model, sample, sources)
        ]

    def sample(self, sources: Sequence[str], only: str | None = None) -> Sample:
        """The rows that the models and the sources all read. With `only`, they are all of that class."""
        join_processes()
        request, table = self.request, self.request.table
        seen = {model: table.trained(request.catalog.find(request.task, model)) for model in request.models}
        left_out = np.any(list(seen.values()), axis=0) & request.unseen
        rows = [row for row in table.sample(None, request.config.seed) if not left_out[row]]
        if not rows:
            raise InputError(f"Every row of {table.source} was used in training, so {option('unseen')} leaves none.")
        rows = [row for row in rows if only in (None, request.task.labels[table.labels[row]])][: request.limit]
        if not rows:
            raise InputError(f"{table.source} has no row of the class {only} to use.")
        trained_on = {model: int(mask[rows].sum()) for model, mask in seen.items()}
        return Sample(*self._cut(rows, [*request.models, *sources]), trained_on)

    def _cut(self, rows: list[int], models: list[str]) -> tuple[dict[int, Input], dict[str, list[str]]]:
        whole, cut, cutting = [self.request.table.texts[row] for row in rows], {}, set()
        for name in reversed(models):  # the first model is loaded last, since it is needed next
            model = self.request.catalog.load(self.request.task, name)
            cut[name] = list(map(model.truncate, whole))
            if cut[name] != whole:
                cutting.add(_base_fingerprint(model) or model.fingerprint)
        shortest = [
            Input(min(row.text for row in versions), min(row.premise or "" for row in versions) or None)
            for versions in zip(*cut.values(), strict=True)  # each is a prefix of the text, so `min` is the shortest
        ]
        cut_for = {name: sorted(cutting) for name in models if cut[name] != shortest}
        return dict(zip(rows, shortest, strict=True)), cut_for

    def _read(self, setup: Setup, folder: Path) -> results.RowResults:
        needs_record = self.need_texts and setup.attack != CLEAN
        return {row: result for row, result in results.read_rows(folder).items() if result.record or not needs_record}

    def _run_model(self, name: str, sample: Sample, sources: Sources) -> Iterator[tuple[Setup, list[RowResult]]]:
        request = self.request
        found: dict[int, list[RowResult]] = {}
        model = request.catalog.load(request.task, name, request.settings)
        setups = list(self.setups(name, model, sources, sample.cut_for.get(name)))
        works: dict[str, Work] = {
            "clean": partial(self.clean, model, sample),
            "attacks": partial(self.attack, model, sample, sources),
        }
        for kind, work in works.items():
            chosen = [i for i, setup in enumerate(setups) if (setup.attack == CLEAN) == (kind == "clean")]
            measured = self.measure([setups[i] for i in chosen], sample.texts, f"{name}, {kind}", work)
            found |= dict(zip(chosen, measured, strict=True))
        for i, setup in enumerate(setups):
            yield setup, [with_language(result, request.task, name, sample.texts[result.row]) for result in found[i]]

    def measure(self, setups: list[Setup], rows: Collection[int], title: str, work: Work) -> list[list[RowResult]]:
        """Each set-up's results on these rows. Those that are not stored yet come from `work`, and are stored."""
        state = join_processes()
        own = list(rows)[state.process_index :: state.num_processes]
        folders = [setup.folder(self.out) for setup in setups]
        stored = list(map(self._read, setups, folders))
        lacking = {row: [setup for setup, found in zip(setups, stored, strict=True) if row not in found] for row in own}
        if wanted := {row: missing for row, missing in lacking.items() if missing}:
            for setup, folder, found in zip(setups, folders, stored, strict=True):
                if wanted.keys() - found.keys():
                    results.begin(folder, setup, state.process_index)
            total = len(own) * len(setups)
            done, hidden = total - sum(map(len, wanted.values())), not state.is_main_process
            for setup, result in tqdm(work(wanted), title, total, initial=done, smoothing=0, disable=hidden):
                results.append(folders[number := setups.index(setup)], [result], state.process_index)
                stored[number][result.row] = result
        gathered = [sorted(gather_object([found[row] for row in own]), key=lambda r: r.row) for found in stored]
        for setup, folder, row_results in zip(setups, folders, gathered, strict=True) if state.is_main_process else ():
            self._complete(setup, folder, row_results)
        return gathered

    def _complete(self, setup: Setup, folder: Path, row_results: list[RowResult]) -> None:
        """Adds the rows that processes on other machines stored on their own disks."""
        here = self._read(setup, folder)
        if elsewhere := [result for result in row_results if result.row not in here]:
            results.begin(folder, setup)
            results.append(folder, elsewhere)
        results.finish(folder)

    def setups(self, name: str, model: Model, sources: Sources, cut_for: list[str] | None = None) -> Iterator[Setup]:
        """The set-ups for one model. Options that cannot affect a result are normalised, so more runs can resume."""
        request, config = self.request, self.request.config
        of_model: dict[str, Any] = {
            "settings": model.changed_settings,
            "most_pieces": model.row_tokens,
            "base": _base_fingerprint(model),
        }
        of_model |= {"cut_for": cut_for} if cut_for else {}
        precision = model.network.precision if isinstance(model, Classifier) else ""
        setup = partial(Setup, request.task.name, name, model.fingerprint, request.table.fingerprint, precision)
        code = revisions.of_model(name, type(model))
        for attack in request.attacks:
            if attack == CLEAN:
                options = _stored_options(AttackConfig(seed=config.seed, edits=PAPER.name)) | of_model
                draws = (config.draws or CLEAN_DRAWS) if model.random else 1
                yield setup(draws, options=options | {"code": revisions.numbered(code)})
                continue
            for attacker in map(ATTACKERS.__getitem__, request.attackers):
                parts = code | revisions.of_attack(attack, attacker.name, config.edits)
                parts |= revisions.of_model(attacker.source) if attacker.source else {}
                options = _stored_options(replace(config, attacker=attacker.name)) | of_model
                options |= {"keeps_edits": True} if self.keep_edits else {}
                options |= _constraint_fingerprints(config.edits) | {"code": revisions.numbered(parts)}
                source = sources[attacker.source].fingerprint if attacker.source else None
                yield setup((config.draws or DRAWS) if model.random else 1, attack, attacker.name, source, options)

    def clean(self, model: Model, sample: Sample, wanted: Wanted) -> Iterator[tuple[Setup, RowResult]]:
        table = self.request.table
        for numbers in chunked(wanted, 4 * capacity().rows):
            (setup,), rows = wanted[numbers[0]], {n: (sample.texts[n], table.labels[n]) for n in numbers}
            shares = clean_shares(model.fresh(), rows, setup.draws, self.request.config.seed)
            for (row, (text, _)), share in zip(rows.items(), shares.tolist(), strict=True):
                yield setup, RowResult(row, share, share, share, cut=text != table.texts[row])

    def attack(
        self, model: Model, sample: Sample, sources: Sources, wanted: Wanted
    ) -> Iterator[tuple[Setup, RowResult]]:
        """Many rows run at once, and share batches. The attacks on one row share the model's cached answers."""
        task, table = self.request.task, self.request.table

        def attack_one(row: int, cancel: Cancel) -> list[tuple[Setup, RowResult]]:
            name, text, label = wanted[row][0].model, sample.texts[row], task.labels[table.labels[row]]
            models = {other: source.fresh() for other, source in sources.items()} | {name: model.fresh()}
            config, catalog, settings = self.request.config, self.request.catalog, self.request.settings
            request = Request(text.text, task, (name,), config, catalog, text.premise, label, settings)
            done = []
            for setup in wanted[row]:
                own = request.with_config(attack=setup.attack, attacker=setup.attacker)
                record, (result,) = attack_row(own, row, models, cancel)
                line = record.to_line() if self.keep_texts else None
                edits = tuple((e.start, e.end, e.after) for e in record.runs[0].edits if self.keep_edits)
                done.append((setup, replace(result, cut=text != table.texts[row], record=line, edits=edits)))
            return done

        for done in as_finished(attack_one, wanted, capacity().rows):
            yield from done


def _stored_options(config: AttackConfig) -> dict[str, Any]:
    return {
        "budget": config.budget,
        "seed": config.seed,
        "attacker_draws": config.attacker_draws if ATTACKERS[config.attacker].uses_draws else None,
        "probe": config.probe,
        "edits": config.edits,
        "synonyms": config.synonyms_name,
    } | ({"protect": digest(repr(config.protect).encode(), [])} if config.protect else {})


def _base_fingerprint(model: Model) -> str | None:
    return hub.fingerprint(model.card.base) if isinstance(model, Classifier) else None


def _constraint_fingerprints(edits: str) -> dict[str, str]:
    """The fingerprints of the networks that decide which edits are allowed."""
    kinds: dict[str, Any] = {"embedder": Embedder}
    if EDIT_RULES[edits].constraints:
        kinds |= {"entailment": Entailment, "language_model": LanguageModel}
    return {role: hub.fingerprint(constraint_models().load(kind).source) for role, kind in kinds.items()}
