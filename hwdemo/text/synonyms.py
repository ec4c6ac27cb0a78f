"""WordNet's synonyms, inflected like the word that they replace."""

import gzip
import json
from functools import cache, lru_cache
from pathlib import Path

from more_itertools import interleave_longest

from hwdemo.text.grammar import Tag, inflect, lemmas, readings

NEAREST = 10
TABLE = Path(__file__).with_name("wordnet") / "synonyms.json.gz"


@cache
def _table() -> dict[str, dict[str, list[str]]]:
    return json.loads(gzip.decompress(TABLE.read_bytes()))


def synonyms(word: str, tag: Tag) -> list[str]:
    """Those of the commonest sense first. As in OpenAttack, forms of `be` have none."""
    table = _table().get(tag.pos, {})
    roots = lemmas(word, tag)
    if "be" in roots:
        return []
    found = [inflect(other, tag) for root in roots for other in table.get(root, ())]
    if word not in roots:  # an inflected form can be an entry too: `looks`, `best`
        found += table.get(word, ())
    return [other for other in dict.fromkeys(found) if other != word and other not in roots]


@lru_cache(maxsize=2**16)
def nearest_synonyms(word: str) -> tuple[str, ...]:
    """Up to NEAREST single words, for a word out of context: each of its readings gives its best in turn."""
    found = interleave_longest(*(synonyms(word, tag) for tag in readings(word)))
    return tuple(dict.fromkeys(other for other in found if other.isalpha()))[:NEAREST]


@lru_cache(maxsize=2**16)
def every_synonym(word: str) -> tuple[str, ...]:
    """Words and phrases, for any reading of a word out of context."""
    tags = readings(word) or [Tag(pos) for pos in _table() if len(word) > 2]
    return tuple(dict.fromkeys(other for tag in tags for other in synonyms(word, tag)))
