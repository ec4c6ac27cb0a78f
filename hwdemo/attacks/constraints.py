"""What an attack must leave alone."""

from hwdemo.attacks.recipe import Constraint
from hwdemo.text.words import Word, is_plain


class PlainWords(Constraint):
    """Contractions, numbers, [MASK] and other scripts stay."""

    def protects(self, text: str, word: Word) -> bool:
        return not is_plain(word)


class StopWords(Constraint):
    def protects(self, text: str, word: Word) -> bool:
        from hwdemo.attacks.open_attack import STOP_WORDS  # slow to import

        return word.key in STOP_WORDS
