"""Fill in the fields that older stored results lack, as they are read. Their files stay as they are."""

from contextlib import suppress
from typing import Any

from hwdemo.attacks import ATTACKERS
from hwdemo.comparison import open_record
from hwdemo.core import InputError

# The defaults for set-ups that lack these fields.
_OF_ALL = {"edits": "paper", "base": "31388887f4a6a45d", "most_pieces": 128}
_OF_ATTACKS = {"embedder": "0147dd92681809c0"}
# A set-up without `code` has these fields instead. If they have these values, its code is revision 1.
_FIRST_REVISION = {"wordnet": "14d9894dc142499a", "similarity_threshold": 0.5, "rules": "f572cc9a99fa7c3e"}
_SHORTENS = ("beam",)  # with a budget, these attacks' rows without `code` may differ from revision 1's
_SST2_TEST = "817f3da0cac68df5"  # on this data set, revisions 1 and 2 of `meaning` protect the same words


def migrate_setup(fields: dict[str, Any], attacked: bool) -> dict[str, Any]:
    fields = _OF_ALL | (_OF_ATTACKS if attacked else {}) | fields
    if "code" in fields:
        return fields
    first = all(fields.get(name, value) == value for name, value in _FIRST_REVISION.items())
    fields = {name: value for name, value in fields.items() if name not in _FIRST_REVISION}
    first &= not (fields.get("budget") and fields["attack"] in _SHORTENS)
    parts = ["words", "scoring", f"model {fields['model']}"]
    if attacked:
        parts += ["attacking", *(f"{kind} {fields[kind]}" for kind in ("attack", "attacker", "edits"))]
        source = getattr(ATTACKERS.get(str(fields["attacker"])), "source", None)
        parts += [f"model {source}"] if source else []
    code = dict.fromkeys(parts, int(first))
    if code.get("edits meaning") and fields.get("data") == _SST2_TEST:
        code["edits meaning"] = 2
    return fields | {"code": code}


def migrate_row(fields: dict[str, Any], budget: int | None) -> dict[str, Any]:
    """Fill in an attacked row's `undecided`, as far as its stored fields allow."""
    queries = fields.get("queries", 0), fields.get("source_queries", 0)
    if fields.get("undecided") or fields.get("found_by") or not fields["first_flip"]:
        return fields
    if not any(queries):
        return fields | {"undecided": "no_target"}
    if "undecided" not in fields and budget in queries and fields["fresh_draws"] > 1 / 3:
        return fields | {"undecided": "budget"}
    if fields.get("record") and not fields.get("levenshtein") and '"outcome":' not in fields["record"]:
        with suppress(InputError):  # its attack may be one that is not registered here
            if open_record(fields["record"]).runs[0].outcome == "untested":
                return fields | {"undecided": "no_edit"}
    return fields
