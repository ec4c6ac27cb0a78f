"""A text as words with character spans, so that an edit changes nothing around it."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

import regex

from hwdemo.core import Edit, Input, apply_edits

# Hyphens split words, and a final 's stays outside its word, so `film's` can become `movie's`.
_WORD = regex.compile(
    r"""  \[MASK\]
        | \p{N}+ (?: [.,:] \p{N}+ )+
        | (?! (?<=\w\ ?['’]) [sS]\b ) [\p{L}\p{N}] [\p{L}\p{M}\p{N}]* (?: ['’] (?![sS]\b) \p{L} [\p{L}\p{M}]* )*
    """,
    regex.VERBOSE,
)
_CONTRACTION = regex.compile(r".*(n't|'re|'ve|'ll|'d|'m)")
_LATIN_WORD = regex.compile(r"(?=.*\p{Latin})[\p{Latin}\p{M}\p{N}']{1,100}")  # BERT reads no longer word


class Word(NamedTuple):
    start: int
    end: int
    text: str

    @property
    def key(self) -> str:
        """The spelling that attacks work on."""
        return self.text.lower().replace("’", "'")


def split_words(text: str, offset: int = 0) -> list[Word]:
    return [Word(offset + match.start(), offset + match.end(), match[0]) for match in _WORD.finditer(text)]


def gaps_after(text: str, words: Sequence[Word]) -> list[str]:
    """The spaces and punctuation that follow each word."""
    return [text[word.end : after.start if after else None] for word, after in zip_longest(words, words[1:])]


def is_plain(word: Word) -> bool:
    """Whether it is a word in Latin letters, and no contraction, number or [MASK]."""
    return bool(_LATIN_WORD.fullmatch(word.key)) and not _CONTRACTION.fullmatch(word.key)


def match_case(replacement: str, word: str) -> str:
    if word.isupper() and len(word) > 1:
        return replacement.upper()
    if sum(a != b for a, b in zip(replacement, word.lower(), strict=False)) <= 2 and len(replacement) == len(word):
        return "".join(new.upper() if old.isupper() else new for new, old in zip(replacement, word, strict=True))
    return replacement[:1].upper() + replacement[1:] if word[0].isupper() else replacement


def written(word: Word, key: str) -> str:
    """How `key` is written in the place of `word`."""
    return word.text if key == word.key else match_case(str(key), word.text)


def edits_for(words: Sequence[Word], keys: Sequence[str]) -> list[Edit]:
    """The edits that put each key in its word's place. An empty key deletes the word."""
    return [Edit(*word, written(word, key)) for word, key in zip(words, keys, strict=True) if key != word.key]


def edit_input(source: Input, edits: Sequence[Edit]) -> Input:
    """Hidden words move with the text around them."""
    shifts = (sum(len(e.after) - len(e.before) for e in edits if e.end <= start) for start, _ in source.hidden)
    hidden = tuple((start + shift, end + shift) for (start, end), shift in zip(source.hidden, shifts, strict=True))
    return Input(apply_edits(source.text, edits), source.premise, hidden)
