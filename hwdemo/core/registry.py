"""Named things that can be added to: models, attacks and attackers."""

import re
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, TypeVar

NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")  # safe in a path, a link and a CSS class

Entry = TypeVar("Entry")


class Registry(dict[str, Entry]):
    """Entries by their `name`, in the order in which the page lists them."""

    def __init__(self, *entries: Entry) -> None:
        for entry in entries:
            self.register(entry)

    def register(self, entry: Entry) -> Entry:
        if not NAME.fullmatch(name := entry.name) or name in self:  # type: ignore[attr-defined]
            raise ValueError(f"The name {name!r} is taken, or is not up to 40 lower-case letters, digits, _ and -.")
        self[name] = entry
        return entry


def lazy(path: str) -> Callable[..., Any]:
    """`module:name`, imported when first called. So reading a registry does not wait for PyTorch."""
    return lambda *args: resolve_name(path)(*args)
