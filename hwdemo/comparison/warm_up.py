"""What a server offers by default, and a small request that warms it up."""

from hwdemo.comparison.request import Request
from hwdemo.core import InputError
from hwdemo.core.commands import command
from hwdemo.models import DEFAULT_MODELS, DEFENDED, catalog


def default_models(task: str, checkpoints: catalog.Root) -> list[str]:
    """The user's own model and REG+AS; or ORIG and REG+AS; or else whichever two there are."""
    models, outside = catalog.list_models(task, checkpoints), catalog.library(checkpoints).outside
    wanted = sorted(models, key=lambda name: (name not in outside, name != DEFENDED.name, name not in DEFAULT_MODELS))
    return [model for model in models if model in wanted[:2]]


def served_tasks(checkpoints: catalog.Root) -> list[str]:
    if not (tasks := catalog.list_tasks(checkpoints)):
        folder = catalog.library(checkpoints).folder
        raise InputError(f"{folder} has no checkpoint. Train some with: {command('train', '--out', folder)}")
    first = catalog.default_task(checkpoints, catalog.library(checkpoints).outside)
    return sorted(tasks, key=lambda task: task != first)


def trial(task: str, checkpoints: catalog.Root, models: list[str] | None = None) -> Request:
    """A small comparison that uses every part."""
    text = "a good actor played"
    premise = text if catalog.get_task(task, checkpoints).pair else None
    models = models or default_models(task, checkpoints)
    return Request(
        text=text, task=task, attack="textfooler", models=models, premise=premise, checkpoints=checkpoints, budget=8
    )
