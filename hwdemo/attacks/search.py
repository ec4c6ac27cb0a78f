"""What an attack has asked, ranked and kept so far."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from hwdemo.attacks.victim import Victim
from hwdemo.draws import UNKNOWN
from hwdemo.language.words import is_target, rewrite, spell, split_words
from hwdemo.record import Edit, Step, Target


class Draft(str):
    """A text that remembers which key stands in each word's place, so nothing is found by searching."""

    keys: tuple[str, ...]
    span: range  # the words that it shows

    @property
    def is_probe(self) -> bool:
        """Whether a word is hidden or deleted."""
        return "" in self.keys or UNKNOWN in self.keys

    def lower(self) -> "Draft":
        """The loops lower-case their input, which would spoil [MASK] and offsets. Keys are lower case."""
        return self


class Search:
    def __init__(self, text: str, labels: Sequence[str], victim: Victim, stop_words: Collection[str]) -> None:
        self.text, self.labels, self.victim = text, labels, victim
        self.words = split_words(text)
        self.protected = {word.key for word in self.words if not is_target(word, stop_words)}
        self.kept = tuple(word.key for word in self.words)
        self._kept_at = [0] * len(self.words)  # the count of queries when each word last changed
        self.steps: list[Step] = []
        self.ranking: tuple[Target, ...] = ()
        self.ranking_queries: int | None = None

    @property
    def edits(self) -> list[Edit]:
        """How the kept text differs from the input, in the order of the text."""
        changed = (
            (w, key, at) for w, key, at in zip(self.words, self.kept, self._kept_at, strict=True) if key != w.key
        )
        return [Edit(*word, spell(word, key), at) for word, key, at in changed if spell(word, key) != word.text]

    def draft(self, keys: Sequence[str], span: range | None = None) -> Draft:
        """The whole text with these keys, or the part of it that covers a span of words."""
        if span is None:
            draft = Draft(rewrite(self.text, self.words, keys))
        else:
            start, end = self.words[span[0]].start, self.words[span[-1]].end
            words = [
                self.words[i]._replace(start=self.words[i].start - start, end=self.words[i].end - start) for i in span
            ]
            draft = Draft(rewrite(self.text[start:end], words, keys[span.start : span.stop]))
        draft.keys, draft.span = tuple(keys), span or range(len(keys))
        return draft

    def variant(self, index: int, key: str) -> Draft:
        """The kept text with one more word changed."""
        return self.draft((*self.kept[:index], key, *self.kept[index + 1 :]))

    def ask(self, drafts: Sequence[Draft]) -> np.ndarray:
        answers = []
        for draft, probabilities in zip(drafts, self.victim.ask_all(drafts), strict=True):
            answers.append(probabilities)
            self.steps.append(self._step(draft, probabilities))
        return np.array(answers)

    def rank(self, order: Sequence[int], scores: Sequence[float]) -> None:
        """End the ranking stage. `order` lists word numbers; `scores` has one entry for every word."""
        wanted = (i for i in order if self.words[i].key not in self.protected)
        self.ranking = tuple(Target(*self.words[i], float(scores[i])) for i in wanted)
        self.ranking_queries = self.victim.queries

    def keep(self, keys: Sequence[str]) -> None:
        for number, (old, new) in enumerate(zip(self.kept, keys, strict=True)):
            if new != old:
                self._kept_at[number] = self.victim.queries
        self.kept = tuple(keys)

    def _step(self, draft: Draft, probabilities: np.ndarray) -> Step:
        answer = self.labels[int(probabilities.argmax())]
        step = Step("check", None, None, None, answer, dict(zip(self.labels, probabilities.tolist(), strict=True)))
        for word, old, new in zip(self.words, self.kept, draft.keys, strict=True):
            if new in ("", UNKNOWN):
                return replace(step, kind="probe", start=word.start, end=word.end)
            if new != old:
                return replace(step, kind="candidate", start=word.start, end=word.end, after=spell(word, new))
        return step
