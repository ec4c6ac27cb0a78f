"""How much an attack changed a text, and whether the meaning is the same."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from rapidfuzz.distance import Levenshtein

from hwdemo.core import MAX_TOKENS, ConstraintModels, Edit, apply_edits
from hwdemo.core.record import Perturbation
from hwdemo.text.typos import is_typo
from hwdemo.text.words import split_words

ENTAILMENT = 0.8  # the minimum entailment probability, in each direction
PASSAGE_WORDS = 64


def keeps_meaning(text: str, edits: Sequence[Edit], constraint_models: ConstraintModels, slips: int = 1) -> bool:
    """Whether the text and its edited form entail each other. Typos are corrected first, as a reader would."""
    read = [edit for edit in edits if not is_typo(edit.before.lower(), edit.after.lower(), slips)]
    return all(
        texts_agree(part, apply_edits(part, own), constraint_models) for part, own in _passages(text, read) if own
    )


def _passages(text: str, edits: Sequence[Edit]) -> Iterator[tuple[str, list[Edit]]]:
    """Split a text that is too long for the entailment model to judge well. Each part comes with its own edits."""
    starts = [word.start() for word in re.finditer(r"\S+", text)]
    bounds = [0, *(starts[PASSAGE_WORDS::PASSAGE_WORDS] if len(starts) > MAX_TOKENS else ()), len(text)]
    for first, last in pairwise(bounds):
        own = [replace(e, start=e.start - first, end=e.end - first) for e in edits if first <= e.start < last]
        yield text[first:last], own


@lru_cache(maxsize=512)
def texts_agree(first: str, second: str, constraint_models: ConstraintModels) -> bool:
    return bool(constraint_models.entail([(first, second), (second, first)]).min() >= ENTAILMENT)


def measure(text: str, edits: Sequence[Edit], constraint_models: ConstraintModels) -> Perturbation:
    final = apply_edits(text, edits)
    before, after = ([word.text for word in split_words(version)] for version in (text, final))
    changed, similarity = sum(not edit.article for edit in edits), 1.0
    if edits:
        first, second = constraint_models.embed([text, final])
        similarity = min(1.0, float(first @ second))
    return Perturbation(
        words=len(before),
        changed_words=changed,
        modification_rate=changed / len(before) if edits else 0.0,
        levenshtein=Levenshtein.distance(before, after),
        character_levenshtein=Levenshtein.distance(text, final),
        similarity=similarity,
    )
