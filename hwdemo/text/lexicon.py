"""What WordNet knows of a word: whether it is one, a name or part of a phrase, and which words are close to it."""

import gzip
import json
import re
from functools import cache, lru_cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import lemminflect

from hwdemo.text.grammar import Tag, inflect, lemmas

TABLE = Path(__file__).with_name("wordnet") / "lexicon.json.gz"
# WordNet leaves these out.
FUNCTION_WORDS = frozenset(
    re.findall(
        r"\w+",
        """the and but for nor yet she her him his its our you your they them their
    this that these those who whom whose what when where which with from into onto upon than
    unto thy thee thou did does shall would could should""",
    )
)


class Close(NamedTuple):
    """A word that shares a sense with another or, for an adjective, has a similar one."""

    word: str
    ours: int  # the percentage of the other word's uses that have this sense
    theirs: int  # the same for this word
    synonym: bool  # or only similar


@cache
def _table() -> dict[str, Any]:
    table = json.loads(gzip.decompress(TABLE.read_bytes()))
    return table | {name: frozenset(table[name]) for name in ("words", "names", "phrases", "offensive")}


@lru_cache(maxsize=2**14)
def _roots(word: str) -> frozenset[str]:
    return frozenset({word, *(root for roots in lemminflect.getAllLemmas(word).values() for root in roots)})


def is_common_word(word: str) -> bool:
    return not _table()["words"].isdisjoint(_roots(word))


def is_word(word: str) -> bool:
    """In any form, or as a name."""
    listed = is_known_name(word) or word in FUNCTION_WORDS or lemminflect.getAllLemmas(word)
    return bool(listed) or word in _table()["words"] or word.removesuffix("s") in _table()["words"]


def is_known_name(word: str) -> bool:
    return word in _table()["names"]


def is_offensive(word: str) -> bool:
    return not _table()["offensive"].isdisjoint(_roots(word))


def is_phrase(words: list[str]) -> bool:
    """Such as `fell flat` or `special effects`."""
    return any(" ".join(roots) in _table()["phrases"] for roots in product(*map(_roots, words)))


def close_words(word: str, tag: Tag) -> list[Close]:
    """Inflected like the word."""
    table, roots = _table()["close"].get(tag.pos, {}), lemmas(word, tag)
    found = (Close(inflect(other, tag), *entry) for root in roots[:1] for other, entry in table.get(root, {}).items())
    return [close for close in found if close.word.isalpha() and close.word != word and close.word not in roots]
