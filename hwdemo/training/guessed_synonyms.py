"""Synonyms from the language model, which adversarial training uses beside WordNet's."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from tqdm.auto import tqdm

from hwdemo.attacks.context import Context
from hwdemo.attacks.synonyms import FITTED, accepted_synonyms
from hwdemo.core import Cancel, Input
from hwdemo.core.threads import as_finished
from hwdemo.models.constraint_models import constraint_models
from hwdemo.models.fast.machine import capacity
from hwdemo.text.lexicon import is_common_word
from hwdemo.text.word_counts import LEFT_ALONE
from hwdemo.text.words import split_words

WORDS = 800  # this many of the commonest words get synonyms
SCORER = replace(FITTED, threshold=FITTED.threshold - 0.5)  # more lenient than our attacks, since others' are too


def guess_synonyms(rows: Sequence[Input]) -> dict[str, list[str]]:
    """Each common word's synonyms, as they fit the longest row that has the word."""
    counts, places = Counter[str](), dict[str, tuple[str, int]]()
    for text in sorted((row.text for row in rows), key=len):
        for index, word in enumerate(split_words(text)):
            counts[word.key] += 1
            places[word.key] = text, index
    words = [word for word, _ in counts.most_common() if word not in LEFT_ALONE and is_common_word(word)][:WORDS]

    def find(word: str, _: Cancel) -> tuple[str, list[str]]:
        text, index = places[word]
        return word, accepted_synonyms(Context(text), [index], constraint_models(), SCORER).get(index, [])

    return dict(tqdm(as_finished(find, words, capacity().rows), "synonyms", len(words), unit="word", leave=False))
