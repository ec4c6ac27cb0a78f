"""The state of one attack on one model: what it has asked, ranked and kept so far.

A query is one text scored for the attacker. Caching and batching never change the count.
"""

import time
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from hwdemo.attacks.config import AttackConfig
from hwdemo.attacks.space import DELETED, HIDDEN, SearchSpace, Version, with_word
from hwdemo.core import MASK, Edit, Input, Model, Run, Step, Target, apply_edits
from hwdemo.core.draws import generator
from hwdemo.core.record import Change, Kind, standing_edits
from hwdemo.core.threads import check_cancel
from hwdemo.text.words import edit_input, written

Progress = Callable[[Run], object]  # gets the run so far, before each batch; it may wait, or raise


class BudgetSpent(Exception):
    """Ends a search at the first query past its budget."""


def is_probe(version: Version) -> bool:
    return HIDDEN in version or DELETED in version


class AttackState:
    def __init__(
        self,
        name: str,
        model: Model,
        space: SearchSpace,
        config: AttackConfig,
        source: Model | None = None,
        progress: Progress | None = None,
    ) -> None:
        """`source` is the model that a transfer attack searches on."""
        self.model, self.space, self.config, self.words = model, space, config, space.words
        self.kept: Version = space.original  # the attack's text so far
        self.last_read: Version = self.kept  # what had been kept when the model last answered
        self._run = Run(name, space.text, changed_settings=model.changed_settings)  # `snapshot` adds the rest
        self._history: list[Edit] = []  # every kept edit in order, also one that undoes another
        self._source, self._on_source, self._progress = source, False, progress
        self._started, self._waited = time.perf_counter(), 0.0
        self._reset_queries()

    def _reset_queries(self) -> None:
        self._steps: list[Step] = []
        self._times_asked: Counter[Input] = Counter()
        self._expected: deque[Input] = deque()
        self._answers: dict[Hashable, np.ndarray] = {}

    # What a search calls

    def variant(self, index: int, word: str) -> Version:
        """The kept text with one more word changed."""
        return with_word(self.kept, index, word)

    def fits(self, version: Version, share: float = 1.0) -> bool:
        return self.model.can_read(self.to_input(version), share)

    def keep(self, version: Version) -> bool:
        """Make this the attack's text, if the rules accept it. Any words may change, also again or back."""
        if not self.space.accepts(version := self.space.with_articles(version)):
            return False
        for i, (word, old, new) in enumerate(zip(self.words, self.kept, version, strict=True)):
            if new != old and written(word, new) != written(word, old):
                self._history.append(Edit(*word, written(word, new), len(self._steps), i in self.space.articles))
        self.kept = version
        return True

    def rank(self, order: Sequence[int], scores: Sequence[float]) -> None:
        """End the ranking stage. `order` lists word indices; `scores` has one entry for every word."""
        ranking = tuple(Target(*self.words[i], float(scores[i])) for i in order if i in self.space.targets)
        self.update(stage="editing", ranking=ranking, ranking_queries=0 if self._on_source else len(self._steps))

    # What an attacker calls

    def expect(self, versions: Iterable[Version]) -> None:
        """Announce the next queries, so that they can be batched. A wrong guess costs only time."""
        self._expected = deque(map(self.to_input, versions))

    def ask(self, versions: Sequence[Version]) -> np.ndarray:
        """One query for each version. Returns probabilities [version, label]."""
        texts, answers = list(map(self.to_input, versions)), []
        if texts and not self._is_next(texts[0]):
            self._expected = deque(texts)
        for version, text in zip(versions, texts, strict=True):
            answers.append(answer := self._query(text))
            self._steps.append(self._to_step(version, answer))
        self.last_read = self.kept
        return np.array(answers)

    @contextmanager
    def on_source(self) -> Iterator[None]:
        """In this block, queries go to the source model. They have a count and a budget of their own."""
        assert self._source
        target, self.model, self._on_source = self.model, self._source, True
        try:
            yield
        finally:
            self.update(source_queries=len(self._steps))
            self.model, self._on_source = target, False
            self._reset_queries()

    # The record

    def update(self, **fields: Any) -> None:
        """Set fields of the run."""
        self._run = replace(self._run, **fields)

    def snapshot(self) -> Run:
        history, steps = self._history, () if self._on_source else tuple(self._steps)
        if self._source:  # every edit was made before the first query to the model under attack
            history = [replace(edit, query=0) for edit in standing_edits(history)]
        edits = standing_edits(history)
        return replace(
            self._run,
            edits=edits,
            history=tuple(history) if len(history) > len(edits) else (),
            final_text=apply_edits(self.space.text, edits),
            steps=steps,
            queries=len(steps),
            source_queries=len(self._steps) if self._on_source else self._run.source_queries,
            seconds=round(time.perf_counter() - self._started - self._waited, 3),
        )

    def report_progress(self) -> None:
        """Report the run so far, before each batch. Time spent in the callback is left out of `Run.seconds`."""
        if self._progress:
            run, start = self.snapshot(), time.perf_counter()
            self._progress(run)
            self._waited += time.perf_counter() - start

    # Queries and batches

    def _is_next(self, text: Input) -> bool:
        return bool(self._expected) and self._expected[0] == text

    def _query(self, text: Input) -> np.ndarray:
        if len(self._steps) == self.config.budget:
            raise BudgetSpent
        if not self._is_next(text):
            self._expected = deque([text])
        if (key := self._cache_key(text, self._times_asked[text])) not in self._answers:
            self.report_progress()
            check_cancel()
            self._score_next_batch()
        self._expected.popleft()
        self._times_asked[text] += 1
        return self._answers[key]

    def _score_next_batch(self) -> None:
        """Score as many of the expected queries as fit one batch and the budget."""
        repeats, budget, size = Counter[Input](), self.config.budget, 0
        batch: dict[Hashable, tuple[Input, int]] = {}
        for text in list(self._expected)[: budget and budget - len(self._steps)]:
            repeat = self._times_asked[text] + repeats[text]
            repeats[text] += 1
            if (key := self._cache_key(text, repeat)) not in self._answers and key not in batch:
                size += len(self._as_shown(text).key)
                if batch and size > self.model.batch_characters:
                    break
                batch[key] = text, repeat
        texts = [self._as_shown(text) for text, _ in batch.values()]
        rngs = [generator(self.config.seed, "attack", text, repeat) for text, repeat in batch.values()]
        self._answers.update(zip(batch, self.model(texts, rngs), strict=True))

    def _cache_key(self, text: Input, repeat: int) -> Hashable:
        """A random model gives a new answer each time that a text is asked."""
        return (text, repeat) if self.model.random else self._as_shown(text)

    def _as_shown(self, text: Input) -> Input:
        return Input(text.fill(MASK), text.premise) if self.config.probe == "mask" else text

    def to_input(self, version: Version) -> Input:
        triples = zip(self.words, self.space.original, self.space.with_articles(version), strict=True)
        changed = [(word, new) for word, old, new in triples if new != old]
        hidden = tuple((word.start, word.end) for word, new in changed if new == HIDDEN)
        edits = [Edit(*word, written(word, new)) for word, new in changed if new != HIDDEN]
        return edit_input(Input(self.space.text, self.space.premise, hidden), edits)

    def _to_step(self, version: Version, answer: np.ndarray) -> Step:
        version, labels = self.space.with_articles(version), self.model.labels
        differing = [i for i, (old, new) in enumerate(zip(self.kept, version, strict=True)) if new != old]
        changes = [
            Change(*self.words[i][:2], None if version[i] in (HIDDEN, DELETED) else written(self.words[i], version[i]))
            for i in sorted(differing, key=self.space.articles.__contains__)
        ]
        label, probabilities = labels[int(answer.argmax())], dict(zip(labels, answer.tolist(), strict=True))
        if not changes:
            return Step("check", None, None, None, label, probabilities)
        first, *others = changes
        kind: Kind = "probe" if is_probe(version) else "candidate"
        return Step(kind, first.start, first.end, first.after, label, probabilities, tuple(others))
