"""Python, the command line and HTTP each spell the options out, so check that they agree."""

from dataclasses import asdict
from inspect import signature

import pytest

import hwdemo
from hwdemo.attacks import AttackConfig
from hwdemo.cli.arguments import build_parser
from hwdemo.web.page import Page

DEFAULTS = {name: value for name, value in asdict(AttackConfig()).items() if name != "search_above"}
ORDER = "text task attack models premise label attacker budget seed attacker_draws probe settings edits"


def defaults(function):
    return {name: parameter.default for name, parameter in signature(function).parameters.items()}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (defaults(hwdemo.compare), DEFAULTS),
        (defaults(hwdemo.watch), DEFAULTS),
        (vars(build_parser().parse_args(["attack"])), DEFAULTS | {"protect": []}),
        (defaults(Page.compare) | {"synonyms": None}, DEFAULTS),
        (defaults(hwdemo.evaluate) | {"attack": "pwws", "attacker": "standard"}, DEFAULTS | {"edits": "paper"}),
    ],
    ids=["compare", "watch", "hwdemo attack", "/compare", "evaluate"],
)
def test_every_interface_has_every_option_with_the_same_default(given, expected):
    assert {name: given[name] for name in expected} == expected


def test_positional_arguments_keep_their_order():
    assert list(defaults(Page.compare))[1:] == [*ORDER.split(), "draws", "protect"]
    assert (
        list(defaults(hwdemo.compare))
        == [*ORDER.split(), "synonyms", "checkpoints", "draws", "protect"]
        == list(defaults(hwdemo.watch))[:-1]
    )
