"""`a` or `an`, to suit a new word."""

from collections.abc import Sequence
from itertools import pairwise

import regex

from hwdemo.text.words import Word

_VOWEL_SOUND = regex.compile(r"hour|honest|hono|heir|(?!uni(?![mnd])|unani|u[bkrst][aeiou]|eu|ewe|once|one\b)[aeiou]")


def find_articles(text: str, words: Sequence[Word]) -> list[int]:
    """The numbers of the words `a` and `an`. Within a sentence a capital A is a letter, as in `plan A`."""
    return [
        i
        for i, (word, following) in enumerate(pairwise(words))
        if word.key in ("a", "an")
        and regex.fullmatch(r"\s+[\"'“‘`(*]* ?", text[word.end : following.start])
        and (word.text != "A" or text.isupper() or not regex.search(r"\w\s+$", text[: word.start]))
    ]


def article_for(word: str) -> str:
    return "an" if _VOWEL_SOUND.match(word) else "a"
