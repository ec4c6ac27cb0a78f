"""What replaces words before BERT reads them, in training and in prediction: two baselines, and restoration."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from numpy.random import Generator

from hwdemo.core import Input, apply_edits
from hwdemo.core.model import Gap
from hwdemo.models.card import Replacements
from hwdemo.text.lexicon import nearest_synonyms
from hwdemo.text.restoration import Restoration
from hwdemo.text.word_counts import read_counts
from hwdemo.text.words import edit_input, edits_for, split_words

Rewrite = Callable[[Sequence[Input], Sequence[Generator]], list[Input]]


@dataclass(frozen=True)
class WordByWord:
    """Applies `replace` to the words of the premise and the text together. Hidden words are left out."""

    replace: Callable[[Sequence[str], Mapping[str, str], Generator], list[str]]  # keeps the number of words
    replacements: Mapping[str, str]

    def __call__(self, sources: Sequence[Input], rngs: Sequence[Generator]) -> list[Input]:
        return list(map(self._rewrite, sources, rngs))

    def _rewrite(self, source: Input, rng: Generator) -> Input:
        words = [word for part, start in source.visible_with_offsets for word in split_words(part, start)]
        premise_words = split_words(source.premise or "")
        new, count = (
            self.replace([word.key for word in premise_words + words], self.replacements, rng),
            len(premise_words),
        )
        premise = source.premise and apply_edits(source.premise, edits_for(premise_words, new[:count]))
        return edit_input(source._replace(premise=premise), edits_for(words, new[count:]))


def cluster_synonyms(rows: Iterable[Input], vocabulary: Sequence[str]) -> dict[str, str]:
    """SEM (Wang et al., 2021): the word that stands for each word's cluster of synonyms."""
    replacements: dict[str, str] = {}
    words = (word.key for row in rows for text in (row.premise or "", row.text) for word in split_words(text))
    for word, _ in Counter(words).most_common():
        if word not in replacements:
            others = nearest_synonyms(word)
            replacements[word] = next((replacements[other] for other in others if other in replacements), word)
            for other in others:
                replacements.setdefault(other, replacements[word])
    return {word: other for word, other in replacements.items() if other != word}


def encode_synonyms(words: Sequence[str], replacements: Mapping[str, str], rng: Generator) -> list[str]:
    return [replacements.get(word, word) for word in words]


def substitute_randomly(words: Sequence[str], replacements: Mapping[str, str], rng: Generator) -> list[str]:
    """RSE (Wang and Wang, 2020): from two to a quarter of the words become random synonyms."""
    new, replaceable = list(words), [number for number, word in enumerate(words) if nearest_synonyms(word)]
    for number in rng.permutation(replaceable)[: rng.integers(2, max(2, len(words) // 4) + 1)]:
        others = nearest_synonyms(words[number])
        new[number] = others[int(rng.integers(len(others)))]
    return new


sem, rse = partial(WordByWord, encode_synonyms), partial(WordByWord, substitute_randomly)


def restoration(tables: Replacements) -> Restoration:
    return Restoration(read_counts(tables), _evidence)


def _evidence(gaps: Sequence[Gap], words: Sequence[Collection[str]]) -> list[dict[str, float]]:
    """Restoration shares the attacks' language model. It is imported late, since listing models needs no PyTorch."""
    from hwdemo.models.auxiliary import LanguageModel
    from hwdemo.models.constraint_models import constraint_models

    return constraint_models().load(LanguageModel).evidence(gaps, words)
