"""The Python API. Input is checked before anything heavy is imported, so a refusal is immediate."""

import os
import secrets
import tempfile
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, nullcontext
from pathlib import Path
from threading import Event
from typing import Any

from hwdemo.attacks import AttackConfig
from hwdemo.attacks.recipes import list_candidates
from hwdemo.attacks.running import search_space
from hwdemo.attacks.searching import QUERIES
from hwdemo.comparison import make_request, open_record, run_request
from hwdemo.comparison.request import as_list, check_config, check_models, check_premise, check_settings
from hwdemo.comparison.running import check_length
from hwdemo.core import (
    Cancel,
    Input,
    InputError,
    ModelError,
    Record,
    Settings,
    at_index,
    check_number,
    check_path,
    check_text,
    final,
)
from hwdemo.core.checks import ATTACKER_DRAWS, MAX_DRAWS, MAX_WAITING, check_switch
from hwdemo.core.draws import generators
from hwdemo.data.labels import format_label_map
from hwdemo.data.loading import Layout
from hwdemo.evaluation.request import AUDIT_ROWS, make_audit_request, make_evaluation_request
from hwdemo.evaluation.results import CLEAN
from hwdemo.findings import paper
from hwdemo.models import DEFAULT_MODELS, DEFENDED, Catalog, OutsideModel
from hwdemo.models.head import check_cutoff
from hwdemo.text.thesaurus import read_thesaurus
from hwdemo.views.audit import Audit
from hwdemo.views.comparison import Comparison
from hwdemo.views.report import Report

AnyPath = str | os.PathLike[str]
Models = Sequence[str | OutsideModel]
Synonyms = AnyPath | Mapping[str, list[str]]


def predict(
    texts: str | Iterable[str],
    task: str | None = None,
    model: str | OutsideModel = DEFENDED.name,
    premises: Iterable[str] | None = None,
    seed: int | None = None,
    *,
    draws: int = 1,
    settings: Settings | None = None,
    checkpoints: AnyPath | None = None,
) -> list[dict[str, float]]:
    """One {label: probability} for each text: the mean of `draws` answers, which are fresh unless `seed` is given."""
    catalog, listed = Catalog.of(checkpoints, [model]), as_list(texts, "texts")
    chosen, (name,) = check_models(task, [model], catalog)
    draws = check_number("number of draws", draws, 1, MAX_DRAWS)
    seed = secrets.randbits(64) if seed is None else check_number("seed", seed, 0)
    given = as_list(() if premises is None else premises, "premises") or [None] * len(listed)
    if len(given) != len(listed):
        raise InputError(f"Give one premise for each text, not {len(given)} for {len(listed)}.")
    inputs = []
    for index, (premise, text) in enumerate(zip(given, listed, strict=True)):
        with at_index(index, len(listed)):
            inputs.append(Input(check_text(text, limit=catalog.text_limit), check_premise(premise, chosen, catalog)))
    loaded = catalog.load(chosen, name, check_settings(settings))
    check_length(inputs, loaded, catalog)
    if not (asked := inputs * (draws if loaded.random else 1)):
        return []
    answers = loaded(asked, generators(seed, "predict", asked)).reshape(-1, len(inputs), len(chosen.labels))
    return [dict(zip(chosen.labels, answer, strict=True)) for answer in answers.mean(axis=0).tolist()]


def compare(
    text: str,
    task: str | None = None,
    attack: str = "pwws",
    models: Models = DEFAULT_MODELS,
    premise: str | None = None,
    label: str | int | None = None,
    attacker: str = "standard",
    budget: int | None = None,
    seed: int = 0,
    attacker_draws: int = ATTACKER_DRAWS,
    probe: str = "unk",
    settings: Settings | None = None,
    edits: str = "meaning",
    synonyms: Synonyms | None = None,
    checkpoints: AnyPath | None = None,
    *,
    draws: int | None = None,
    protect: Sequence[str] = (),
) -> Comparison:
    """Attack each model on one text, and return the record. Bad input raises `InputError`.

    With no `task` it is SST-2, or the task that has the classes of your own model. With no true `label`, each model
    defends its own answer. `budget` is the most queries for each model. A random model is drawn from until its
    verdict is decided, or else `draws` times. docs/python.md lists every choice.
    """
    updates = watch(
        text,
        task,
        attack,
        models,
        premise,
        label,
        attacker,
        budget,
        seed,
        attacker_draws,
        probe,
        settings,
        edits,
        synonyms,
        checkpoints,
        draws=draws,
        protect=protect,
    )
    return final(updates)


def watch(
    text: str,
    task: str | None = None,
    attack: str = "pwws",
    models: Models = DEFAULT_MODELS,
    premise: str | None = None,
    label: str | int | None = None,
    attacker: str = "standard",
    budget: int | None = None,
    seed: int = 0,
    attacker_draws: int = ATTACKER_DRAWS,
    probe: str = "unk",
    settings: Settings | None = None,
    edits: str = "meaning",
    synonyms: Synonyms | None = None,
    checkpoints: AnyPath | None = None,
    *,
    draws: int | None = None,
    protect: Sequence[str] = (),
    cancel: Cancel | None = None,
) -> Iterator[Comparison]:
    """`compare`, yielding the record as it grows. Setting `cancel` ends the attacks."""
    if cancel is not None and not hasattr(cancel, "is_set"):
        raise InputError(f"`cancel` must be a threading.Event, not {cancel!r:.60}.")
    config = AttackConfig(
        attack, attacker, edits, budget, seed, attacker_draws, probe, read_thesaurus(synonyms), draws, protect
    )
    models = _listed(models)
    request = make_request(text, config, Catalog.of(checkpoints, models), task, models, premise, label, settings)
    return _as_comparisons(run_request(request, cancel or Event()))


def candidates(
    text: str, edits: str = "meaning", *, synonyms: Synonyms | None = None, protect: Sequence[str] = ()
) -> list[dict[str, str | int | list[str]]]:
    """For each word that an attack may change: its `word`, `start` and `end`, and its `synonyms` and `typos`."""
    catalog = Catalog.of(None)
    source = Input(check_text(text, limit=catalog.text_limit))
    config = check_config(AttackConfig(edits=edits, synonyms=read_thesaurus(synonyms), protect=protect))
    return list_candidates(search_space(source, config, catalog.constraint_models()))


def load(path: AnyPath) -> Comparison:
    """A comparison that was saved as JSON."""
    try:
        return Comparison.of(open_record(check_path("file to load", path).read_bytes()))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def evaluate(
    data: Any = None,
    task: str | None = None,
    models: Models = DEFAULT_MODELS,
    attacks: Sequence[str] = (CLEAN, *paper.ATTACKS),
    limit: int | None = None,
    *,
    attackers: Sequence[str] = ("standard",),
    draws: int | None = None,
    unseen: bool = False,
    split: str = "test",
    text_column: str | None = None,
    label_column: str | None = None,
    premise_column: str | None = None,
    label_map: Mapping[Any, Any] | str | None = None,
    out: AnyPath | None = None,
    budget: int | None = None,
    seed: int = 0,
    attacker_draws: int = ATTACKER_DRAWS,
    probe: str = "unk",
    settings: Settings | None = None,
    edits: str = "paper",
    synonyms: Synonyms | None = None,
    protect: Sequence[str] = (),
    checkpoints: AnyPath | None = None,
) -> Report:
    """Attack the rows of a path, a DataFrame or a Dataset. With `out`, a second call resumes from the rows there."""
    out = None if out is None else check_path("folder for the results", out)
    layout = _layout(text_column, label_column, premise_column, label_map)
    models, thesaurus = _listed(models), read_thesaurus(synonyms)
    request = make_evaluation_request(
        data,
        layout,
        AttackConfig(
            edits=edits,
            budget=budget,
            seed=seed,
            attacker_draws=attacker_draws,
            probe=probe,
            synonyms=thesaurus,
            draws=draws,
            protect=protect,
        ),
        Catalog.of(checkpoints, models),
        split=split,
        task=task,
        models=models,
        attacks=attacks,
        attackers=attackers,
        settings=settings,
        limit=limit,
        unseen=unseen,
    )

    from hwdemo.evaluation.running import Evaluation  # imports PyTorch

    with tempfile.TemporaryDirectory() if out is None else nullcontext(out) as folder:
        return Report(request, Evaluation(request, Path(folder), need_texts=True).run())


def audit(
    data: Any = None,
    models: Models = DEFAULT_MODELS,
    limit: int | None = AUDIT_ROWS,
    budget: int = QUERIES,
    only: str | int | None = None,
    sources: Models = (),
    *,
    task: str | None = None,
    unseen: bool = False,
    split: str = "test",
    text_column: str | None = None,
    label_column: str | None = None,
    premise_column: str | None = None,
    label_map: Mapping[Any, Any] | str | None = None,
    out: AnyPath | None = None,
    seed: int = 0,
    settings: Settings | None = None,
    synonyms: Synonyms | None = None,
    protect: Sequence[str] = (),
    checkpoints: AnyPath | None = None,
) -> Audit:
    """Each model's accuracy under our strongest attacks. `data` and the keyword options are as in `evaluate`.

    `budget` is for each attack on each row. With `only`, only rows of that class are used. `sources` are further
    models to search on, whose texts are then tried on `models`.
    """
    out = None if out is None else check_path("folder for the results", out)
    models, sources = _listed(models), as_list(() if sources is None else sources, "sources")
    request = make_audit_request(
        data,
        _layout(text_column, label_column, premise_column, label_map),
        AttackConfig(budget=budget, seed=seed, synonyms=read_thesaurus(synonyms), protect=protect),
        Catalog.of(checkpoints, [*models, *sources]),
        sources=sources,
        only=only,
        split=split,
        task=task,
        models=models,
        settings=settings,
        limit=limit,
        unseen=unseen,
    )

    from hwdemo.evaluation.audit import run_audit  # imports PyTorch

    with tempfile.TemporaryDirectory() if out is None else nullcontext(out) as folder:
        return Audit(request, *run_audit(request, Path(folder)))


def from_pretrained(
    source: Any,
    labels: Iterable[Any] | None = None,
    name: str | None = None,
    *,
    pair: bool | None = None,
    label: str | None = None,
    threshold: float | None = None,
    tokenizer: Any = None,
) -> OutsideModel:
    """A sequence classifier: its name on the hub, its folder, a pipeline, or a loaded model with its `tokenizer`.

    `labels` names its classes in its own order. With `label`, it decides whether that class is above `threshold`.
    """
    cutoff, pair = check_cutoff(label, threshold), None if pair is None else check_switch("`pair`", pair)
    if hasattr(source, "save_pretrained"):
        from hwdemo.models.transformer import from_loaded  # imports PyTorch

        return from_loaded(source, tokenizer, labels, name, pair, cutoff)
    folder = check_path("model’s name or folder", source)
    if not folder.is_dir() and (isinstance(source, Path) or str(source).startswith((".", "/", "~"))):
        raise ModelError(f"There is no folder {source}.")
    if tokenizer is not None:
        raise InputError("`tokenizer` is for a loaded model. One that is named brings its own.")

    from hwdemo.models.transformer import Transformer  # imports PyTorch

    return Transformer(str(folder.resolve()) if folder.is_dir() else str(source), labels, name, pair, cutoff)


def serve(
    models: Iterable[OutsideModel] = (),
    checkpoints: AnyPath | None = None,
    port: int | None = None,
    queue: int = MAX_WAITING,
) -> None:
    """Serve the page, with these models beside ours, until it is interrupted."""
    given = as_list(models, "models")
    if not all(isinstance(model, OutsideModel) for model in given):
        raise InputError("Make the models with from_pretrained or from_function. hwdemo’s own are served anyway.")
    catalog, queue = Catalog.of(checkpoints, given), check_number("queue", queue, 1, 1000)
    port = None if port is None else check_number("port", port, 0, 65535)

    from hwdemo.web import server  # imports Gradio

    server.serve(catalog, queue, port)


def _layout(text: object, label: object, premise: object, label_map: Mapping[Any, Any] | str | None) -> Layout:
    mapping = format_label_map(label_map) if isinstance(label_map, Mapping) else label_map
    return Layout(*(None if name is None else str(name) for name in (text, label, premise, mapping)))


def _listed(models: Models | None) -> Models:
    return DEFAULT_MODELS if models is None else as_list(models, "models")


def _as_comparisons(records: Generator[Record, None, None]) -> Iterator[Comparison]:
    """Closing this closes `records`, which ends the attacks."""
    with closing(records):
        yield from map(Comparison.of, records)
