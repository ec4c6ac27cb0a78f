"""The first stage of our hardened model, which is not in the paper: restore the words that look attacked.

`Readings` says which spans are suspicious, and what each may have been. A language model then reads the words
around the span, and helps to choose. Nothing in it is random.
"""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import regex
from numpy.random import Generator

from hwdemo.core import MASK, Edit, Input, apply_edits
from hwdemo.core.model import Gap
from hwdemo.text.english import is_latin
from hwdemo.text.readings import DIVIDERS, Likelihoods, Readings
from hwdemo.text.spelling import latin_letters
from hwdemo.text.word_counts import LONGEST_PHRASE, WordCounts
from hwdemo.text.words import Word, edit_input, gaps_after, match_case, split_words

CONTEXT_WORDS = 5  # on each side of a gap
CONTEXT_CHARACTERS = 120  # on each side, at most; it keeps any gap within what the language model reads
UNSURE = 0.1  # is added to the language model's evidence, so that a misleading context cannot rule a word out
CERTAIN = 1000  # a reading that is this many times likelier than the next needs no context

_SPACE, _HYPHEN = regex.compile(r"\s"), regex.compile("[_\N{HYPHEN}\N{NON-BREAKING HYPHEN}]")
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cc}]|(?<= ) ")  # with every space after the first
_JOINER = "\N{COMBINING GRAPHEME JOINER}"  # invisible too, but it does not end a word

Spans = Sequence[tuple[int, int]]
# For each gap and each of its words: how many times likelier the context makes that word.
Evidence = Callable[[Sequence[Gap], Sequence[Collection[str]]], list[dict[str, float]]]


class _Segment(NamedTuple):
    """A word, or a few that may have been one."""

    start: int
    end: int
    key: str  # its text in lower case, which is its own reading
    readings: Likelihoods

    @property
    def likeliest(self) -> str:
        return max(self.readings, key=self.readings.__getitem__)

    @property
    def needs_context(self) -> bool:
        return len(self.readings) > 1 and (two := sorted(self.readings.values())[-2:])[1] < CERTAIN * two[0]


class Restoration:
    def __init__(self, counts: WordCounts, evidence: Evidence) -> None:
        self.readings, self.evidence = Readings(counts), evidence

    def __call__(self, sources: Sequence[Input], rngs: Sequence[Generator] = ()) -> list[Input]:
        """The inputs as the model reads them. Hidden words stay hidden."""
        premises = list({source.premise for source in sources if source.premise})
        found = self.restore([*sources, *map(Input, premises)])
        read = dict(zip(premises, map(apply_edits, premises, found[len(sources) :]), strict=True))
        pairs = zip(sources, found, strict=False)
        return [
            edit_input(source._replace(premise=source.premise and read[source.premise]), edits)
            for source, edits in pairs
        ]

    def restore(self, sources: Sequence[Input]) -> list[list[Edit]]:
        """For each input, the edits that turn its text into the likeliest original."""
        divided = list(map(self._divide, sources))
        doubtful = [
            (_gap(source, segments, i), segment.readings)
            for source, segments in zip(sources, divided, strict=True)
            for i, segment in enumerate(segments)
            if segment.needs_context
        ]
        evidence = iter(self.evidence(*zip(*doubtful, strict=True)) if doubtful else ())

        def choose(segment: _Segment) -> str:
            if not segment.needs_context:
                return segment.likeliest
            fit = next(evidence)
            return max(fit, key=lambda word: segment.readings[word] * (UNSURE + fit[word]))

        return [
            [_edit(source.text, segment, word) for segment in segments if (word := choose(segment)) != segment.key]
            for source, segments in zip(sources, divided, strict=True)
        ]

    def guess(self, text: str) -> str:
        """The likeliest original with no context, which is quick to find."""
        return _first_guess(text, self._divide(Input(text)), 0, len(text))

    def _divide(self, source: Input) -> list[_Segment]:
        if not source.text.isascii() and not is_latin(latin_letters(source.text)):
            return []
        return [segment for part, start in source.visible_with_offsets for segment in self._viterbi(part, start)]

    def _viterbi(self, text: str, offset: int) -> list[_Segment]:
        """The likeliest way to divide a text into segments."""
        text = _INVISIBLE.sub(_JOINER, _HYPHEN.sub("-", _SPACE.sub(" ", text)))  # every character keeps its place
        words = split_words(text)
        joinable = [gap.strip(_JOINER) in DIVIDERS for gap in gaps_after(text, words)]
        # For each prefix: its log-likelihood, the number of words before its last segment, and that segment's readings.
        best: list[tuple[float, int, Likelihoods]] = [(0.0, 0, {})]
        for end, last in enumerate(words, 1):
            options = []
            for start in reversed(range(max(0, end - LONGEST_PHRASE), end)):
                if (divided := start < end - 1) and not joinable[start]:
                    break
                if readings := self.readings.of(text[words[start].start : last.end], divided):
                    options.append((best[start][0] + math.log(max(readings.values())), start, readings))
            best.append(max(options))
        segments, end = [], len(words)
        while end:
            _, start, readings = best[end]
            left, right = words[start].start, words[end - 1].end
            segments.append(_Segment(offset + left, offset + right, Word(0, 0, text[left:right]).key, readings))
            end = start
        return segments[::-1]


def _edit(text: str, segment: _Segment, word: str) -> Edit:
    before = text[segment.start : segment.end]
    return Edit(segment.start, segment.end, before, match_case(word, before))


def _first_guess(text: str, segments: Sequence[_Segment], start: int, end: int, hidden: Spans = ()) -> str:
    """A part of the text, with each of its segments as its likeliest reading, and with hidden words masked."""
    edits = [_edit(text, segment, word) for segment in segments if (word := segment.likeliest) != segment.key]
    edits += [Edit(first, last, text[first:last], MASK) for first, last in hidden if start <= first < end]
    shifted = [replace(edit, start=edit.start - start, end=edit.end - start) for edit in edits]
    return apply_edits(text[start:end], shifted)


def _gap(source: Input, segments: Sequence[_Segment], index: int) -> Gap:
    """The context of a segment. It is the same for every typo of one word, so the language model reads it once."""
    text, own, first, last = source.text, segments[index], index - CONTEXT_WORDS, index + CONTEXT_WORDS
    start = segments[first].start if first > 0 else 0
    end = segments[last].end if last + 1 < len(segments) else len(text)
    before = _first_guess(text, segments[max(0, first) : index], start, own.start, source.hidden)
    after = _first_guess(text, segments[index + 1 : last + 1], own.end, end, source.hidden)
    return Gap(before[-CONTEXT_CHARACTERS:], after[:CONTEXT_CHARACTERS].rstrip() or ".")  # else it guesses the stop
