"""What a user asks to evaluate, checked. The checks need no model, so a refusal is immediate."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from hwdemo.attacks import ATTACKERS, ATTACKS, AttackConfig
from hwdemo.attacks.rules import MEANING
from hwdemo.comparison.request import as_list, check_config, check_label, check_models, check_settings
from hwdemo.core import InputError, Settings, Task, check_choice, check_number, check_path
from hwdemo.core.checks import check_switch
from hwdemo.core.commands import option
from hwdemo.data.labels import format_label_map, parse_label_map
from hwdemo.data.loading import Layout, load_splits, to_splits
from hwdemo.data.splits import Split
from hwdemo.data.tables import read_frame
from hwdemo.evaluation.audited import LOST
from hwdemo.evaluation.results import CLEAN
from hwdemo.models import Catalog

AUDIT_ROWS = 200


@dataclass(frozen=True)
class EvaluationRequest:
    task: Task
    table: Split
    models: Sequence[str]
    attacks: Sequence[str]  # each is run with each attacker, overriding the attack and attacker in `config`
    attackers: Sequence[str]
    config: AttackConfig
    catalog: Catalog
    settings: Settings
    limit: int | None = None
    unseen: bool = False  # leave out the rows that any of the models was trained on


def make_evaluation_request(
    data: Any,
    layout: Layout,
    config: AttackConfig,
    catalog: Catalog,
    *,
    split: object,
    task: object,
    models: object,
    attacks: object,
    attackers: object,
    settings: object,
    limit: object,
    unseen: object,
) -> EvaluationRequest:
    """Checks every value, and then reads the data."""
    config, settings, unseen = check_config(config), check_settings(settings), check_switch("`unseen`", unseen)
    chosen, names = check_models(task, models, catalog)
    models = _names("model", names, catalog.names)
    attacks, attackers = _names("attack", attacks, [CLEAN, *ATTACKS]), _names("attacker", attackers, ATTACKERS)
    limit = None if limit is None else check_number("limit", limit, 1)
    for model in models:
        catalog.find(chosen, model)
    if data is None or isinstance(data, str | os.PathLike):
        split = check_choice("split", split, ("test", "validation"))
        table = load_splits(chosen, None if data is None else check_path("data", data), split, layout=layout)[split]
    else:
        frame = read_frame(data, layout.columns(chosen.pair))
        table = next(to_splits(chosen, [frame], parse_label_map(layout.label_map)))
    if task is None and table.by_number:
        _require_one_order(chosen, table, catalog)
    return EvaluationRequest(chosen, table, models, attacks, attackers, config, catalog, settings, limit, unseen)


@dataclass(frozen=True)
class AuditRequest:
    evaluation: EvaluationRequest  # its attacks are not used
    sources: Sequence[str]  # models that are searched on, but not audited
    only: str | None  # the class whose rows are attacked


def make_audit_request(
    data: Any, layout: Layout, config: AttackConfig, catalog: Catalog, *, sources: object, only: object, **options: Any
) -> AuditRequest:
    """`options` are those of `make_evaluation_request`, without its attacks and attackers."""
    config = replace(config, edits=MEANING.name, search_above=LOST, budget=check_number("budget", config.budget, 1))
    task, models = check_models(options["task"], options["models"], catalog)
    _, names = check_models(task.name, () if sources is None else sources, catalog)
    for name in names:
        catalog.find(task, name)
    only = check_label(only, task)
    request = make_evaluation_request(data, layout, config, catalog, attacks=CLEAN, attackers="standard", **options)
    return AuditRequest(request, [name for name in dict.fromkeys(names) if name not in models], only)


def _names(kind: str, given: Any, choices: Iterable[str]) -> list[str]:
    if not (names := [check_choice(kind, name, list(choices)) for name in as_list(given, f"{kind}s")]):
        raise InputError(f"Name at least one {kind}.")
    return list(dict.fromkeys(names))


def _require_one_order(task: Task, table: Split, catalog: Catalog) -> None:
    """Refuse numeric labels if a user's model orders its classes unlike the inferred task, as they are ambiguous."""
    for model in catalog.outside.values():
        if model.labels != task.labels:
            theirs, ours = (format_label_map(dict(enumerate(labels))) for labels in (model.labels, task.labels))
            raise InputError(
                f"The labels in {table.source} are numbers, which {model.name} reads as {theirs} and the task "
                f"{task.name} as {ours}. Say which with {option('label_map')}."
            )
