"""A comparison's options, checked. This needs no model, so a refusal is immediate."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from hwdemo import catalog
from hwdemo.data.labels import is_number, normalise
from hwdemo.errors import InputError
from hwdemo.language.thesaurus import WORDNET, Thesaurus, read_thesaurus
from hwdemo.limits import ATTACKER_DRAWS, MOST_ATTACKER_DRAWS, check_choice, check_number, check_text
from hwdemo.settings import Settings, check_settings
from hwdemo.tasks import ATTACKERS, ATTACKS, DEFAULT_MODELS, MODELS, PROBES, Task


@dataclass(frozen=True)
class Options:
    """What a comparison and an evaluation have in common."""

    budget: int | None = None
    seed: int = 0
    attacker_draws: int = ATTACKER_DRAWS
    probe: str = "unk"
    thesaurus: Thesaurus | None = None
    settings: Settings = field(default_factory=dict)

    @property
    def synonyms(self) -> str:
        return self.thesaurus.fingerprint if self.thesaurus else WORDNET


@dataclass(frozen=True)
class Request:
    text: str
    task: Task
    attack: str
    models: tuple[str, ...]
    premise: str | None
    label: str | None
    attacker: str
    options: Options
    checkpoints: catalog.Root

    @property
    def needed(self) -> list[str]:
        """The models to load."""
        return list(dict.fromkeys([*self.models, *["orig"] * (self.attacker == "transfer")]))


def check_options(
    budget: object = None,
    seed: object = 0,
    attacker_draws: object = ATTACKER_DRAWS,
    probe: object = "unk",
    synonyms: object = None,
    settings: object = None,
) -> Options:
    return Options(
        None if budget is None else check_number("budget", budget, 1),
        check_number("seed", seed, 0),
        check_number("number of attacker draws", attacker_draws, 1, MOST_ATTACKER_DRAWS),
        check_choice("probe", probe.strip("[]") if isinstance(probe, str) else probe, PROBES),
        read_thesaurus(synonyms),
        check_settings(settings),
    )


def check_request(
    text: object,
    task: object = "sst2",
    attack: object = "pwws",
    models: object = DEFAULT_MODELS,
    premise: object = None,
    label: object = None,
    attacker: object = "standard",
    checkpoints: catalog.Root = None,
    **options: Any,
) -> Request:
    chosen = catalog.get_task(task, checkpoints)
    names = tuple(check_choice("model", name, MODELS) for name in as_list(models, "models"))
    if not names or len(set(names)) < len(names):
        raise InputError("Name at least one model, and each only once.")
    request = Request(
        check_text(text),
        chosen,
        check_choice("attack", attack, ATTACKS),
        names,
        check_premise(chosen, premise),
        None if label is None else check_label(chosen, label),
        check_choice("attacker", attacker, ATTACKERS),
        check_options(**options),
        checkpoints,
    )
    for name in request.needed:
        catalog.find(chosen.name, name, checkpoints)
    return request


def check_premise(task: Task, premise: object) -> str | None:
    if not task.pair:
        if premise not in (None, ""):
            raise InputError(f"The task {task.name} reads one text and takes no premise.")
        return None
    if premise is None or (isinstance(premise, str) and not premise.strip()):
        raise InputError(f"The task {task.name} needs a premise; the text is the hypothesis.")
    return check_text(premise, "premise")


def check_label(task: Task, label: object) -> str:
    """By name or, unless the names are numbers themselves, by number from 0."""
    name = normalise(label)
    if name not in task.labels and name in map(str, range(len(task.labels))) and not any(map(is_number, task.labels)):
        return task.labels[int(name)]
    return check_choice("label", name, task.labels)


def as_list(values: Any, kind: str) -> list[Any]:
    """Iterating over a table or a dict would give its columns' names."""
    if isinstance(values, Mapping) or getattr(values, "ndim", 1) > 1 or hasattr(values, "column_names"):
        raise InputError(
            f"The {kind} must be a list or one column, such as table['text'], not a {type(values).__name__}."
        )
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str | bytes) else [values]
