"""The words that no edit can change and keep the meaning: negations, names, addresses and halves of contractions."""

from functools import lru_cache

import regex

from hwdemo.text.grammar import tag_words
from hwdemo.text.lexicon import is_common_word, is_known_name
from hwdemo.text.words import Word, gaps_after, split_words

# With the words of degree that carry a negation, or that turn praise into blame.
NEGATIONS = frozenset(
    regex.findall(
        r"\w+",
        """no not non nor never neither none nothing nobody nowhere cannot without un hardly barely scarcely rarely
        seldom few fewer little less least almost nearly so too only merely enough lack lacks lacked lacking instead
        despite""",
    )
)
_ADDRESS = regex.compile(r"\S*(?:://|www\.|\w@\w|\w\.(?:com|org|net|edu|gov|io|co|de|uk)\b)\S*|(?<!\w)[@#]\w+", regex.I)
_SPLIT_CONTRACTION = regex.compile(
    r"\w+ n['’]t\b|(?<!\w)['’](?:re|ve|ll|em|d|m)\b|\w+(?= ['’](?:re|ve|ll|d|m)\b)", regex.I
)


@lru_cache(maxsize=16)
def protected_words(text: str) -> frozenset[Word]:
    words = split_words(text)
    spans = [match.span() for pattern in (_ADDRESS, _SPLIT_CONTRACTION) for match in pattern.finditer(text)]
    inside = {word for word in words if any(start < word.end and word.start < end for start, end in spans)}
    return frozenset(inside | _names(text, words) | {word for word in words if word.key in NEGATIONS})


def _names(text: str, words: list[Word]) -> set[Word]:
    """A word that no dictionary has, or one whose capital letter neither a sentence's start nor a style explains."""
    gaps = gaps_after(text, words)
    tags = tag_words([word.key for word in words], gaps)
    capital = [word.text[0].isupper() and not word.text.isupper() for word in words]
    headline = len(words) > 4 and sum(capital) > 0.7 * len(words)
    names = set()
    for i, word in enumerate(words):
        starts_sentence = i == 0 or bool(regex.search(r"[.!?:\n]", gaps[i - 1]))
        if starts_sentence or headline:
            continued = not headline and gaps[i] == " " and capital[i + 1 : i + 2] == [True]
            named = capital[i] and (continued or (is_known_name(word.key) and tags[i].pos == "noun"))
        else:
            beside = (capital[i - 1] and i > 1) or capital[i + 1 : i + 2] == [True]
            named = capital[i] and (beside or tags[i].pos == "noun" or is_known_name(word.key))
        if named or not is_common_word(word.key) or (word.text.isupper() and len(word.text) < 4 and not text.isupper()):
            names.add(word)
    return names
