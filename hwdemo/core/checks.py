"""What hwdemo accepts. These checks need no model, so they answer at once."""

import numbers
import os
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hwdemo.core.errors import InputError

MAX_TOKENS = 128  # the limit for a data set's row, or for a text on a server; includes [CLS] and [SEP]
MAX_QUERIES = 2000  # for each model, on a server
MAX_COLUMNS = 4  # models in a race, on a server
MAX_WAITING = 16  # visitors, on a server
MAX_UPLOAD_BYTES = 3_000_000
MAX_UPLOAD_ROWS = 50
MAX_NUMBER = 2**128
ATTACKER_DRAWS = 4  # answers that an attacker averages, or confirms a flip with
MAX_ATTACKER_DRAWS = 32
MAX_DRAWS = 100_000  # for one text
DRAWS = 32  # fresh draws for a random model's verdict over a data set, and the most for a live one

NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")  # safe in a path, a link and a CSS class


class TextLimit(NamedTuple):
    tokens: int | None
    characters: int


SERVED_TEXTS, LOCAL_TEXTS = TextLimit(MAX_TOKENS, 2000), TextLimit(512, 10_000)
MAX_PROTECTED, PHRASE_CHARACTERS = 1000, 100  # for the option `protect`


def describe_limit(tokens: int) -> str:
    return f"the limit is {tokens:,} word pieces, which is about {round(0.78 * tokens, -1):,.0f} words"


def check_unicode(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"The text is not valid Unicode at character {error.start + 1}.") from error
    return text


def check_text(text: object, kind: str = "text", limit: TextLimit = LOCAL_TEXTS) -> str:
    if not isinstance(text, str):
        raise InputError(f"Type a sentence: the {kind} must be a string, not {type(text).__name__}.")
    if not text.strip():
        raise InputError(f"Type a sentence first: the {kind} is empty.")
    if len(text) > limit.characters:
        raise InputError(f"The {kind} has {len(text):,} characters; the limit is {limit.characters:,} characters.")
    if limit.tokens and (words := len(text.split())) > limit.tokens:
        raise InputError(f"The {kind} has {words:,} words ({len(text):,} characters); {describe_limit(limit.tokens)}.")
    return check_unicode(text)


def check_choice(kind: str, value: object, choices: Collection[str]) -> str:
    """The choice that `value` names, in any letter case."""
    if not isinstance(value, str) or value.strip().lower() not in choices:
        raise InputError(f"Unknown {kind} {value!r:.60}. Choose from: {', '.join(choices)}.")
    return value.strip().lower()


def check_number(kind: str, value: object, low: int, high: int = MAX_NUMBER) -> int:
    if isinstance(value, str) or (isinstance(value, float) and value.is_integer()):
        with suppress(ValueError):
            value = int(value)
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < low:
        raise InputError(f"The {kind} must be a whole number of at least {low}, not {value!r:.60}.")
    if int(value) > high:
        raise InputError(f"The {kind} must be at most {high:,}.")
    return int(value)


def check_switch(kind: str, value: object) -> bool:
    if value is not None and not isinstance(value, numbers.Integral | np.bool_):
        raise InputError(f"{kind} must be True or False, not {value!r:.60}.")
    return bool(value)


def check_path(kind: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike) or "\0" in str(value):
        raise InputError(f"The {kind} must be a path, not {value!r:.60}.")
    return Path(os.path.expanduser(value))


@dataclass(frozen=True)
class Range:
    """The allowed values of an option: integers if `low` is an int, and otherwise floats. A value may be a string."""

    low: float
    high: float = MAX_NUMBER

    def check(self, kind: str, value: Any) -> float:
        if isinstance(self.low, int):
            return check_number(kind, value, self.low, int(self.high))
        with suppress(ValueError, TypeError, OverflowError):
            if not isinstance(value, bool) and self.low <= float(value) <= self.high:
                return float(value)
        raise InputError(f"The {kind} must be a number from {self.low:g} to {self.high:g}, not {value!r:.60}.")


class Registry[Entry](dict[str, Entry]):
    """The allowed choices of one kind, by their `name`, in the order in which the page lists them."""

    def __init__(self, *entries: Entry) -> None:
        for entry in entries:
            self.register(entry)

    def register(self, entry: Entry) -> Entry:
        if not NAME.fullmatch(name := entry.name) or name in self:  # type: ignore[attr-defined]
            raise ValueError(f"The name {name!r} is taken, or is not up to 40 lower-case letters, digits, _ and -.")
        self[name] = entry
        return entry
