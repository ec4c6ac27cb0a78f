"""What a span of text may have been before an attack, judged with no context. This is a noisy-channel model.

The odds were chosen on SST-2's validation rows.
"""

import math
import re
from functools import cached_property, lru_cache
from operator import itemgetter

from hwdemo.text.lexicon import dictionary_words, is_common_word, is_word
from hwdemo.text.protected import NEGATIONS
from hwdemo.text.spelling import DIGITS_AS_LETTERS, Speller, latin_letters
from hwdemo.text.typos import LONGEST
from hwdemo.text.word_counts import COLLOCATION, LEFT_ALONE, RARE_WORD, WordCounts
from hwdemo.text.words import Word, is_plain

# The odds of no slip but a look-alike, of one slip and of two. An attacker picks the slip, so all count alike.
SLIP_ODDS = (0.1, 3e-3, 5e-5)
SPLIT_ODDS = 0.1  # the odds of a stray space; a word has few places for one, against hundreds of other slips
SHORTEST_SOURCE = (2, 3, 5)  # in letters: the shortest word that is taken to have so many slips
MAX_MISTYPED = 1e-3  # caps the frequency of a typo's source; otherwise every `firm` would look like `film`
REAL_WORD = 0.1  # scales the odds of a typo that is a word itself
UNLISTED = 0.2  # scales the frequency of a word that no dictionary has, since a typo can be such a word
NEW_WORD, NEW_LETTER = 1e-5, 0.15  # a word never seen has the frequency NEW_WORD * NEW_LETTER ** letters
DERIVED_WORD = 3e-8  # the frequency of such a word if it is a known one with an affix, as `overplotted` is
AFFIXES = re.compile("^(un|re|non|over|under)"), re.compile("(ly|ness|less|ish|able)$")
NAME = 300  # how much likelier such a word is with a capital
UNCOMMON = 1e-5  # a word that is rarer than this may be a piece of a mistyped one
SWAP_DOUBT = 6  # the least odds at which a word may be a swap; lower ones would change and slow down clean texts
SWAP_WEIGHT = 0.1  # scales those odds, for the choice among the readings
DOUBT = 0.3  # a span is suspicious if another reading has these odds against the span as it stands
_AUXILIARIES = "ai are ca could did do does had has have is must need sha should was were wo would"
NOT_FORMS = {f"{verb}nt": f"{verb}n't" for verb in _AUXILIARIES.split()}
NOT_FORM = 1e-4  # the frequency of each
_NUMBER = re.compile(r"(?:\d[\d.,:]*|(?:m|b|tr)illion)(\D*)")
_INITIALS = re.compile(r"\w\.\w")
DIVIDERS = frozenset(" -.*@$!|")  # what may stand between the pieces of one word
_DIVIDER = re.compile(f"[{re.escape(''.join(DIVIDERS))}]")

Likelihoods = dict[str, float]  # a reading -> how often it would be written and then changed into the span


class Readings:
    """Gives a span's readings, which include the span itself. A span is a word, or a few with what divides them."""

    def __init__(self, counts: WordCounts) -> None:
        self.frequencies, self.sources = counts
        self.of, self._frequency = lru_cache(2**16)(self._of), lru_cache(2**16)(self._find_frequency)

    @cached_property
    def speller(self) -> Speller:
        return Speller({word for word in self.frequencies if word.isalpha()} | dictionary_words() | set(NOT_FORMS))

    def _of(self, text: str, divided: bool) -> Likelihoods:
        """The readings are in lower case. A span of several words has none, unless it is suspicious as one word."""
        span, typed = Word(0, 0, text).key, latin_letters(text).replace("’", "'")
        if typed.replace("'", "") in NOT_FORMS:  # the nearest word to `wasnt` is `want`, which loses the negation
            return {NOT_FORMS[typed.replace("'", "")]: MAX_MISTYPED}
        parts, capital = _DIVIDER.split(span) if divided else [span], text != text.lower()
        own = math.prod(self._frequency(part, capital) for part in parts) * (COLLOCATION if divided else 1)
        phrase, others = " ".join(parts), {}
        own = self.frequencies.get(phrase, own) if divided else own
        if len(typed) <= LONGEST and not _must_stay(span, parts):
            others = self._swapped(phrase, own, capital)
            others |= self._rejoined(typed, own) if divided else self._mistyped(span, typed, own)
            others.pop(span, None)
        stands = {span: own} | (self._apart(text) if divided and others else {})
        if max(others.values(), default=0) >= DOUBT * max(stands.values()):
            return stands | others
        return {} if divided else stands

    def _apart(self, text: str) -> Likelihoods:
        """The reading in which each word is restored on its own, if that changes any."""
        parts = _DIVIDER.split(text)
        best = [max(self.of(part, False).items(), key=itemgetter(1)) for part in parts]
        words, often = " ".join(word for word, _ in best), math.prod(often for _, often in best)
        return {} if words == " ".join(parts).lower() else {words: COLLOCATION * often}

    def _find_frequency(self, word: str, capital: bool) -> float:
        if word in LEFT_ALONE or is_word(word) or not is_plain(Word(0, 0, latin_letters(word))):
            return self.frequencies.get(word, RARE_WORD)
        stems = (affix.sub("", word) for affix in AFFIXES)
        derived = any(len(stem) > 3 and stem != word and is_word(stem) for stem in stems)
        new = DERIVED_WORD if derived else NEW_WORD * NEW_LETTER ** min(len(word), LONGEST)
        return self.frequencies.get(word, 0) * (1 if capital else UNLISTED) + new * (NAME if capital else 1)

    def _swapped(self, phrase: str, own: float, capital: bool) -> Likelihoods:
        """The synonyms that a word or phrase may stand for. A name stands for none."""
        sources = self.sources.get(phrase, {})
        if max(sources.values(), default=0) < SWAP_DOUBT * own or (capital and not is_common_word(phrase)):
            return {}
        return {source: SWAP_WEIGHT * often for source, often in sources.items()}

    def _mistyped(self, span: str, typed: str, own: float) -> Likelihoods:
        """The words, and the pairs of words run together, that a word is a typo of. `typed` has no look-alikes."""
        if not is_plain(Word(0, 0, typed)):
            return {}
        if is_word(span):
            doubtful = REAL_WORD * SLIP_ODDS[1] * MAX_MISTYPED >= DOUBT * own
            found = self._weighed(self.speller.near(typed, 1)) if doubtful else {}
            return {word: REAL_WORD * often for word, often in found.items()}
        slips = self.speller.near(typed, 2)
        if not typed.isalpha():
            slips |= self.speller.near(typed.translate(DIGITS_AS_LETTERS), 0)
        return self._weighed(slips) | self._run_together(typed)

    def _rejoined(self, typed: str, own: float) -> Likelihoods:
        """The words that several are the pieces of. Each divider is a slip."""
        parts = _DIVIDER.split(typed)
        joined, found = "".join(parts), {}
        if joined in self.frequencies or joined in dictionary_words():
            odds = SPLIT_ODDS if " " in typed else SLIP_ODDS[1]
            found[joined] = odds ** (len(parts) - 1) * self.frequencies.get(joined, RARE_WORD)
        # A search is slow, and pieces that are ordinary words have seldom had a second slip.
        searched = len(parts) == 2 and (" " not in typed or not all(map(self._is_ordinary, parts)))
        if searched and SLIP_ODDS[1] * MAX_MISTYPED >= DOUBT * own:
            return self._weighed(self.speller.near(typed, 2)) | found
        return found

    def _is_ordinary(self, word: str) -> bool:
        return word in LEFT_ALONE or (self.frequencies.get(word, 0) >= UNCOMMON and len(word) > 2)

    def _weighed(self, slips: dict[str, int]) -> Likelihoods:
        return {
            NOT_FORMS.get(word, word): SLIP_ODDS[count] * min(self._source_frequency(word), MAX_MISTYPED)
            for word, count in slips.items()
            if len(word) >= SHORTEST_SOURCE[count]
        }

    def _source_frequency(self, word: str) -> float:
        return NOT_FORM if word in NOT_FORMS else self.frequencies.get(word, RARE_WORD)

    def _run_together(self, typed: str) -> Likelihoods:
        pairs = ((typed[:i], typed[i:]) for i in range(1, len(typed) - 1))
        return {
            " ".join(pair): SLIP_ODDS[1] * math.prod(self.frequencies[word] for word in pair)
            for pair in pairs
            if all(self.frequencies.get(word, 0) >= UNCOMMON for word in pair)
        }


def _must_stay(span: str, parts: list[str]) -> bool:
    """Whether it is a function word, initials, a negation among words (`no table`) or has a number (`2nd`, `1star`)."""
    if span in LEFT_ALONE or _INITIALS.fullmatch(span):
        return True
    if not NEGATIONS.isdisjoint(parts) and all(part in LEFT_ALONE or is_common_word(part) for part in parts):
        return True
    endings = (number[1] for number in map(_NUMBER.fullmatch, parts) if number)
    return any(len(ending) <= 2 or is_common_word(ending) for ending in endings)
