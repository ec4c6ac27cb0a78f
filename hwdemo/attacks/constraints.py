"""The constraints that our attacks and edit rules use."""

from collections.abc import Iterable

from hwdemo.attacks.meaning import keeps_meaning
from hwdemo.attacks.open_attack_import import STOP_WORDS
from hwdemo.attacks.space import Constraint, SearchSpace, Version
from hwdemo.text.protected import protected_words
from hwdemo.text.typos import is_readable_typo
from hwdemo.text.words import Word, article_for, edits_for, is_plain, split_words


class PlainWords(Constraint):
    """Protects contractions, numbers, [MASK] and words in non-Latin scripts."""

    def protects(self, text: str, word: Word) -> bool:
        return not is_plain(word)


class StopWords(Constraint):
    """Protects the words on OpenAttack's list of stop words."""

    def protects(self, text: str, word: Word) -> bool:
        return word.key in STOP_WORDS


class UsersWords(Constraint):
    """Protects the user's words and phrases in one text, in any letter case."""

    def __init__(self, text: str, phrases: Iterable[str]) -> None:
        words, wanted = split_words(text), {tuple(word.key for word in split_words(phrase)) for phrase in phrases}
        spans = (words[start : start + size] for size in set(map(len, wanted)) for start in range(len(words)))
        self.words = {word for span in spans if tuple(word.key for word in span) in wanted for word in span}

    def protects(self, text: str, word: Word) -> bool:
        return word in self.words

    def allows(self, space: SearchSpace, index: int, candidate: str) -> bool:
        """A protected `a` or `an` cannot be made to agree, so the word after it must suit it."""
        fixed = index - 1 in space.articles and space.words[index - 1] in self.words
        return not fixed or candidate == space.original[index] or article_for(candidate) == space.original[index - 1]


class SameMeaning(Constraint):
    """Protects negations and names, allows only synonyms and readable typos, and requires mutual entailment."""

    def protects(self, text: str, word: Word) -> bool:
        return word in protected_words(text)

    def allows(self, space: SearchSpace, index: int, candidate: str) -> bool:
        return is_readable_typo(space.original[index], candidate, space.slips) or space.is_synonym(index, candidate)

    def accepts(self, space: SearchSpace, version: Version) -> bool:
        return keeps_meaning(space.text, edits_for(space.words, version), space.constraint_models, space.slips)
