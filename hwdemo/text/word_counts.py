"""What restoration learns from the training rows: how common each word is, and which words are likely swaps."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from heapq import nlargest
from typing import Any, NamedTuple

from hwdemo.core import Input
from hwdemo.text.lexicon import GRAMMAR_WORDS, every_synonym
from hwdemo.text.protected import NEGATIONS
from hwdemo.text.words import Word, split_words

SWAP_ODDS = 2.0  # the odds that a word was swapped, against its being left alone
GENERAL_WORDS = 300_000  # general English counts as this many words of training text
RARE_WORD, RARE_PHRASE = 3e-7, 1e-8  # the frequency of a word or phrase that only WordNet knows
COLLOCATION = 20  # neighbouring words are this many times commoner together than by chance
LONGEST_PHRASE = 4
SOURCES = 6  # the most words that are kept as the possible sources of one swap
NAME_SHARE, NAME_COUNT = 0.75, 3  # a name is capitalised in at least this share and number of its uses
LEFT_ALONE = GRAMMAR_WORDS | NEGATIONS  # never swapped in training, and never the source or result of a swap


class WordCounts(NamedTuple):
    frequencies: Mapping[str, float]  # of words, and of the phrases in `sources`
    # A word or phrase -> each commoner synonym, with how often the word stands in that one's place.
    sources: Mapping[str, Mapping[str, float]]


def read_counts(tables: Mapping[str, Any]) -> WordCounts:
    """Read a checkpoint's tables, in either of their layouts."""
    frequencies = tables["frequencies"]
    if "swaps" not in tables:
        return WordCounts(frequencies, tables["sources"])
    # Release 0.3.0 stored one source for each swap, and each word's frequency without and with its swaps.
    sources = {word: {source: frequencies[word][1] - frequencies[word][0]} for word, source in tables["swaps"].items()}
    return WordCounts({word: own for word, (own, _) in frequencies.items()}, sources)


def general_frequency(rank: int) -> float:
    """Zipf's law, for the word of this rank in BERT's vocabulary, which is sorted by frequency."""
    return 0.1 / (rank + 10)


def count_words(rows: Iterable[Input], vocabulary: Sequence[str]) -> dict[str, Any]:
    """Build a checkpoint's tables from the training rows, the base model's vocabulary and WordNet."""
    split = [split_words(text) for row in rows for text in (row.premise or "", row.text)]
    texts, kept = [[word.key for word in words] for words in split], LEFT_ALONE | _names(split)
    counts = Counter(word for text in texts for word in text)
    total = counts.total() + GENERAL_WORDS
    written: defaultdict[str, float] = defaultdict(float, {word: count / total for word, count in counts.items()})
    for rank, word in enumerate(word for word in vocabulary if word.isalpha() and word.isascii() and word[1:]):
        written[word] += GENERAL_WORDS / total * general_frequency(rank)

    swapped: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for source in sorted(written.keys() - LEFT_ALONE):
        others = [" ".join(word.key for word in split_words(other)) for other in every_synonym(source)]
        for other in others:
            if other != source and other not in kept and other.count(" ") < LONGEST_PHRASE:
                swapped[other][source] = SWAP_ODDS * written[source] / len(others)
    sizes = range(2, LONGEST_PHRASE + 1)
    phrases = (" ".join(text[i : i + n]) for text in texts for n in sizes for i in range(len(text) - n + 1))
    for phrase in filter(swapped.__contains__, phrases):
        written[phrase] += 1 / total
    for word in swapped:
        by_chance = math.prod(written.get(part, 0) for part in word.split())
        written[word] += RARE_PHRASE + COLLOCATION * by_chance if " " in word else RARE_WORD

    sources = {
        word: _rounded({source: found[source] for source in nlargest(SOURCES, found, key=found.__getitem__)})
        for word, found in swapped.items()
        if sum(found.values()) > written[word]
    }
    return WordCounts(_rounded({w: f for w, f in written.items() if " " not in w or w in sources}), sources)._asdict()


def _rounded(frequencies: Mapping[str, float]) -> dict[str, float]:
    return {word: float(f"{frequency:.2g}") for word, frequency in frequencies.items()}


def _names(texts: Sequence[Sequence[Word]]) -> set[str]:
    """The words that are usually capitalised mid-text. They never count as swaps: `Taiwan` must not become `China`."""
    inside = [word for words in texts for word in words[1:]]
    counts, capitals = Counter(word.key for word in inside), Counter(w.key for w in inside if w.text[0].isupper())
    return {word for word, count in capitals.items() if count >= max(NAME_COUNT, NAME_SHARE * counts[word])}
