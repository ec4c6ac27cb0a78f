"""Typos: which ones stay readable, how to generate them, and which words a typo could have come from."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from itertools import combinations
from math import comb
from string import ascii_lowercase, digits

from more_itertools import interleave_longest
from numpy.random import Generator
from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from hwdemo.text.lexicon import everyday_words, is_word
from hwdemo.text.protected import NEGATIONS

SHORTEST, SHORT = 4, 5  # in letters: a shorter word gets no typo, and a short one gets fewer
READABLE_LOOK_ALIKES = {"o": "0", "l": "1", "i": "l", "e": "c", "m": "n", "u": "v"}

LONGEST = 30  # in letters; a longer word is not searched for typos
_PLACES = {key: (y, x) for y, row in enumerate(("qwertyuiop", "asdfghjkl", "zxcvbnm")) for x, key in enumerate(row)}
LOOK_ALIKES = {"a": "4", "b": "8", "e": "3c", "g": "69", "i": "1l", "l": "1", "o": "0", "q": "9", "s": "5", "z": "2"}
# What is typed for each letter: a key beside it, or a character that looks like it.
NEAR = {
    key: "".join(other for other, (v, u) in _PLACES.items() if other != key and abs(v - y) <= 1 and abs(u - x) <= 1)
    + LOOK_ALIKES.get(key, "")
    for key, (y, x) in _PLACES.items()
}
KINDS = 4  # of typos, equally likely: a space, a lost letter, two letters exchanged, a near letter
UNUSUAL = 0.03  # how likely any other typo is, relative to those


def is_typo(word: str, typo: str) -> bool:
    """Whether the typo is one edit away, keeps the first letter and is not itself a word. It may insert a space."""
    if len(word) < SHORTEST or typo[:1] != word[0] or OSA.distance(word, typo) != 1 or typo != typo.strip():
        return False
    if " " in typo:
        return typo.replace(" ", "") == word and NEGATIONS.isdisjoint(typo.split())
    return not is_word(typo)


def is_readable_typo(word: str, typo: str) -> bool:
    """A short word keeps its letters, as in `yaer` and `g0od`. One of five may lose one if no other word is as near."""
    if not is_typo(word, typo):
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


def _exchange(word: str, i: int, j: int) -> str:
    return word[:i] + word[j] + word[i + 1 : j] + word[i] + word[j + 1 :]


def random_typo(word: str, rng: Generator) -> str:
    """A typo of a random kind. The word must have at least three letters."""
    i, j = sorted(rng.integers(1, len(word) - 1, size=2))
    anywhere = int(rng.integers(len(word)))
    near = NEAR.get(word[anywhere], word[anywhere])
    replaced = word[:anywhere] + near[rng.integers(len(near))] + word[anywhere + 1 :]
    typos = (f"{word[:j]} {word[j:]}", word[:i] + word[i + 1 :], _exchange(word, i, j) if i < j else replaced, replaced)
    return typos[rng.integers(KINDS)]


def every_typo(word: str) -> Iterator[str]:
    """Every text that is one typo away, whether or not it is a word."""
    for i in range(len(word)):
        yield word[:i] + word[i + 1 :]
        yield from (word[:i] + key + word[i + 1 :] for key in ascii_lowercase + digits)
        yield from (word[: i + 1] + key + word[i + 1 :] for key in ascii_lowercase + " ")
    yield from (_exchange(word, i, i + 1) for i in range(len(word) - 1))


def typo_sources(typed: str, words: Container[str]) -> dict[str, float]:
    """Each of `words` that is one typo from `typed`, with the chance that a typo in it gives `typed`."""
    found: defaultdict[str, float] = defaultdict(float)
    for word, chance in _sources(typed) if len(typed) <= LONGEST else ():
        if word in words and word != typed and len(word) > 2:
            found[word] += chance / KINDS
    return found


def _sources(typed: str) -> Iterator[tuple[str, float]]:
    n = len(typed)
    if " " in typed:
        yield typed.replace(" ", ""), 1 / n
        return
    for i in range(n + 1):
        yield from ((typed[:i] + key + typed[i:], (1 if 0 < i < n else UNUSUAL) / n) for key in ascii_lowercase)
    for i, j in combinations(range(n), 2):
        if i > 0 and j < n - 1:
            yield _exchange(typed, i, j), 1 / comb(n - 2, 2)
        elif j == i + 1:
            yield _exchange(typed, i, j), UNUSUAL / n
    for i, seen in enumerate(typed):
        yield typed[:i] + typed[i + 1 :], (1 if i and typed[i - 1] == seen else UNUSUAL) / n
        for key, near in NEAR.items():
            yield typed[:i] + key + typed[i + 1 :], (1 if seen in near else UNUSUAL) / len(near) / n
