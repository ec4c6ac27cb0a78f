"""Fetch, load and compile what the page needs."""

from threading import Event

from more_itertools import last

from hwdemo import catalog
from hwdemo.commands import command
from hwdemo.errors import InputError
from hwdemo.request import Request, check_request
from hwdemo.tasks import DEFAULT_MODELS


def default_models(task: str, checkpoints: catalog.Root) -> list[str]:
    """ORIG and REG+AS, or else whichever two there are."""
    models = catalog.list_models(task, checkpoints)
    return [model for model in models if model in sorted(models, key=lambda name: name not in DEFAULT_MODELS)[:2]]


def served_tasks(checkpoints: catalog.Root) -> list[str]:
    if not (tasks := catalog.list_tasks(checkpoints)):
        raise InputError(
            f"{checkpoints} holds no checkpoint. Train some with: {command('train', '--out', checkpoints)}"
        )
    return tasks


def trial(task: str, checkpoints: catalog.Root, models: list[str] | None = None) -> Request:
    """A small comparison that uses every part."""
    text = "good actors played"
    premise = text if catalog.get_task(task, checkpoints).pair else None
    models = models or default_models(task, checkpoints)
    return check_request(text, task, "textfooler", models, premise, checkpoints=checkpoints, budget=8)


def prepare(checkpoints: catalog.Root) -> None:
    from hwdemo.comparing import run_request

    for task in served_tasks(checkpoints):
        for model in catalog.list_models(task, checkpoints):
            print(f"Trying {model} for {task}", flush=True)
            last(run_request(trial(task, checkpoints, [model]), Event()))
    print("Ready. hwdemo now works without a network.")
