"""One attack on one model, from the model's first answer to the verdict."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from threading import Event

import numpy as np

from hwdemo.attacks.perturbation import measure
from hwdemo.attacks.search import Search
from hwdemo.attacks.stock import STOP_WORDS, run_attack
from hwdemo.attacks.verdict import judge
from hwdemo.attacks.victim import BATCH_CHARACTERS, Stopped, Victim
from hwdemo.draws import Embed, Model, Stream, generator
from hwdemo.language.words import apply_edits
from hwdemo.limits import DRAWS
from hwdemo.record import Run, Stop


@dataclass(frozen=True)
class Plan:
    """What every lane of a race shares."""

    text: str
    attack: str
    embed: Embed
    label: str | None = None
    budget: int | None = None
    seed: int = 0
    draws: int = DRAWS
    cancel: Event = field(default_factory=Event)


class Lane:
    def __init__(self, name: str, model: Model, plan: Plan, pause: Callable[[], object] = lambda: None) -> None:
        """`pause` is called before each batch, and may let other lanes work."""
        self._model, self._plan, self._pause = model, plan, pause
        self._victim = Victim(model, plan.seed, plan.budget, self._pause_attack)
        self._search = Search(plan.text, model.labels, self._victim, STOP_WORDS)
        self._run = Run(model=name, final_text=plan.text)
        self._seconds = 0.0

    @property
    def targets(self) -> int:
        return sum(word.key not in self._search.protected for word in self._search.words)

    def snapshot(self) -> Run:
        search, run = self._search, self._run
        return replace(
            run,
            stage="editing" if run.stage == "ranking" and search.ranking_queries is not None else run.stage,
            ranking=search.ranking,
            ranking_queries=search.ranking_queries,
            edits=tuple(sorted(search.edits, key=lambda edit: edit.start)),
            final_text=apply_edits(search.text, search.edits),
            steps=tuple(search.steps),
            queries=self._victim.queries,
            misaimed=self._plan.attack == "textfooler" and bool(search.steps) and search.steps[0].answer != run.label,
            seconds=round(self._seconds, 3),
        )

    def run(self) -> Run:
        self._resumed = time.perf_counter()
        plan, labels = self._plan, self._model.labels
        answer, probabilities = self._summarise(self._draw(plan.text, "before"))
        label = plan.label or answer
        self._run = replace(self._run, stage="ranking", label=label, answer=answer, probabilities=probabilities)

        stop = self._attack(labels.index(label)) if answer == label and self.targets else "exhausted"
        self._run = replace(self._run, stage="judging", stop=stop)

        fresh = self._draw(self.snapshot().final_text, "after")
        wrong = int((fresh.argmax(axis=1) != labels.index(label)).sum())
        final_answer, final_probabilities = self._summarise(fresh)
        self._run = replace(
            self._run,
            stage="done",
            final_answer=final_answer,
            final_probabilities=final_probabilities,
            verdict=judge(wrong, len(fresh), self._model.random) if answer == label else "already_wrong",
            fooled_draws=wrong,
            draws=len(fresh),
            perturbation=measure(plan.text, self._search.edits, plan.embed),
        )
        self._seconds += time.perf_counter() - self._resumed
        return self.snapshot()

    def _attack(self, label: int) -> Stop:
        plan = self._plan
        try:
            return "flip" if run_attack(plan.attack, self._search, label, plan.embed, plan.seed) else "exhausted"
        except Stopped as stopped:
            return stopped.reason

    def _draw(self, text: str, stream: Stream) -> np.ndarray:
        """Answers that the attacker never sees. After a cancel, one batch of them has to do."""
        count = self._plan.draws if self._model.random else 1
        size = max(1, BATCH_CHARACTERS // len(text))
        answers: list[np.ndarray] = []
        while len(answers) < count and not (answers and self._plan.cancel.is_set()):
            self._take_turn()
            repeats = range(len(answers), min(count, len(answers) + size))
            answers += list(
                self._model([text] * len(repeats), [generator(self._plan.seed, stream, text, i) for i in repeats])
            )
        return np.array(answers)

    def _summarise(self, answers: np.ndarray) -> tuple[str, dict[str, float]]:
        """The majority answer, with ties going to the likelier label, and the mean probabilities."""
        labels, mean = self._model.labels, answers.mean(axis=0)
        votes = np.bincount(answers.argmax(axis=1), minlength=len(labels))
        majority = max(range(len(labels)), key=lambda i: (votes[i], mean[i]))
        return labels[majority], dict(zip(labels, mean.tolist(), strict=True))

    def _take_turn(self) -> None:
        """Let the other lanes work; their time is not ours."""
        self._seconds += time.perf_counter() - self._resumed
        self._pause()
        self._resumed = time.perf_counter()

    def _pause_attack(self) -> None:
        self._take_turn()
        if self._plan.cancel.is_set():
            raise Stopped("cancelled")
