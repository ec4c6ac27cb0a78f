"""The baselines that replace words before BERT reads them, in training and in prediction."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from numpy.random import Generator

from hwdemo.core import Input
from hwdemo.text.synonyms import nearest_synonyms
from hwdemo.text.words import split_words


def build_codes(rows: Iterable[Input]) -> dict[str, str]:
    """SEM (Wang et al., 2021): the word that stands for each word's cluster of synonyms."""
    codes: dict[str, str] = {}
    words = (word.key for row in rows for text in (row.premise or "", row.text) for word in split_words(text))
    for word, _ in Counter(words).most_common():
        if word not in codes:
            others = nearest_synonyms(word)
            codes[word] = next((codes[other] for other in others if other in codes), word)
            for other in others:
                codes.setdefault(other, codes[word])
    return {word: code for word, code in codes.items() if code != word}


def encode_synonyms(words: Sequence[str], codes: Mapping[str, str], rng: Generator) -> list[str]:
    return [codes.get(word, word) for word in words]


def substitute_randomly(words: Sequence[str], codes: Mapping[str, str], rng: Generator) -> list[str]:
    """RSE (Wang and Wang, 2020): from two to a quarter of the words become random synonyms."""
    new, replaceable = list(words), [number for number, word in enumerate(words) if nearest_synonyms(word)]
    for number in rng.permutation(replaceable)[: rng.integers(2, max(2, len(words) // 4) + 1)]:
        others = nearest_synonyms(words[number])
        new[number] = others[int(rng.integers(len(others)))]
    return new
