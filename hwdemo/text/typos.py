"""Typos that a reader reads through."""

from collections.abc import Iterator

from more_itertools import interleave_longest
from rapidfuzz.distance import OSA

from hwdemo.text.lexicon import is_word
from hwdemo.text.protected import NEGATIONS

SHORTEST = 4
LOOK_ALIKES = {"o": "0", "l": "1", "i": "l", "e": "c", "m": "n", "u": "v"}


def is_readable_typo(word: str, typo: str) -> bool:
    """One slip after the first letter, which makes no other word. A space in the word is such a slip."""
    if len(word) < SHORTEST or typo[:1] != word[0] or OSA.distance(word, typo) != 1 or typo != typo.strip():
        return False
    if " " in typo:
        return typo.replace(" ", "") == word and NEGATIONS.isdisjoint(typo.split())
    return not is_word(typo)


def readable_typos(word: str) -> Iterator[str]:
    """Each kind of slip in turn, from the middle of the word outwards."""
    places = sorted(range(1, len(word) - 1), key=lambda i: abs(2 * i + 1 - len(word)))
    slips = interleave_longest(
        (word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in places),
        (word[:i] + word[i + 1 :] for i in places),
        (word[:i] + " " + word[i:] for i in places if i > 1),
        (word[:i] + word[i] + word[i:] for i in places),
        (word[:i] + LOOK_ALIKES[word[i]] + word[i + 1 :] for i in places if word[i] in LOOK_ALIKES),
    )
    return (typo for typo in dict.fromkeys(slips) if is_readable_typo(word, typo))
