"""The baselines that replace words before BERT reads them, in training and in prediction."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from numpy.random import Generator

from hwdemo.core import Input, apply_edits
from hwdemo.text.synonyms import nearest_synonyms
from hwdemo.text.words import edit_input, edits_for, split_words


@dataclass(frozen=True)
class WordByWord:
    """The words of the premise and the text are replaced together. Hidden ones take no part."""

    replace: Callable[[Sequence[str], Mapping[str, str], Generator], list[str]]  # lower-case words -> as many
    codes: Mapping[str, str]

    def __call__(self, source: Input, rng: Generator) -> Input:
        words = [word for part, start in source.placed for word in split_words(part, start)]
        premise_words = split_words(source.premise or "")
        keys, count = self.replace([word.key for word in premise_words + words], self.codes, rng), len(premise_words)
        premise = source.premise and apply_edits(source.premise, edits_for(premise_words, keys[:count]))
        return edit_input(source._replace(premise=premise), edits_for(words, keys[count:]))


def build_codes(rows: Iterable[Input], base: str) -> dict[str, str]:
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


sem, rse = partial(WordByWord, encode_synonyms), partial(WordByWord, substitute_randomly)
