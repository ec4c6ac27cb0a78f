"""The synonyms that people would accept in a word's place, by a logistic regression on their votes.

scripts/fit_synonyms.py fits the weights.
"""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from more_itertools import map_reduce

from hwdemo.attacks.context import Context
from hwdemo.attacks.open_attack_import import STOP_WORDS
from hwdemo.core import ConstraintModels
from hwdemo.core.memo import Memo
from hwdemo.text.grammar import Tag, inflect, lemmas, readings
from hwdemo.text.lexicon import Close, close_words, is_offensive
from hwdemo.text.protected import NEGATIONS
from hwdemo.text.words import article_for

SCORER = Path(__file__).with_name("synonyms.json")
GUESSES = 300  # a synonym must be among this many of the language model's guesses
OWN_GUESSES = 20  # and among this many, unless WordNet has it too

# A word's valence is where its embedding lies between those of two groups of words: -1 at blame, and 1 at praise.
PRAISE = "good excellent pleasant wonderful admirable happy love success beautiful valuable strong clever"
BLAME = "bad awful unpleasant terrible shameful sad hate failure ugly worthless weak stupid"
MAX_VALENCE_SHIFT = {"adj": 0.4, "adv": 0.6, "noun": 0.6, "verb": 0.6}  # adjectives carry most of a text's feeling
_MEMO = Memo(2**14)  # for embeddings and entailment of words alone, which no context changes


@dataclass
class Swap:
    """One word in the place of another."""

    index: int
    pos: str
    old: str
    new: str
    features: dict[str, float]  # one that is not measured yet counts as 0, which is its best value

    def score(self, weights: dict[str, float]) -> float:
        """The log-odds that a voter accepts it."""
        return sum(weights[name] * value for name, value in self.features.items())


@dataclass(frozen=True)
class Scorer:
    weights: dict[str, float]
    threshold: float

    def passing(self, swaps: Sequence[Swap]) -> list[Swap]:
        return [swap for swap in swaps if swap.score(self.weights) >= self.threshold]


FITTED = Scorer(**json.loads(SCORER.read_bytes()))


def accepted_synonyms(
    context: Context, indices: Sequence[int], models: ConstraintModels, scorer: Scorer
) -> dict[int, list[str]]:
    """By word index, the synonyms that the scorer passes, best first."""
    swaps = find_swaps(context, indices, models, scorer)
    swaps.sort(key=lambda swap: -swap.score(scorer.weights))
    return dict(map_reduce(swaps, lambda swap: swap.index, lambda swap: swap.new))


def find_swaps(
    context: Context, indices: Sequence[int], models: ConstraintModels, scorer: Scorer | None = None
) -> list[Swap]:
    """The fluent swaps that keep their word's valence. A `scorer` drops each as soon as it can no longer pass."""
    swaps = _propose(context, indices, models)
    for measure in (_compare_embeddings, _check_entailment):
        swaps = scorer.passing(swaps) if scorer else swaps
        swaps = measure(swaps, models) if swaps else []
    return _fluent(context, scorer.passing(swaps) if scorer else swaps, models)


def _propose(context: Context, indices: Sequence[int], models: ConstraintModels) -> list[Swap]:
    """Candidates from the language model and WordNet, with the features that those two give."""
    free = [i for i in indices if context.tags[i].pos != "other" and not context.is_bound(i)]
    gaps = {(i, article): gap for i in free for article, gap in context.hinted_gaps(i).items()}
    swaps = []
    for (i, article), guesses in zip(gaps, models.guess(list(gaps.values()), GUESSES), strict=True):
        old, tag = context.words[i].key, context.tags[i]
        listed = {close.word: close for close in close_words(old, tag)}
        for rank, (new, log_probability) in enumerate(guesses.items(), 1):
            proposed = new in listed or rank <= OWN_GUESSES
            if proposed and article in (None, article_for(new)) and _can_stand_for(old, tag, new):
                close = listed.get(new, Close(new, 0, 0, False))
                features = {
                    tag.pos: 1.0,
                    "log_rank": math.log(rank),
                    "log_probability": log_probability,
                    "wordnet_synonym": float(close.synonym),
                    "old_sense_share": math.log1p(close.source_share),
                    "new_sense_share": math.log1p(close.own_share),
                }
                swaps.append(Swap(i, tag.pos, old, new, features))
    return swaps


@lru_cache(maxsize=2**16)
def _can_stand_for(word: str, tag: Tag, other: str) -> bool:
    """Whether the other is an inoffensive content word with another stem, of the same part of speech and form."""
    same_form = any(
        found.pos == tag.pos and inflect(root, tag) == other
        for found in readings(other)
        for root in lemmas(other, found)
    )
    unwanted = other in STOP_WORDS or other in NEGATIONS or is_offensive(other)
    return same_form and other[:3] != word[:3] and not unwanted


def _compare_embeddings(swaps: list[Swap], models: ConstraintModels) -> list[Swap]:
    """Add the distance between the two words, and drop the swaps that change the valence."""
    old, new = np.split(_embed([swap.old for swap in swaps] + [swap.new for swap in swaps], models), 2)
    for swap, similarity in zip(swaps, (old * new).sum(axis=1).tolist(), strict=True):
        swap.features["distance"] = max(0.0, 1 - similarity)
    shifts = abs(_valence(old, models) - _valence(new, models))
    return [swap for swap, shift in zip(swaps, shifts, strict=True) if shift <= MAX_VALENCE_SHIFT[swap.pos]]


def _check_entailment(swaps: list[Swap], models: ConstraintModels) -> list[Swap]:
    """Add how surely the words alone entail each other. A context could hide `awful` becoming `terrific`."""
    pairs = [pair for swap in swaps for pair in ((swap.old, swap.new), (swap.new, swap.old))]
    probabilities = np.array(_MEMO(models.entail, pairs)).clip(min=1e-6)
    for swap, both in zip(swaps, np.log(probabilities).reshape(-1, 2).tolist(), strict=True):
        swap.features["old_entails_new"], swap.features["new_entails_old"] = both
    return swaps


def _fluent(context: Context, swaps: list[Swap], models: ConstraintModels) -> list[Swap]:
    """Drop a noun such as `a charming cinema`: with no hint, the language model guesses the old word and not it."""
    nouns = [swap for swap in swaps if swap.pos == "noun"]
    gaps = list(dict.fromkeys(context.gap(swap.index, word) for swap in nouns for word in (swap.old, swap.new)))
    guesses = dict(zip(gaps, models.guess(gaps, GUESSES), strict=True))

    def is_guessed(index: int, word: str) -> bool:
        return word in guesses[context.gap(index, word)]

    return [s for s in swaps if s.pos != "noun" or is_guessed(s.index, s.new) or not is_guessed(s.index, s.old)]


def _embed(words: Sequence[str], models: ConstraintModels) -> np.ndarray:
    return np.array(_MEMO(models.embed, [f"it is {word}" for word in words]))


def _valence(vectors: np.ndarray, models: ConstraintModels) -> np.ndarray:
    praise, blame = _poles(models)
    axis = praise - blame
    return (2 * ((vectors - blame) * axis).sum(axis=1) / max(axis @ axis, 1e-9) - 1).clip(-1, 1)


@lru_cache(maxsize=4)
def _poles(models: ConstraintModels) -> list[np.ndarray]:
    return [_embed(words.split(), models).mean(axis=0) for words in (PRAISE, BLAME)]
