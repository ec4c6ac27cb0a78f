"""The baselines that replace words before BERT reads them, in training and in prediction."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from numpy.random import Generator

from hwdemo.language.synonyms import nearest_synonyms
from hwdemo.language.words import rewrite, split_words

Rewrite = Callable[[str, Generator], str]
Neighbours = Callable[[str], Sequence[str]]


def build_codes(texts: Iterable[str], neighbours: Neighbours = nearest_synonyms) -> dict[str, str]:
    """SEM (Wang et al., 2021): the word that stands for each word's cluster of synonyms."""
    codes: dict[str, str] = {}
    for word, _ in Counter(word.key for text in texts for word in split_words(text)).most_common():
        if word not in codes:
            others = neighbours(word)
            codes[word] = next((codes[other] for other in others if other in codes), word)
            for other in others:
                codes.setdefault(other, codes[word])
    return {word: code for word, code in codes.items() if code != word}


def encode_synonyms(text: str, codes: Mapping[str, str]) -> str:
    words = split_words(text)
    return rewrite(text, words, [codes.get(word.key, word.key) for word in words])


def substitute_randomly(text: str, rng: Generator, neighbours: Neighbours = nearest_synonyms) -> str:
    """RSE (Wang and Wang, 2020): from two to a quarter of the words give way to random synonyms."""
    words = split_words(text)
    keys = [word.key for word in words]
    replaceable = [number for number, key in enumerate(keys) if neighbours(key)]
    for number in rng.permutation(replaceable)[: rng.integers(2, max(2, len(words) // 4) + 1)]:
        others = neighbours(keys[number])
        keys[number] = others[int(rng.integers(len(others)))]
    return rewrite(text, words, keys)


def rewriter(model: str, codes: Mapping[str, str]) -> Rewrite:
    if model == "sem":
        return lambda text, _: encode_synonyms(text, codes)
    return substitute_randomly if model == "rse" else lambda text, _: text
