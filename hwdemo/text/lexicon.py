"""What WordNet knows of a word: its synonyms, and whether it is a word, a name or part of a phrase."""

import gzip
import json
import re
from functools import cache, lru_cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import lemminflect
from more_itertools import interleave_longest

from hwdemo.text.grammar import Tag, inflect, lemmas, readings

WORD_TABLE = Path(__file__).with_name("wordnet") / "lexicon.json.gz"
# WordNet leaves these out.
FUNCTION_WORDS = frozenset(
    re.findall(
        r"\w+",
        """the and but for nor yet she her him his its our you your they them their
    this that these those who whom whose what when where which with from into onto upon than
    unto thy thee thou did does shall would could should""",
    )
)

# All closed-class words: those above, auxiliaries, determiners, prepositions, conjunctions and common adverbs.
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

NEAREST = 10
SYNONYM_TABLE = Path(__file__).with_name("wordnet") / "synonyms.json.gz"


class Close(NamedTuple):
    """A word that shares a sense with another or, for an adjective, has a similar one."""

    word: str
    source_share: int  # the percentage of the other word's uses that have the shared sense
    own_share: int  # the same for this word
    synonym: bool  # false if the two senses are only similar


@cache
def _word_table() -> dict[str, Any]:
    table = json.loads(gzip.decompress(WORD_TABLE.read_bytes()))
    return table | {name: frozenset(table[name]) for name in ("words", "names", "phrases", "offensive")}


@lru_cache(maxsize=2**14)
def _roots(word: str) -> frozenset[str]:
    return frozenset({word, *(root for roots in lemminflect.getAllLemmas(word).values() for root in roots)})


def is_common_word(word: str) -> bool:
    return not _word_table()["words"].isdisjoint(_roots(word))


@lru_cache(maxsize=2**16)
def is_word(word: str) -> bool:
    """Whether it is an English word, in any inflection, or a known name."""
    listed = is_known_name(word) or word in FUNCTION_WORDS or lemminflect.getAllLemmas(word)
    return bool(listed) or word in _word_table()["words"] or word.removesuffix("s") in _word_table()["words"]


@cache
def everyday_words(initial: str) -> tuple[str, ...]:
    """The words of up to six letters with this first letter, in every inflection. lemminflect lacks rare ones."""
    roots = (root for root in _word_table()["words"] | GRAMMAR_WORDS if root[0] == initial and len(root) <= 6)
    forms = {form for root in roots for found in lemminflect.getAllInflections(root).values() for form in found}
    return tuple(form for form in forms | GRAMMAR_WORDS if form[0] == initial and len(form) <= 6)


def dictionary_words() -> frozenset[str]:
    """WordNet's common words, without their inflections."""
    return _word_table()["words"]


def is_known_name(word: str) -> bool:
    return word in _word_table()["names"]


def is_offensive(word: str) -> bool:
    return not _word_table()["offensive"].isdisjoint(_roots(word))


def is_phrase(words: list[str]) -> bool:
    """Whether the words form a set phrase, such as `fell flat` or `special effects`."""
    return any(" ".join(roots) in _word_table()["phrases"] for roots in product(*map(_roots, words)))


def close_words(word: str, tag: Tag) -> list[Close]:
    """The word's synonyms and, for an adjective, words of similar sense, all inflected like the word."""
    table, roots = _word_table()["close"].get(tag.pos, {}), lemmas(word, tag)
    found = (Close(inflect(other, tag), *entry) for root in roots[:1] for other, entry in table.get(root, {}).items())
    return [close for close in found if close.word.isalpha() and close.word != word and close.word not in roots]


@lru_cache(maxsize=2**16)
def similar_words(word: str) -> tuple[str, ...]:
    """The words of similar sense that are not synonyms, for any part of speech that the word can have."""
    return tuple(close.word for tag in readings(word) for close in close_words(word, tag) if not close.synonym)


@cache
def _synonym_table() -> dict[str, dict[str, list[str]]]:
    return json.loads(gzip.decompress(SYNONYM_TABLE.read_bytes()))


def synonyms(word: str, tag: Tag) -> list[str]:
    """The word's synonyms, commonest sense first. As in OpenAttack, forms of `be` have none."""
    table = _synonym_table().get(tag.pos, {})
    roots = lemmas(word, tag)
    if "be" in roots:
        return []
    found = [inflect(other, tag) for root in roots for other in table.get(root, ())]
    if word not in roots:  # an inflected form can be an entry too: `looks`, `best`
        found += table.get(word, ())
    return [other for other in dict.fromkeys(found) if other != word and other not in roots]


@lru_cache(maxsize=2**16)
def nearest_synonyms(word: str) -> tuple[str, ...]:
    """Up to NEAREST one-word synonyms of a word out of context, taken from each of its possible tags in turn."""
    found = interleave_longest(*(synonyms(word, tag) for tag in readings(word)))
    return tuple(dict.fromkeys(other for other in found if other.isalpha()))[:NEAREST]


@lru_cache(maxsize=2**16)
def every_synonym(word: str) -> tuple[str, ...]:
    """All synonyms of a word out of context, including phrases, for any part of speech that it can have."""
    tags = readings(word) or [Tag(pos) for pos in _synonym_table() if len(word) > 2]
    return tuple(dict.fromkeys(other for tag in tags for other in synonyms(word, tag)))
