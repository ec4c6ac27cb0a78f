"""One attack on one model, from the model's first answer to the verdict."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from threading import Event

import numpy as np

from hwdemo.attacks.perturbation import measure
from hwdemo.attacks.search import Search
from hwdemo.attacks.stock import STOP_WORDS, run_attack
from hwdemo.attacks.tactics import TACTICS
from hwdemo.attacks.verdict import judge, majority
from hwdemo.attacks.victim import BATCH_CHARACTERS, Stopped, Victim
from hwdemo.draws import MASK, UNKNOWN, Embed, Model, Stream, generator, join
from hwdemo.language.thesaurus import Thesaurus
from hwdemo.language.words import apply_edits, count_targets
from hwdemo.limits import ATTACKER_DRAWS, DRAWS, NAGS
from hwdemo.record import Cancel, Run, Stop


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
    cancel: Cancel = field(default_factory=Event)
    premise: str | None = None
    attacker: str = "standard"
    attacker_draws: int = ATTACKER_DRAWS
    probe: str = "unk"
    thesaurus: Thesaurus | None = None
    source: Model | None = None  # the model that `transfer` attacks

    def frame(self, text: str) -> str:
        """A version of the text, as the model reads it."""
        return join(self.premise, text.replace(UNKNOWN, MASK) if self.probe == "mask" else text)

    def search(self, model: Model, pause: Callable[[], None]) -> Search:
        return Search(self.text, model.labels, Victim(model, self.seed, self.budget, pause, self.frame), STOP_WORDS)

    def run_loop(self, search: Search, label: int) -> bool:
        tactic = TACTICS[self.attacker](search, label, self.seed, self.attacker_draws)
        return run_attack(self.attack, tactic, self.embed, self.seed, self.thesaurus)


class Lane:
    def __init__(self, name: str, model: Model, plan: Plan, pause: Callable[[], object] = lambda: None) -> None:
        """`pause` is called before each batch, and may let other lanes work."""
        self._model, self._plan, self._pause = model, plan, pause
        self._search = self._editor = plan.search(model, self._pause_attack)
        if plan.attacker == "transfer":
            assert plan.source
            self._editor = plan.search(plan.source, self._pause_attack)
        self._run = Run(model=name, final_text=plan.text)
        self._seconds = 0.0

    def snapshot(self) -> Run:
        plan, search, editor, run = self._plan, self._search, self._editor, self._run
        edits, ranking_queries = editor.edits, editor.ranking_queries
        if editor is not search:  # all of that happened before this model's first query
            edits, ranking_queries = [replace(edit, query=0) for edit in edits], ranking_queries and 0
        editing = ranking_queries is not None or plan.attacker == "nagging"
        unaimed = (plan.attack, plan.attacker) == ("textfooler", "standard")
        return replace(
            run,
            stage="editing" if run.stage == "ranking" and editing else run.stage,
            ranking=editor.ranking,
            ranking_queries=ranking_queries,
            edits=tuple(edits),
            final_text=apply_edits(plan.text, edits),
            steps=tuple(search.steps),
            queries=search.victim.queries,
            source_queries=0 if editor is search else editor.victim.queries,
            misaimed=unaimed and bool(search.steps) and search.steps[0].answer != run.label,
            seconds=round(self._seconds, 3),
        )

    def run(self) -> Run:
        self._resumed = time.perf_counter()
        plan, labels = self._plan, self._model.labels
        answer, probabilities = majority(labels, self._draw(plan.text, "before"))
        label = plan.label or answer
        self._run = replace(self._run, stage="ranking", label=label, answer=answer, probabilities=probabilities)

        attackable = answer == label and count_targets(plan.text, STOP_WORDS)
        stop = self._attack(labels.index(label)) if attackable else "exhausted"
        self._run = replace(self._run, stage="judging", stop=stop)

        fresh = self._draw(self.snapshot().final_text, "after")
        wrong = int((fresh.argmax(axis=1) != labels.index(label)).sum())
        final_answer, final_probabilities = majority(labels, fresh)
        self._run = replace(
            self._run,
            stage="done",
            final_answer=final_answer,
            final_probabilities=final_probabilities,
            verdict=judge(wrong, len(fresh), self._model.random) if answer == label else "already_wrong",
            fooled_draws=wrong,
            draws=len(fresh),
            perturbation=measure(plan.text, self._editor.edits, plan.embed),
        )
        self._seconds += time.perf_counter() - self._resumed
        return self.snapshot()

    def _attack(self, label: int) -> Stop:
        try:
            if self._plan.attacker == "nagging":
                flipped = self._submit(label, NAGS)
            else:
                flipped = self._plan.run_loop(self._editor, label)
                if self._editor is not self._search:
                    flipped = self._submit(label, 1)
        except Stopped as stopped:
            return stopped.reason
        return "flip" if flipped else "exhausted"

    def _submit(self, label: int, tries: int) -> bool:
        """Ask about the text as it stands, until an answer is wrong."""
        search = self._search
        search.keep(self._editor.kept)
        draft = search.draft(search.kept)
        search.victim.expect([draft] * tries)
        return any(search.ask([draft]).argmax() != label for _ in range(tries))

    def _draw(self, text: str, stream: Stream) -> np.ndarray:
        """Answers that the attacker never sees. After a cancel, one batch of them has to do."""
        plan, framed = self._plan, self._plan.frame(text)
        count, size = plan.draws if self._model.random else 1, max(1, BATCH_CHARACTERS // len(framed))
        answers: list[np.ndarray] = []
        while len(answers) < count and not (answers and plan.cancel.is_set()):
            self._take_turn()
            repeats = range(len(answers), min(count, len(answers) + size))
            answers += list(
                self._model([framed] * len(repeats), [generator(plan.seed, stream, text, i) for i in repeats])
            )
        return np.array(answers)

    def _take_turn(self) -> None:
        """Let the other lanes work; their time is not ours."""
        self._seconds += time.perf_counter() - self._resumed
        self._pause()
        self._resumed = time.perf_counter()

    def _pause_attack(self) -> None:
        self._take_turn()
        if self._plan.cancel.is_set():
            raise Stopped("cancelled")
