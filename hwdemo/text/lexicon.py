"""What WordNet knows of a word: whether it is one, a name or part of a phrase, and which words are close to it."""

import gzip
import json
import re
from functools import cache, lru_cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import lemminflect

from hwdemo.text.grammar import Tag, inflect, lemmas, readings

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

# With these, the closed classes of English: auxiliaries, determiners, prepositions, conjunctions and such adverbs.
GRAMMAR_WORDS = FUNCTION_WORDS | frozenset(
    re.findall(
        r"\w+",
        """a an i me my he it we us am is are was were be been being has have had having do can will may might must
    all any both each either every many more most much one other others own same several some such
    about above across after against along among around as at before behind below between beyond by down during in
    of off on out over through to toward under until up with within although because how if or once since though
    unless whether while why again already also always else even ever here however just now often perhaps rather
    still then there thus very""",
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


@lru_cache(maxsize=2**16)
def similar_words(word: str) -> tuple[str, ...]:
    """Those that are close to some reading of the word, but are no synonyms."""
    return tuple(close.word for tag in readings(word) for close in close_words(word, tag) if not close.synonym)
