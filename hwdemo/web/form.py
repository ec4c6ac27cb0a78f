"""The controls' values as a request, and as a link. They come from a browser, so nothing about them is trusted."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, urlencode

from hwdemo.attacks import ATTACKS
from hwdemo.attacks.rules import PAPER
from hwdemo.comparison import Request
from hwdemo.comparison.request import parameters
from hwdemo.core import Comparison, check_choice, check_number
from hwdemo.core.limits import MOST_QUERIES
from hwdemo.models import all_settings, catalog

Form = dict[str, Any]

ALL = "all"
NO_LABEL = ""
AS_TRAINED = "as trained"
SWITCH = {AS_TRAINED: None, "on": True, "off": False}
SERVED = [parameter.name for parameter in parameters(local=False)]
PLAIN_FIELDS = [name for name in SERVED if name not in ("models", "settings")]  # each has one control


def served_request(values: Mapping[str, Any], checkpoints: catalog.Root) -> Request:
    """Within a server's limit. A value that is None takes its default."""
    request = Request.from_given({name: values.get(name) for name in SERVED} | {"checkpoints": checkpoints})
    check_number("budget", request.budget or 1, 1, MOST_QUERIES)
    return request


def to_requests(form: Form, defaults: Form, checkpoints: catalog.Root) -> list[Request]:
    """One for each chosen attack. A setting counts only once its control has been moved."""
    values = {name: value for name, value in form.items() if not isinstance(value, str) or value.strip()}
    values["models"] = [form["left"]] if form["right"] == form["left"] else [form["left"], form["right"]]
    values["settings"] = {
        name: form[name] if setting.limits else SWITCH[check_choice("setting", form[name], SWITCH)]
        for name, setting in all_settings().items()
        if form[name] != defaults[name]
    }
    if not catalog.get_task(form["task"], checkpoints).pair:  # its box is hidden
        values["premise"] = None
    attacks = ATTACKS if form["attack"] == ALL else [form["attack"]]
    return [served_request(values | {"attack": attack}, checkpoints) for attack in attacks]


def to_link(comparison: Comparison, every_attack: bool) -> str:
    """What follows the # in an address that restores a run's set-up."""
    named = vars(comparison) | {"label": comparison.true_label, "attack": ALL if every_attack else comparison.attack}
    fields = {name: named[name] for name in PLAIN_FIELDS} | {"models": ",".join(run.model for run in comparison.runs)}
    fields |= {name: ("off", "on")[v] if isinstance(v, bool) else v for name, v in comparison.settings.items()}
    return urlencode({name: value for name, value in fields.items() if value is not None})


def from_link(link: str) -> Form:
    given = dict(parse_qsl(link))
    form: Form = {name: given[name] for name in (*PLAIN_FIELDS, *all_settings()) if name in given}
    if form:  # a link that names no rules was made when there were only the paper's
        form.setdefault("edits", PAPER.name)
    if "models" in given:
        models = given["models"].split(",")
        form |= {"left": models[0], "right": models[-1]}
    return form
