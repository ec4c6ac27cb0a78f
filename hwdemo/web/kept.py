"""A finished race, as the visitor's browser keeps it and sends it back. The server stores nothing."""

from dataclasses import dataclass
from typing import Any

from hwdemo.comparison import open_record
from hwdemo.core import Comparison, InputError
from hwdemo.web.form import Form, request_fields


@dataclass(frozen=True)
class Kept:
    form: Form  # the controls that it answers
    comparisons: list[Comparison]  # one for each attack
    label: str = ""  # says that it is no live run
    attack: str = ""  # the one on show; by default the last

    @property
    def shown(self) -> Comparison:
        return next((c for c in self.comparisons if c.attack == self.attack), self.comparisons[-1])

    def pack(self) -> dict[str, Any]:
        """Records travel as text, because JavaScript would round a large seed."""
        records = [comparison.to_line() for comparison in self.comparisons]
        return {
            "form": {name: self.form[name] for name in request_fields()},
            "records": records,
            "label": self.label,
            "attack": self.attack,
        }

    @classmethod
    def unpack(cls, packed: Any) -> "Kept":
        try:
            form, (first, *others) = {name: packed["form"][name] for name in request_fields()}, packed["records"]
            label, attack = str(packed["label"])[:200], str(packed["attack"])
        except (ValueError, TypeError, KeyError) as error:
            raise InputError("There is no finished run yet.") from error
        return cls(form, [open_record(str(record)) for record in (first, *others)], label, attack)
