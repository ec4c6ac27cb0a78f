"""A text as words with character spans, so that an edit changes nothing around it."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import regex

from hwdemo.record import Edit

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


def split_words(text: str) -> list[Word]:
    return [Word(match.start(), match.end(), match[0]) for match in _WORD.finditer(text)]


def is_target(word: Word, stop_words: Collection[str]) -> bool:
    """Stop words, contractions, numbers, [MASK] and other scripts are left alone."""
    return bool(_LATIN_WORD.fullmatch(word.key)) and word.key not in stop_words and not _CONTRACTION.fullmatch(word.key)


def count_targets(text: str, stop_words: Collection[str]) -> int:
    return sum(is_target(word, stop_words) for word in split_words(text))


def is_unreadable(text: str) -> bool:
    """Whether most of the letters are not Latin ones."""
    return len(regex.findall(r"\p{L}", text)) > 2 * len(regex.findall(r"\p{Latin}", text))


def match_case(replacement: str, word: str) -> str:
    if word.isupper() and len(word) > 1:
        return replacement.upper()
    if sum(a != b for a, b in zip(replacement, word.lower(), strict=False)) <= 2 and len(replacement) == len(word):
        return "".join(new.upper() if old.isupper() else new for new, old in zip(replacement, word, strict=True))
    return replacement[:1].upper() + replacement[1:] if word[0].isupper() else replacement


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    for edit in sorted(edits, key=lambda edit: -edit.start):
        text = text[: edit.start] + edit.after + text[edit.end :]
    return text


def spell(word: Word, key: str) -> str:
    """How `key` is written in the place of `word`."""
    return word.text if key == word.key else match_case(str(key), word.text)


def rewrite(text: str, words: Sequence[Word], keys: Sequence[str]) -> str:
    """The text with each word's place taken by its key. An empty key deletes the word."""
    changes = (Edit(w.start, w.end, w.text, spell(w, key)) for w, key in zip(words, keys, strict=True) if key != w.key)
    return apply_edits(text, changes)
