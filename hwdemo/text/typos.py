"""Typos: which ones stay readable, and how to generate them."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import combinations
from string import ascii_lowercase, digits
from zlib import crc32

from more_itertools import interleave_longest
from numpy.random import Generator, default_rng
from rapidfuzz.distance import OSA, Levenshtein
from rapidfuzz.process import extract

from hwdemo.text.lexicon import dictionary_words, everyday_words, is_word
from hwdemo.text.protected import NEGATIONS
from hwdemo.text.spelling import Speller

SHORTEST, SHORT = 4, 5  # in letters: a shorter word gets no typo, and a short one gets fewer
READABLE_LOOK_ALIKES = {"o": "0", "l": "1", "i": "l", "e": "c", "m": "n", "u": "v"}

LONGEST = 30  # in letters; a longer word is not searched for typos
LOOK_ALIKES = {"a": "4", "b": "8", "e": "3c", "g": "69", "i": "1l", "l": "1", "o": "0", "q": "9", "s": "5", "z": "2"}
RANDOM_DOUBLES = 100  # how many of a word's typos with two slips are drawn at random


def is_typo(word: str, typo: str, slips: int = 1) -> bool:
    """Whether the typo keeps the first letter, is no word, and is one slip away or, in a long word, up to `slips`."""
    distance = OSA.distance(word, typo)
    if len(word) < SHORTEST or typo[:1] != word[0] or not 0 < distance <= (slips if len(word) > SHORT else 1):
        return False
    if typo != typo.strip() or "  " in typo:
        return False
    if " " in typo:
        return OSA.distance(word, typo.replace(" ", "")) < distance and NEGATIONS.isdisjoint(typo.split())
    return not is_word(typo)


def is_readable_typo(word: str, typo: str, slips: int = 1) -> bool:
    """A short word keeps its letters, as in `yaer` and `g0od`. One of five may lose one if no other word is as near."""
    if not is_typo(word, typo, slips):
        return False
    lost, added = Counter(word) - Counter(typo), Counter(typo) - Counter(word)
    if len(word) > SHORT or not lost or any(key.isdigit() and key in LOOK_ALIKES.get(min(lost), "") for key in added):
        return True
    readings = extract(typo, everyday_words(word[0]), scorer=OSA.distance, score_cutoff=1)
    return len(word) == SHORT and all(reading == word for reading, *_ in readings)


def usual_typos(word: str) -> Iterator[str]:
    """The word's typos of five usual kinds, alternating between them, from the middle of the word outwards."""
    places = sorted(range(1, len(word) - 1), key=lambda i: abs(2 * i + 1 - len(word)))
    typos = interleave_longest(
        (word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in places),
        (word[:i] + word[i + 1 :] for i in places),
        (word[:i] + " " + word[i:] for i in places if i > 1),
        (word[:i] + word[i] + word[i:] for i in places),
        (word[:i] + READABLE_LOOK_ALIKES[word[i]] + word[i + 1 :] for i in places if word[i] in READABLE_LOOK_ALIKES),
    )
    return (typo for typo in dict.fromkeys(typos) if is_typo(word, typo))


def _simple_typos(word: str) -> Iterator[str]:
    """The typos that bring in no new letter: one is lost, two are exchanged, or a space comes between them."""
    yield from (word[:i] + word[i + 1 :] for i in range(len(word)))
    yield from (word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(len(word) - 1))
    yield from (f"{word[:i]} {word[i:]}" for i in range(1, len(word)))


def every_typo(word: str) -> Iterator[str]:
    """Every text that is one typo away, whether or not it is a word."""
    for i in range(len(word)):
        yield word[:i] + word[i + 1 :]
        yield from (word[:i] + key + word[i + 1 :] for key in ascii_lowercase + digits)
        yield from (word[: i + 1] + key + word[i + 1 :] for key in ascii_lowercase + " ")
    yield from (word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(len(word) - 1))


def random_typo(word: str, rng: Generator) -> str:
    """One slip anywhere in the word. Half of them bring in no new letter."""
    if rng.random() < 0.5:
        return (typos := list(_simple_typos(word)))[rng.integers(len(typos))]
    place, key, replaced = rng.integers([len(word), len(ascii_lowercase), 2])
    return word[:place] + ascii_lowercase[key] + word[place + replaced :]


def double_typos(word: str) -> Iterator[str]:
    """Of the many texts that are two slips from a long word, those likeliest to be misread, and a random few."""
    if len(word) <= SHORT:
        return
    rng = default_rng(crc32(word.encode()))
    for other in _dictionary().near(word, 3):  # go two slips towards another word
        steps = [(step.tag, step.src_pos, step.dest_pos) for step in Levenshtein.editops(word, other)]
        for pair in combinations(steps, 2):
            letters = [*word, ""]
            for kind, place, source in reversed(pair):
                new = "" if kind == "delete" else other[source]
                letters[place] = new + letters[place] if kind == "insert" else new
            yield (typo := "".join(letters))
            if typo == other:  # that is a word, and so no typo; stop one slip short of it
                yield from (other[:i] + "x" + other[i + 1 :] for _, _, i in pair)
    yield from (second for first in _simple_typos(word) for second in _simple_typos(first))
    yield from (random_typo(random_typo(word, rng), rng) for _ in range(RANDOM_DOUBLES))


@cache
def _dictionary() -> Speller:
    return Speller(dictionary_words())
