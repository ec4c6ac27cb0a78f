"""Which tasks and models are on offer, and loading one. Only loading needs PyTorch, so the rest answers at once."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from weakref import WeakValueDictionary

from hwdemo.core import (
    NAME,
    TASKS,
    ConstraintModels,
    InputError,
    Model,
    Settings,
    Task,
    check_choice,
    check_path,
    shipped,
)
from hwdemo.core.checks import LOCAL_TEXTS, SERVED_TEXTS, TextLimit
from hwdemo.core.commands import DATA_OPTIONS, command, option, options_of
from hwdemo.models.card import read_card
from hwdemo.models.outside import OutsideModel
from hwdemo.models.specs import DEFAULT_MODELS, DEFENDED, MODELS, PLAIN, model_spec

SHIPPED = shipped("checkpoints")


@dataclass(frozen=True, eq=False)
class Catalog:
    """A folder of checkpoints, and the user's own models beside it. A request can name these and no others."""

    folder: Path | None = None  # None is the shipped one
    outside: Mapping[str, OutsideModel] = field(default_factory=dict)
    served: bool = False  # whether a server's tighter limits on text length apply

    @classmethod
    def of(cls, checkpoints: object = None, models: Iterable[object] = ()) -> Self:
        """Build a catalog from a user's arguments. Only the `OutsideModel`s in `models` are used."""
        outside: dict[str, OutsideModel] = {}
        for model in models:
            if isinstance(model, OutsideModel) and outside.setdefault(model.name, model) is not model:
                raise InputError(f"Two models are named {model.name}. Give each its own name.")
        return cls(None if checkpoints is None else check_path("folder of checkpoints", checkpoints), outside)

    def __post_init__(self) -> None:
        _catalogs[id(self)] = self

    def __reduce__(self) -> tuple[Any, ...]:
        """ZeroGPU pickles a request for a fork. A user's model may not pickle, so the fork looks up its own copy."""
        return (_find_catalog, (id(self),)) if self.outside else (Catalog, (self.folder, {}, self.served))

    @property
    def names(self) -> list[str]:
        """The names of all models that a request may use, whether or not they have a checkpoint."""
        return [*self.outside, *MODELS]

    @property
    def text_limit(self) -> TextLimit:
        """The limit on a text's length. An outside model's own limit on tokens is checked when it is loaded."""
        return SERVED_TEXTS if self.served else LOCAL_TEXTS._replace(tokens=None) if self.outside else LOCAL_TEXTS

    def task(self, name: object) -> Task:
        if isinstance(name, str) and name in TASKS:
            return TASKS[name]
        try:
            return (tasks := self._known_tasks())[check_choice("task", name, tasks)]
        except InputError as error:
            advice = f"Your own task needs {option('checkpoints', 'DIR')}."
            advice = f"{self.folder} has no checkpoint of it." if self.folder else advice
            raise InputError(f"{error} {advice}", public=error.public) from error

    def default_task(self, models: Iterable[object]) -> Task:
        """SST-2, unless the models include one of the user's own: then the task that has its classes."""
        if not (first := next((self.outside[name] for name in map(str, models) if name in self.outside), None)):
            return TASKS["sst2"]
        return max(
            filter(first.fits, self._known_tasks().values()), key=lambda task: bool(self._checkpoints(task.name))
        )

    def tasks(self) -> list[Task]:
        """The tasks that have a model, the default task first."""
        if not (tasks := [task for task in self._known_tasks().values() if self.models(task)]):
            advice = command("train", "--out", self.folder)
            raise InputError(f"{self.folder} has no checkpoint. Train some with: {advice}")
        first = self.default_task(self.outside)
        return sorted(tasks, key=lambda task: task != first)

    def models(self, task: Task) -> list[str]:
        own = [name for name, model in self.outside.items() if model.fits(task)]
        return own + [folder.name for folder in self._checkpoints(task.name)]

    def default_models(self, task: Task) -> list[str]:
        """The user's own model and REG+AS; or ORIG and REG+AS; or else whichever two there are."""
        models = self.models(task)
        wanted = sorted(models, key=lambda m: (m not in self.outside, m != DEFENDED.name, m not in DEFAULT_MODELS))
        return [model for model in models if model in wanted[:2]]

    def find(self, task: Task, model: str) -> Path:
        """A model's checkpoint folder, which an outside model does not use. Raises if the task has no such model."""
        folder, own = self._root / task.name / model, self.outside.get(model)
        if own.fits(task) if own else folder.is_dir():
            return folder
        if own:
            raise _mismatch(own, task)
        if (owner := self.outside.get(task.name)) and not self._checkpoints(task.name):
            classes = ", ".join(owner.labels)
            raise _other_classes(f"hwdemo has no {model} for the classes of {task.name}, which are {classes}.")
        source = f"is in {self.folder}" if self.folder else "comes with hwdemo"
        raise InputError(
            f"No checkpoint of {model} for {task.name} {source}. Train it with: {self._training_command(task, model)}",
            public=f"This server has no checkpoint of {model} for {task.name}.",
        )

    def trained_settings(self, task: Task, model: str) -> Settings:
        settings = model_spec(model).settings
        defence = read_card(self.find(task, model)).defence if settings else None
        return {setting.name: getattr(defence, setting.attribute, False) for setting in settings}

    def changed_settings(self, task: Task, model: str, settings: Settings) -> Settings:
        """The subset of `settings` that makes this model differ from its checkpoint."""
        trained = self.trained_settings(task, model) if settings else {}
        active = {s.name for s in model_spec(model).settings if not s.needs or (trained | settings).get(s.needs)}
        return {name: value for name, value in settings.items() if name in active and trained[name] != value}

    def load(self, task: Task, model: str, settings: Settings | None = None) -> Model:
        """The model, for one run. Its weights are shared with other runs, and stay in memory for a while."""
        folder = self.find(task, model)
        if own := self.outside.get(model):
            return own.for_task(task)

        from hwdemo.models.loading import load_classifier

        return load_classifier(task, model, folder, self.changed_settings(task, model, settings or {}))

    def load_together(self, task: Task, names: Iterable[str], settings: Settings) -> dict[str, Model]:
        """The models of a race. They stay in memory, however many they are, until a race needs another."""
        models = {name: self.load(task, name, settings) for name in names}
        held = {(self.folder, task.name, name): model for name, model in models.items()}
        if not held.keys() <= _latest_race.keys():
            _latest_race.clear()
        _latest_race.update(held)
        return models

    @staticmethod
    def constraint_models() -> ConstraintModels:
        from hwdemo.models.constraint_models import constraint_models

        return constraint_models()

    @property
    def _root(self) -> Path:
        return self.folder or SHIPPED

    def _checkpoints(self, task: str) -> list[Path]:
        return list(filter(Path.is_dir, (self._root / task / name for name in MODELS)))

    def _known_tasks(self) -> dict[str, Task]:
        """The paper's tasks, those that checkpoints describe, and one for each outside model that fits none."""
        tasks = dict(TASKS)
        for name in sorted(folder.name for folder in self._root.glob("*") if NAME.fullmatch(folder.name)):
            if name not in tasks and (folders := self._checkpoints(name)):
                card = read_card(folders[0])
                tasks[name] = _own_task(name, tuple(card.labels), card.pair)
        for name, model in self.outside.items():
            if not any(map(model.fits, tasks.values())):
                own = name if name not in tasks else f"{name[:36]}-own"
                tasks[own] = _own_task(own, tuple(model.labels), bool(model.pair))
        return tasks

    def _training_command(self, task: Task, model: str) -> str:
        """The command that trains a missing model, on the same data as one that is already in the folder."""
        words = ["train", "--task", task.name, "--model", model]
        if self.folder:
            for sibling in self._checkpoints(task.name)[:1]:
                shared = ("--data", *DATA_OPTIONS, "--labels", "--base", "--recipe")
                words += options_of(read_card(sibling).command, shared)
                words += ["--start-from", str(sibling)] if sibling.name == PLAIN.name else []
            words += ["--out", str(self.folder)]
        return command(*words)


_catalogs: WeakValueDictionary[int, Catalog] = WeakValueDictionary()
_latest_race: dict[tuple[Path | None, str, str], Model] = {}


def _find_catalog(number: int) -> Catalog:
    return _catalogs[number]


def _own_task(name: str, labels: tuple[str, ...], pair: bool) -> Task:
    return Task(name, name, labels, pair, no_label=("-",) if pair else ())


def _other_classes(cause: str) -> InputError:
    advice = f"If they mean a task’s classes, name them in the model’s own order, with {option('labels')}."
    return InputError(f"{cause} {advice}", public=cause)


def _mismatch(model: OutsideModel, task: Task) -> InputError:
    if set(model.labels) == set(task.labels):
        cause = f"The task {task.name} reads {'pairs' if task.pair else 'single texts'}, unlike {model.name}."
        return InputError(f"{cause} If that model can, make it with pair={task.pair}.", public=cause)
    theirs, ours = ", ".join(model.labels), ", ".join(task.labels)
    return _other_classes(f"{model.name} has the classes {theirs}, and {task.name} has {ours}.")
