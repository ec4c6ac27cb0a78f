"""What a server offers by default, and a small request that warms it up."""

from hwdemo.comparison.request import Request
from hwdemo.core import InputError
from hwdemo.core.commands import command
from hwdemo.models import DEFAULT_MODELS, catalog


def default_models(task: str, checkpoints: catalog.Root) -> list[str]:
    """ORIG and REG+AS, or else whichever two there are."""
    models = catalog.list_models(task, checkpoints)
    return [model for model in models if model in sorted(models, key=lambda name: name not in DEFAULT_MODELS)[:2]]


def served_tasks(checkpoints: catalog.Root) -> list[str]:
    if not (tasks := catalog.list_tasks(checkpoints)):
        raise InputError(f"{checkpoints} has no checkpoint. Train some with: {command('train', '--out', checkpoints)}")
    return tasks


def trial(task: str, checkpoints: catalog.Root, models: list[str] | None = None) -> Request:
    """A small comparison that uses every part."""
    text = "a good actor played"
    premise = text if catalog.get_task(task, checkpoints).pair else None
    models = models or default_models(task, checkpoints)
    return Request(
        text=text, task=task, attack="textfooler", models=models, premise=premise, checkpoints=checkpoints, budget=8
    )
