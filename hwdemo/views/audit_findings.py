"""An audit's findings, as plain sentences."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

from hwdemo.evaluation.audited import DECISIONS, DEEP, TRANSFER, Audited
from hwdemo.findings.stored import difference
from hwdemo.models import model_spec
from hwdemo.views.wording import count, undecided_causes

TELLING_SHARE = 0.05  # of the rows: an indirect attack that takes this many shows that the scores are a poor guide
FEWEST_DIFFERING = 6  # rows; with fewer, even a difference that goes one way in all of them may be chance
UPPER_BOUND = (
    "Each figure is an upper bound: a larger budget, another attack or other kinds of edit can only find more failures."
)


def findings(audited: Sequence[Audited], budget: int) -> list[str]:
    about_one = (sentence for one in audited for sentence in _about(one, budget))
    pairs = combinations([one for one in audited if one.is_tested(one.final)], 2)
    return [*about_one, *(_compared(*pair) for pair in pairs), UPPER_BOUND]


def _about(one: Audited, budget: int) -> Iterator[str]:
    name, rows, taken = model_spec(one.model).title, len(one.final), one.taken
    if not one.is_tested(one.final):
        yield f"{name} was not put to the test, so it has no figure."
    if one.random:
        yield f"{name} is random. Its figure is a share of its answers, so an attacker who asks again does better."
    searched = [result for result in one.steps[DEEP].values() if result.attacked]
    if 2 * (flat := sum(result.flat_scores for result in searched)) > len(searched):
        yield (
            f"{name}’s scores are flat in {flat} of {count(len(searched), 'attacked row')}: they tell only its "
            "decision. That hinders the attacks, but removes no weakness. Audit it with its scores, or with a similar "
            "model as a source."
        )
    elif taken[DECISIONS] >= max(2, TELLING_SHARE * rows):
        yield (
            f"{name}’s scores mislead: a search that reads only its decisions took {count(taken[DECISIONS], 'row')} "
            "that the search by scores had missed."
        )
    if (moved := sum(n for attack, n in taken.items() if attack.startswith(TRANSFER))) >= max(1, TELLING_SHARE * rows):
        yield (
            f"Transfer beats the direct attack on {count(moved, 'row')} of {rows}: there, a text that was made for "
            f"another model fools {name}, and the search on {name} itself failed."
        )
    if one.out_of_budget:
        yield (
            f"The budget of {count(budget, 'query', 'queries')} ran out on {count(one.out_of_budget, 'row')} that "
            f"{name} still gets right."
        )
    if one.untested:
        yield (
            f"{count(len(one.untested), 'row')} could not be tested on {name}, which keeps the score that it had: "
            f"{undecided_causes(Counter(one.untested.values()))}."
        )
    if cut := sum(result.cut for result in one.clean.values()):
        yield f"{name} read {count(cut, 'row')} in part, cut to fit every model of the audit."
    if one.trained_on:
        yield f"{name} was trained on {one.trained_on:,} of the {count(rows, 'row')}, which flatters it."


def _compared(first: Audited, second: Audited) -> str:
    def scores(one: Audited) -> dict[int, float]:
        return {row: result.fresh_draws for row, result in one.final.items()}

    worse, better = sorted((first, second), key=lambda one: sum(scores(one).values()))
    gap, names = difference(scores(better), scores(worse)), [model_spec(one.model).title for one in (better, worse)]
    sentence = f"On the same rows, {names[0]} is ahead of {names[1]} by {gap.format(sign='+')} points"
    differing = sum(result.fresh_draws != worse.final[row].fresh_draws for row, result in better.final.items())
    shown = gap.interval and gap.interval[0] > 0 and differing >= FEWEST_DIFFERING
    return f"{sentence}." if shown else f"{sentence}, which does not show that it is better."
