"""One attack on one model, from the model's first answer to the verdict. An attack never judges itself."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from hwdemo.attacks.attackers import ATTACKERS, Attacker, ProbesTargets
from hwdemo.attacks.config import AttackConfig
from hwdemo.attacks.constraints import UsersWords
from hwdemo.attacks.informed import as_read
from hwdemo.attacks.meaning import keeps_meaning, measure
from hwdemo.attacks.recipes import ATTACKS
from hwdemo.attacks.rules import EDIT_RULES, PAPER
from hwdemo.attacks.space import SearchSpace
from hwdemo.attacks.state import AttackState, BudgetSpent
from hwdemo.attacks.verdict import fresh_draws, judge
from hwdemo.core import DRAWS, Cancel, ConstraintModels, Edit, Input, Model, Run, Step, Stop, Target, apply_edits
from hwdemo.core.draws import Stream, is_wrong, sum_up
from hwdemo.core.errors import TooLong
from hwdemo.core.record import Outcome
from hwdemo.core.threads import Cancelled, interruptible


def search_space(source: Input, config: AttackConfig, constraint_models: ConstraintModels) -> SearchSpace:
    attack, rules = ATTACKS[config.attack], EDIT_RULES[config.edits]
    constraints = (*attack.constraints, UsersWords(source.text, config.protect))
    return SearchSpace(source, attack.candidates, constraints, rules, config.synonyms, constraint_models)


def run_attack(state: AttackState, label: str | None, cancel: Cancel) -> Run:
    """Run the search and judge its final text, even after a cancel. `label` defaults to the model's own answer."""
    model, space, attacker = state.model, state.space, ATTACKERS[state.config.attacker]
    before = _fresh_answers(state, space.text, "before", None, cancel)
    answer, probabilities = sum_up(before, model.labels)
    label = label or answer
    right = answer == label or (~is_wrong(before, model.labels.index(label))).mean() > state.config.search_above
    stage = "ranking" if attacker.searches else "editing"
    state.update(stage=stage, label=label, answer=answer, probabilities=probabilities)

    stop = _search(state, model.labels.index(label), cancel) if right and space.targets else "exhausted"
    state.update(stage="judging", stop=stop)

    run = state.snapshot()
    answers = _fresh_answers(state, run.final_text, "after", model.labels.index(label), cancel)
    wrong = int(is_wrong(answers, model.labels.index(label)).sum())
    final_answer, final_probabilities = sum_up(answers, model.labels)
    state.update(
        stage="done",
        final_answer=final_answer,
        final_probabilities=final_probabilities,
        verdict=judge(wrong, len(answers), model.random) if right else "already_wrong",
        fooled_draws=wrong,
        draws=len(answers),
        perturbation=measure(space.text, run.edits, space.constraint_models),
        meaning_kept=keeps_meaning(space.text, run.edits, space.constraint_models, state.space.slips),
    )
    if model.restore:
        (restored,) = model.restore([Input(run.final_text)])
        state.update(restored=tuple(restored), undone=_undone(space.text, run.steps, model))
    run = state.snapshot()
    return replace(run, outcome=outcome_of(run, attacker, len(space.targets)))


def rank_targets(
    model: Model, space: SearchSpace, config: AttackConfig, label: int, cancel: Cancel
) -> tuple[Target, ...]:
    """Run an attack only as far as its ranking."""

    def stop_once_ranked(run: Run) -> None:
        if run.ranking_queries is not None:
            raise Cancelled

    state = AttackState("", model, space, config, progress=stop_once_ranked)
    with suppress(Cancelled), interruptible(cancel):
        ProbesTargets(state, label).attack(ATTACKS[config.attack].search)
    return state.snapshot().ranking


def outcome_of(run: Run, attacker: type[Attacker], targets: int) -> Outcome:
    """The outcome to report: the verdict, unless the attack was incomplete or changed the text's meaning."""
    assert run.verdict
    if run.verdict == "already_wrong":
        return run.verdict
    if not targets:
        return "untested"
    if run.verdict == "fooled":
        return "meaning_changed" if run.meaning_kept is False else run.verdict
    if run.stop in ("budget", "length", "cancelled"):
        return "undecided"
    if not attacker.searches:
        return "slipped" if run.stop == "flip" and run.verdict == "held" else run.verdict
    return run.verdict if run.met_an_edit else "untested"


def _search(state: AttackState, label: int, cancel: Cancel) -> Stop:
    try:
        with interruptible(cancel):
            attacker = ATTACKERS[state.config.attacker](state, label)
            return "flip" if attacker.attack(ATTACKS[state.config.attack].search) else "exhausted"
    except BudgetSpent:
        return "budget"
    except TooLong:  # a text is never truncated, so the attack ends with the last one that the model could read
        state.keep(state.last_read)
        return "length"
    except Cancelled:
        return "cancelled"


def _fresh_answers(state: AttackState, text: str, stream: Stream, label: int | None, cancel: Cancel) -> np.ndarray:
    """Draws that count as no query. After a cancel, only one batch is drawn."""
    config, asked = state.config, Input(text, state.space.premise)
    # The paper's rules attack the majority of a fixed number of draws, so that a run repeats an evaluation's.
    draws = config.draws or (DRAWS if stream == "before" and config.edits == PAPER.name else None)
    state.report_progress()
    for answers in fresh_draws(state.model, asked, config.seed, stream, draws, label):
        if cancel.is_set():
            return answers
        state.report_progress()
    return answers


def _undone(text: str, steps: Sequence[Step], model: Model) -> tuple[Edit, ...]:
    """The edits that the attack tried and that, each on its own, do not change what the model reads."""
    changes = dict.fromkeys(change for step in steps for change in step.changes)
    tried = [Edit(c.start, c.end, text[c.start : c.end], c.after) for c in changes if c.after]
    versions = [text, *(apply_edits(text, [edit]) for edit in tried)]
    original, *read = (reading.text.lower() for reading in as_read(model, list(map(Input, versions))))
    return tuple(edit for edit, own in zip(tried, read, strict=True) if edit.after != edit.before and own == original)
