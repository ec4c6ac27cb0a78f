"""Whether an edited text still says the same."""

from collections.abc import Sequence
from functools import lru_cache

from hwdemo.core import Edit, Helpers, apply_edits
from hwdemo.text.typos import is_readable_typo

ENTAILMENT = 0.8  # the least probability, in each direction


def keeps_meaning(text: str, edits: Sequence[Edit], helpers: Helpers) -> bool:
    """Whether the text and its edited form entail each other. As a reader would, this reads through slight typos."""
    read = [edit for edit in edits if not is_readable_typo(edit.before.lower(), edit.after.lower())]
    return not read or texts_agree(text, apply_edits(text, read), helpers)


@lru_cache(maxsize=512)
def texts_agree(first: str, second: str, helpers: Helpers) -> bool:
    return bool(helpers.entail([(first, second), (second, first)]).min() >= ENTAILMENT)
