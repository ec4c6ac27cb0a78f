"""How far an attack moved the text."""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from hwdemo.core import Edit, Helpers, apply_edits
from hwdemo.core.record import Perturbation
from hwdemo.text.words import split_words


def measure(text: str, edits: Sequence[Edit], helpers: Helpers) -> Perturbation:
    final = apply_edits(text, edits)
    before, after = ([word.text for word in split_words(version)] for version in (text, final))
    changed, similarity = sum(not edit.article for edit in edits), 1.0
    if edits:
        first, second = helpers.embed([text, final])
        similarity = min(1.0, float(first @ second))
    return Perturbation(
        words=len(before),
        changed_words=changed,
        modification_rate=changed / len(before) if edits else 0.0,
        levenshtein=Levenshtein.distance(before, after),
        character_levenshtein=Levenshtein.distance(text, final),
        similarity=similarity,
    )
