"""What a user asks for, checked. The checks need no model, so a refusal is immediate."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from hwdemo.attacks import ATTACKERS, ATTACKS, EDIT_RULES, AttackConfig
from hwdemo.attacks.config import PROBES
from hwdemo.core import (
    InputError,
    Record,
    Run,
    Settings,
    Task,
    check_choice,
    check_number,
    check_text,
    is_number,
    normalise,
)
from hwdemo.core.checks import MAX_ATTACKER_DRAWS, MAX_DRAWS, MAX_PROTECTED, PHRASE_CHARACTERS, check_unicode
from hwdemo.core.commands import option
from hwdemo.models import DEFAULT_MODELS, SETTINGS, Catalog, OutsideModel
from hwdemo.text.words import split_words


@dataclass(frozen=True)
class Request:
    """One text, and the models to attack on it. `make_request` checks a user's values."""

    text: str
    task: Task
    models: tuple[str, ...]
    config: AttackConfig
    catalog: Catalog
    premise: str | None = None
    label: str | None = None  # the true label; by default, each model's own answer is attacked
    settings: Settings = field(default_factory=dict)

    @property
    def needed(self) -> list[str]:
        """The models to load."""
        return list(dict.fromkeys(filter(None, [*self.models, ATTACKERS[self.config.attacker].source])))

    def with_text(self, text: object, premise: object, label: object) -> "Request":
        """A copy with another text, premise and label, which are checked."""
        text, premise = check_text(text, limit=self.catalog.text_limit), check_premise(premise, self.task, self.catalog)
        return replace(self, text=text, premise=premise, label=check_label(label, self.task))

    def with_config(self, **changes: Any) -> "Request":
        return replace(self, config=replace(self.config, **changes))

    def to_record(self, targets: int = 0, unreadable: bool = False) -> Record:
        """The request's record, before any run has begun."""
        config = self.config
        return Record(
            task=self.task.name,
            attack=config.attack,
            attacker=config.attacker,
            text=self.text,
            premise=self.premise,
            seed=config.seed,
            budget=config.budget,
            true_label=self.label,
            targets=targets,
            unreadable=unreadable,
            runs=tuple(Run(model, self.text) for model in self.models),
            attacker_draws=config.attacker_draws,
            probe=config.probe,
            synonyms=config.synonyms_name,
            settings=self.settings,
            edits=config.edits,
            protect=tuple(config.protect),
        )


def make_request(
    text: object,
    config: AttackConfig,
    catalog: Catalog,
    task: object = None,
    models: object = None,
    premise: object = None,
    label: object = None,
    settings: object = None,
) -> Request:
    """Check every value and build the request. With no `task`, it is inferred from the models."""
    config, settings = check_config(config), check_settings(settings)
    chosen, names = check_models(task, models, catalog)
    if not names or len(set(names)) < len(names):
        raise InputError("Name at least one model, and each only once.")
    request = Request("", chosen, tuple(names), config, catalog, settings=settings).with_text(text, premise, label)
    for name in request.needed:
        catalog.find(chosen, name)
    return request


def check_config(config: AttackConfig) -> AttackConfig:
    """Check and normalise a config. Names may be in any letter case, and numbers may be strings, as in a link."""
    probe = config.probe.strip("[]") if isinstance(config.probe, str) else config.probe  # as in [MASK]
    return replace(
        config,
        attack=check_choice("attack", config.attack, ATTACKS),
        attacker=check_choice("attacker", config.attacker, ATTACKERS),
        edits=check_choice("edits", config.edits, EDIT_RULES),
        budget=None if config.budget is None else check_number("budget", config.budget, 1),
        seed=check_number("seed", config.seed, 0),
        attacker_draws=check_number("number of attacker draws", config.attacker_draws, 1, MAX_ATTACKER_DRAWS),
        probe=check_choice("probe", probe, PROBES),
        draws=None if config.draws is None else check_number("number of draws", config.draws, 1, MAX_DRAWS),
        protect=_check_protected(config.protect),
    )


def _check_protected(phrases: object) -> tuple[str, ...]:
    """The words and phrases to protect, in lower case and sorted."""
    listed = as_list(() if phrases is None else phrases, "words to protect")
    if len(listed) > MAX_PROTECTED:
        raise InputError(f"There are {len(listed):,} words to protect; the limit is {MAX_PROTECTED:,}.")
    for phrase in listed:
        if not (
            isinstance(phrase, str) and len(phrase.lower()) <= PHRASE_CHARACTERS and split_words(check_unicode(phrase))
        ):
            raise InputError(f"Protect words or phrases of up to {PHRASE_CHARACTERS} characters, not {phrase!r:.60}.")
    return tuple(sorted({" ".join(phrase.lower().split()) for phrase in listed}))


def check_settings(settings: object) -> Settings:
    if not isinstance(settings, Mapping | None):
        raise InputError(f"The settings must map names to values, not be a {type(settings).__name__}.")
    named = {check_choice("setting", name, SETTINGS): value for name, value in (settings or {}).items()}
    return {name: setting.check(named[name]) for name, setting in SETTINGS.items() if name in named}


def check_models(task: object, models: object, catalog: Catalog) -> tuple[Task, list[str]]:
    """The task, and the models' names."""
    given = as_list(DEFAULT_MODELS if models is None else models, "models")
    names = [model.name if isinstance(model, OutsideModel) else model for model in given]
    chosen = catalog.default_task(names) if task is None else catalog.task(task)
    return chosen, [check_choice("model", name, catalog.names) for name in names]


def check_premise(premise: object, task: Task, catalog: Catalog) -> str | None:
    blank = premise is None or (isinstance(premise, str) and not premise.strip())
    if not task.pair:
        if not blank:
            cause = f"The task {task.name} reads one text and takes no premise."
            own = any(model.pair is False for model in catalog.outside.values())
            raise InputError(f"{cause} If your model reads pairs, make it with pair=True." if own else cause, cause)
        return None
    if blank:
        raise InputError(
            f"The task {task.name} needs a premise; the text is the hypothesis. Give it with {option('premise')}.",
            public="Type a premise too: this task needs a premise, and judges the text against it.",
        )
    return check_text(premise, "premise", catalog.text_limit)


def check_label(label: object, task: Task) -> str | None:
    """The label's name. It may be given as an index from 0, unless the task's labels are numbers themselves."""
    if (name := normalise(label)) in map(str, range(len(task.labels))) and not any(map(is_number, task.labels)):
        return task.labels[int(name)]
    return None if label is None else check_choice("label", name, task.labels)


def as_list(values: Any, kind: str) -> list[Any]:
    """One value becomes a list of one. A table or a dict is refused, since it would give only its columns' names."""
    if isinstance(values, Mapping) or getattr(values, "ndim", 1) > 1 or hasattr(values, "column_names"):
        raise InputError(f"The {kind} must be a list or one column of a table, not a {type(values).__name__}.")
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str | bytes) else [values]
