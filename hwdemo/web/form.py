"""The controls' values as a request, and as a link. They come from a browser, so nothing about them is trusted."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, urlencode

from hwdemo.attacks import ATTACKS, AttackConfig
from hwdemo.attacks.rules import PAPER
from hwdemo.comparison import Request, make_request
from hwdemo.core import InputError, Record, check_choice, check_number
from hwdemo.core.checks import DRAWS, MAX_COLUMNS, MAX_QUERIES
from hwdemo.models import SETTINGS, Catalog

Form = dict[str, Any]

ALL = "all"
AS_TRAINED = "as trained"
SWITCH = {AS_TRAINED: None, "on": True, "off": False}
CONFIG_FIELDS = ("attack", "attacker", "edits", "budget", "seed", "attacker_draws", "probe")
PLAIN_FIELDS = ("text", "task", "premise", "label", *CONFIG_FIELDS)


def offered_attacks() -> list[str]:
    """The attacks that have a button, which are also those of All."""
    return [name for name, attack in ATTACKS.items() if attack.has_button]


def request_fields(*without: str) -> list[str]:
    """The names of the controls that make a request."""
    return [name for name in (*PLAIN_FIELDS, "models", *SETTINGS) if name not in without]


def served_request(values: Mapping[str, Any], catalog: Catalog) -> Request:
    """A request within a server's limits. A value that is missing or None takes its default."""
    given = {name: value for name, value in values.items() if value is not None}
    request = make_request(
        given.get("text", ""),
        AttackConfig(**{name: given[name] for name in (*CONFIG_FIELDS, "draws", "protect") if name in given}),
        catalog,
        task=given.get("task", "sst2"),
        models=given.get("models"),
        premise=given.get("premise"),
        label=given.get("label"),
        settings=given.get("settings"),
    )
    check_number("budget", request.config.budget or 1, 1, MAX_QUERIES)
    check_number("number of draws", request.config.draws or 1, 1, DRAWS)
    if len(request.models) > MAX_COLUMNS:
        raise InputError(f"The server races at most {MAX_COLUMNS} models.")
    return request


def to_requests(form: Form, defaults: Form, catalog: Catalog) -> list[Request]:
    """A request for each chosen attack. A setting is included only if its control differs from the default."""
    values = {name: value for name, value in form.items() if not isinstance(value, str) or value.strip()}
    values["settings"] = {
        name: form[name] if setting.limits else SWITCH[check_choice("setting", form[name], SWITCH)]
        for name, setting in SETTINGS.items()
        if form[name] != defaults[name]
    }
    if not catalog.task(form["task"]).pair:  # its box is hidden
        values["premise"] = None
    attacks = offered_attacks() if form["attack"] == ALL else [form["attack"]]
    return [served_request(values | {"attack": attack}, catalog) for attack in attacks]


def to_form(record: Record, every_attack: bool) -> Form:
    """The controls' values that reproduce this run. Settings left at their defaults are omitted."""
    values = vars(record) | {"label": record.true_label} | ({"attack": ALL} if every_attack else {})
    form = {name: "" if values[name] is None else values[name] for name in PLAIN_FIELDS}
    form |= {name: str(form[name]) for name in ("seed", "budget")} | {"models": [run.model for run in record.runs]}
    return form | {name: ("off", "on")[v] if isinstance(v, bool) else v for name, v in record.settings.items()}


def to_link(record: Record, every_attack: bool) -> str:
    """What follows the # in an address that restores a run's set-up."""
    form = to_form(record, every_attack)
    return urlencode(
        {name: value for name, value in form.items() if value != ""} | {"models": ",".join(form["models"])}
    )


def from_link(link: str) -> Form:
    given = dict(parse_qsl(link))
    form: Form = {name: given[name] for name in request_fields() if name in given}
    if "models" in form:
        form["models"] = list(dict.fromkeys(form["models"].split(",")))
    return {"edits": PAPER.name} | form  # a link without `edits` means the paper's rules
