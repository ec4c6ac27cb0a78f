"""A word in its context: what a language model reads to guess it, and whether a replacement keeps the meaning."""

from collections.abc import Sequence
from functools import cached_property

from hwdemo.core import ConstraintModels
from hwdemo.core.model import Gap
from hwdemo.text.grammar import Tag, tag_words
from hwdemo.text.lexicon import is_phrase
from hwdemo.text.protected import NEGATIONS
from hwdemo.text.words import article_for, find_articles, gaps_after, split_words, written

CONTEXT_WORDS = 10  # on each side of a word
HINT_WORDS = 3  # the same, for the unmasked text that the language model reads first
ENTAILMENT = 0.85  # the minimum probability in each direction, for one replacement in its context
MAX_CHECKED = 32  # of one word's replacements


class Context:
    """A text, read around one word at a time. Words are named by their index."""

    def __init__(self, text: str) -> None:
        self.text, self.words = text, split_words(text)
        self._gaps, self._articles = gaps_after(text, self.words), find_articles(text, self.words)

    @cached_property
    def tags(self) -> list[Tag]:
        return tag_words([word.key for word in self.words], self._gaps)

    def is_bound(self, index: int) -> bool:
        """Whether the word is part of a compound or a set phrase, where no synonym can stand."""
        words, gaps = self.words, self._gaps
        if any(gaps[i] in ("-", "‐") for i in (index - 1, index) if 0 <= i < len(words) - 1):
            return True
        spans = ((start, start + size) for size in (2, 3) for start in range(max(0, index - size + 1), index + 1))
        return any(
            end <= len(words) and set(gaps[start : end - 1]) == {" "} and is_phrase([w.key for w in words[start:end]])
            for start, end in spans
        )

    def gap(self, index: int, replacement: str) -> Gap:
        """The word's gap, with no hint, and with any article made to suit this replacement."""
        return Gap(*self._around(index, CONTEXT_WORDS, article_for(replacement)))

    def hinted_gaps(self, index: int) -> dict[str | None, Gap]:
        """A language model's guesses suit the article before the gap, so there is one gap for `a` and one for `an`."""
        hint = self.words[index].text.join(self._around(index, HINT_WORDS))
        articles = ("a", "an") if index - 1 in self._articles else (None,)
        return {article: Gap(*self._around(index, CONTEXT_WORDS, article), hint) for article in articles}

    def entailing(self, index: int, replacements: Sequence[str], constraint_models: ConstraintModels) -> list[str]:
        """The replacements with which the context and its original entail each other."""
        word, original = self.words[index], self.words[index].text.join(self._around(index, CONTEXT_WORDS))
        edited = {
            new: written(word, new).join(self._around(index, CONTEXT_WORDS, article_for(new)))
            for new in replacements[:MAX_CHECKED]
            if NEGATIONS.isdisjoint(new.split())
        }
        if not edited or self.is_bound(index):
            return []
        pairs = [pair for text in edited.values() for pair in ((original, text), (text, original))]
        least = constraint_models.entail(pairs).reshape(-1, 2).min(axis=1)
        return [new for new, probability in zip(edited, least, strict=True) if probability >= ENTAILMENT]

    def _around(self, index: int, count: int, article: str | None = None) -> tuple[str, str]:
        """The `count` words before and after a word. `article` replaces any `a` or `an` just before it."""
        text, words = self.text, self.words
        start = words[index - count].start if index > count else 0
        end = words[index + count].end if index + count < len(words) - 1 else len(text)
        before = text[start : words[index].start]
        if article and index - 1 in self._articles:
            old = words[index - 1]
            before = text[start : old.start] + written(old, article) + text[old.end : words[index].start]
        return before, text[words[index].end : end]
