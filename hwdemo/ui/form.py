"""The controls' values as a request, and as a link. They come from a browser, so nothing about them is trusted."""

from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, urlencode

from hwdemo import catalog
from hwdemo.limits import ATTACKER_DRAWS, MOST_QUERIES, check_choice, check_number
from hwdemo.record import Comparison
from hwdemo.request import Request, check_request
from hwdemo.settings import NAMES, RANGES
from hwdemo.tasks import ATTACKS

Form = dict[str, Any]

ALL = "all"
NO_LABEL = ""
AS_TRAINED = "as trained"
SWITCH = {AS_TRAINED: None, "on": True, "off": False}
LINKED = ("task", "text", "premise", "attack", "attacker", "attacker_draws", "probe", "label", "budget", "seed")
SLIDERS = ("attacker_draws", *RANGES)


def check_served(*args: Any, **options: Any) -> Request:
    """`check_request`, within a server's limit."""
    request = check_request(*args, **options)
    check_number("budget", request.options.budget or 1, 1, MOST_QUERIES)
    return request


def to_requests(form: Form, defaults: Form, checkpoints: catalog.Root) -> list[Request]:
    """One for each chosen attack. A setting counts only once its control has been moved."""
    task = catalog.get_task(form["task"], checkpoints)
    settings = {
        name: _number(form[name]) if name in RANGES else SWITCH[check_choice("setting", form[name], SWITCH)]
        for name in NAMES
        if form[name] != defaults[name]
    }
    models = [form["left"], *[form["right"]] * (form["right"] != form["left"])]
    return [
        check_served(
            form["text"],
            task.name,
            attack,
            models,
            form["premise"] if task.pair else None,
            form["label"] or None,
            form["attacker"],
            checkpoints,
            budget=_number(form["budget"]),
            seed=_number(form["seed"]) or 0,
            attacker_draws=_number(form["attacker_draws"]) or ATTACKER_DRAWS,
            probe=form["probe"],
            settings=settings,
        )
        for attack in (ATTACKS if form["attack"] == ALL else [form["attack"]])
    ]


def to_link(comparison: Comparison, all_three: bool) -> str:
    """The query string that restores a run's set-up."""
    named = vars(comparison) | {"label": comparison.true_label, "attack": ALL if all_three else comparison.attack}
    fields = {name: named[name] for name in LINKED} | {"models": ",".join(run.model for run in comparison.runs)}
    fields |= {
        name: value if name in RANGES else ("off", "on")[bool(value)] for name, value in comparison.settings.items()
    }
    return urlencode({name: value for name, value in fields.items() if value is not None})


def from_link(link: str) -> Form:
    parameters = dict(parse_qsl(link, keep_blank_values=True))
    form: Form = {name: parameters[name] for name in (*LINKED, *NAMES) if name in parameters}
    if "models" in parameters:
        models = parameters["models"].split(",")
        form |= {"left": models[0], "right": models[-1]}
    return form | {name: _number(form[name]) for name in SLIDERS if name in form}


def _number(typed: Any) -> Any:
    """A box's content as a number, None when empty, or unchanged for the checks to refuse."""
    if not isinstance(typed, str):
        return typed
    for kind in (int, float):
        with suppress(ValueError):
            return kind(typed)
    return typed.strip() or None
