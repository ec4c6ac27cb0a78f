"""Which tasks and models a folder of checkpoints offers. This needs no PyTorch, so it answers at once."""

from pathlib import Path

from hwdemo.core import NAME, TASKS, InputError, Settings, Task, check_choice, shipped
from hwdemo.core.commands import DATA_OPTIONS, command, options_of
from hwdemo.models.card import read_card
from hwdemo.models.entries import BertEntry, Loaded, ModelEntry
from hwdemo.models.registry import MODELS, PLAIN

SHIPPED = shipped("checkpoints")

Root = Path | str | None  # a folder of checkpoints; None is the shipped one


def _root(checkpoints: Root) -> Path:
    return SHIPPED if checkpoints is None else Path(checkpoints).expanduser()


def entry(name: str, checkpoints: Root = None) -> ModelEntry:
    return MODELS[name]


def list_models(task: str, checkpoints: Root = None) -> list[str]:
    return [name for name, entry in MODELS.items() if entry.exists(task, _root(checkpoints) / task / name)]


def list_tasks(checkpoints: Root = None) -> list[str]:
    """Those with a model: the paper's first, then the user's own."""
    found = sorted(folder.name for folder in _root(checkpoints).glob("*") if NAME.fullmatch(folder.name))
    return [task for task in dict.fromkeys([*TASKS, *found]) if list_models(task, checkpoints)]


def get_task(name: object, checkpoints: Root = None) -> Task:
    """One of the paper's tasks, or a user's own as its checkpoints describe it."""
    if isinstance(name, str) and name in TASKS:
        return TASKS[name]
    try:
        task = check_choice("task", name, dict.fromkeys([*TASKS, *list_tasks(checkpoints)]))
    except InputError as error:
        where = f"{checkpoints} has no checkpoint of it." if checkpoints else "Your own task needs --checkpoints DIR."
        raise InputError(f"{error} {where}", public=error.public) from error
    if task in TASKS:
        return TASKS[task]
    card = read_card(find(task, list_models(task, checkpoints)[0], checkpoints))
    return Task(task, task, tuple(card.labels), card.pair, no_label=("-",) if card.pair else ())


def find(task: str, model: str, checkpoints: Root = None) -> Path:
    """The folder of a model that exists for this task."""
    if MODELS[model].exists(task, folder := _root(checkpoints) / task / model):
        return folder
    if not isinstance(MODELS[model], BertEntry):
        raise InputError(f"The model {model} does not do the task {task}.")
    source = "comes with hwdemo" if checkpoints is None else f"is in {checkpoints}"
    raise InputError(
        f"No checkpoint of {model} for {task} {source}. Train it with: {_training_command(task, model, checkpoints)}",
        public=f"This server has no checkpoint of {model} for {task}.",
    )


def load(task: Task, model: str, checkpoints: Root = None, settings: Settings | None = None) -> Loaded:
    return MODELS[model].load(task, find(task.name, model, checkpoints), settings or {})


def _training_command(task: str, model: str, checkpoints: Root) -> str:
    """It uses the data of a model that is already there."""
    words = ["train", "--task", task, "--model", model]
    if checkpoints is not None:
        folders = (_root(checkpoints) / task / name for name in list_models(task, checkpoints))
        if sibling := next(filter(Path.is_dir, folders), None):
            words += options_of(read_card(sibling).command, ("--data", *DATA_OPTIONS, "--labels", "--base", "--recipe"))
            words += ["--start-from", str(sibling)] if sibling.name == PLAIN.name else []
        words += ["--out", str(_root(checkpoints))]
    return command(*words)
