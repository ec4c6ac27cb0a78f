"""Whether an edited text still says the same."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from hwdemo.core import MAX_PIECES, Edit, Helpers, apply_edits
from hwdemo.text.typos import is_readable_typo

ENTAILMENT = 0.8  # the least probability, in each direction
PASSAGE_WORDS = 64


def keeps_meaning(text: str, edits: Sequence[Edit], helpers: Helpers) -> bool:
    """Whether the text and its edited form entail each other. As a reader would, this reads through slight typos."""
    read = [edit for edit in edits if not is_readable_typo(edit.before.lower(), edit.after.lower())]
    return all(texts_agree(part, apply_edits(part, own), helpers) for part, own in _passages(text, read) if own)


def _passages(text: str, edits: Sequence[Edit]) -> Iterator[tuple[str, list[Edit]]]:
    """The text with its edits or, if it is too long for the entailment model to judge well, parts of it with theirs."""
    starts = [word.start() for word in re.finditer(r"\S+", text)]
    bounds = [0, *(starts[PASSAGE_WORDS::PASSAGE_WORDS] if len(starts) > MAX_PIECES else ()), len(text)]
    for first, last in pairwise(bounds):
        own = [replace(e, start=e.start - first, end=e.end - first) for e in edits if first <= e.start < last]
        yield text[first:last], own


@lru_cache(maxsize=512)
def texts_agree(first: str, second: str, helpers: Helpers) -> bool:
    return bool(helpers.entail([(first, second), (second, first)]).min() >= ENTAILMENT)
