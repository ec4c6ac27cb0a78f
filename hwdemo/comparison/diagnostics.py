"""Two checks on one text: whether a visitor's own edit fools a model, and whether a defence hides its targets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hwdemo.attacks.running import rank_targets
from hwdemo.attacks.verdict import fresh_draws, judge
from hwdemo.comparison.request import Request
from hwdemo.comparison.running import load_models, space_for
from hwdemo.core import DRAWS, Cancel, Input, InputError, Model, final
from hwdemo.core.draws import is_wrong, majority, sum_up
from hwdemo.core.record import Target, Verdict

REPEATS, MIN_REPEATS = 10, 4  # how many times the ranking stage is run
RANKED_WORDS = 90  # words to rank over all repeats; a longer text gets fewer repeats, as its correlation varies less
TOP = 3
MIN_TARGETS = 5  # with fewer, an order says next to nothing


@dataclass(frozen=True)
class EditVerdict:
    """A model's answers to a text and to an edit of it. Probabilities are means over draws."""

    model: str
    label: str  # its answer to the text
    before: dict[str, float]
    answer: str
    after: dict[str, float]
    wrong: int
    draws: int
    verdict: Verdict


@dataclass(frozen=True)
class RankStability:
    """The ranking stage, once with a model's defence off and several times with it on."""

    model: str
    attack: str
    reference: tuple[Target, ...]
    repeats: tuple[tuple[Target, ...], ...]

    @property
    def wanted(self) -> int:
        """The total number of repeats to run."""
        return min(REPEATS, max(MIN_REPEATS, RANKED_WORDS // max(1, len(self.reference))))

    @property
    def ranks(self) -> np.ndarray:
        """The rank of each reference word in each repeat, from 1. A word that TextFooler dropped comes last."""
        ranks = []
        for ranking in self.repeats:
            order = [target.start for target in ranking]
            order += [target.start for target in self.reference if target.start not in order]
            ranks.append([order.index(target.start) + 1 for target in self.reference])
        return np.array(ranks)

    @property
    def correlations(self) -> list[float]:
        """Spearman's rank correlation of each repeat with the reference."""
        return [float(np.corrcoef(np.arange(len(row)), row.argsort().argsort())[0, 1]) for row in self.ranks]

    def stays_within(self, rank: int) -> int:
        """In how many repeats the reference's first target has this rank or a better one."""
        return int((self.ranks[:, 0] <= rank).sum())


def judge_edit(request: Request, edited: str, attempt: int) -> list[EditVerdict]:
    """Judge a hand-made edit in the same way as an attack's final text. Each attempt gets new draws."""
    edit, verdicts = request.with_text(edited, request.premise, request.label), []
    for name, model in load_models(edit).items():
        own, before = sum_up(_answers(model, request), model.labels)
        label = request.label or own
        answers = _answers(model, edit, model.labels.index(label), attempt)
        wrong = int(is_wrong(answers, model.labels.index(label)).sum())
        verdict = judge(wrong, len(answers), model.random) if own == label else "already_wrong"
        verdicts.append(EditVerdict(name, own, before, *sum_up(answers, model.labels), wrong, len(answers), verdict))
    return verdicts


def rank_stability(request: Request, cancel: Cancel) -> Iterator[RankStability]:
    """Rank with the defence off, then with it on under one seed after another. Yields the result so far."""
    model: Any = load_models(request)[name := request.models[0]]  # a `Classifier`, whose import needs PyTorch
    space, config = space_for(request), replace(request.config, budget=None)
    if not space.targets:
        raise InputError("There is no word to attack, so there is no ranking.")
    label = majority(_answers(model, request))
    found = RankStability(name, config.attack, rank_targets(model.undefended(), space, config, label, cancel), ())
    for repeat in range(found.wanted):
        ranking = rank_targets(model, space, replace(config, seed=config.seed + repeat), label, cancel)
        if cancel.is_set():
            return
        found = replace(found, repeats=(*found.repeats, ranking))
        yield found


def _answers(model: Model, request: Request, label: int | None = None, attempt: int = 0) -> np.ndarray:
    text, config = Input(request.text, request.premise), request.config
    return final(fresh_draws(model, text, config.seed, "predict", config.draws, label, first=attempt * DRAWS))
