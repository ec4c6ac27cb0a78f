"""The attackers who know the restoration, against a keyword model that has one."""

import pytest
from rapidfuzz.distance import OSA
from toys import Toy, attack

from hwdemo.core import Input
from hwdemo.text.restoration import Restoration
from hwdemo.text.word_counts import WordCounts

TEXT = "a wonderful story"


class Restoring(Toy):
    """It reads `wonderful` through every typo that is not as near to one of these rivals."""

    def __init__(self, *rivals):
        super().__init__()
        frequencies = {"a": 1e-2, "story": 1e-3, "wonderful": 1e-4} | dict.fromkeys(rivals, 1e-3)
        self.read = Restoration(WordCounts(frequencies, {}), lambda gaps, words: [dict.fromkeys(w, 1) for w in words])
        self.restore = self.read.restore

    def __call__(self, inputs, rngs):
        return super().__call__(self.read(inputs), rngs)


def run(model, attacker, name="deep", **options):
    return attack(model, TEXT, name, attacker=attacker, edits="meaning", protect=["story"], **options)


@pytest.mark.parametrize("name", ["deep", "pwws"])
def test_the_informed_attacker_goes_straight_to_a_typo_that_is_misread(name):
    standard, informed = (run(Restoring("wonderfqz"), who, name, budget=12) for who in ("standard", "informed"))
    assert standard.verdict == "held" and informed.outcome == "fooled"
    assert [edit.after for edit in informed.restored] != ["wonderful"]


def test_the_informed_attacker_pays_for_each_reading_once():
    model = Restoring()
    done = run(model, "informed")
    assert done.queries == len(set(model.inputs)) < 10 < run(Restoring(), "standard").queries


def test_two_slips_reach_a_misreading_that_one_does_not():
    one, two = (run(Restoring("wonderer"), attacker) for attacker in ("informed", "two_slips"))
    assert [OSA.distance(edit.before, edit.after) for edit in two.edits] == [2]
    assert (one.outcome, two.outcome) == ("held", "fooled")


def test_on_a_model_without_restoration_only_the_second_slip_is_new():
    standard, informed, two = (run(Toy(bias=6), attacker) for attacker in ("standard", "informed", "two_slips"))
    slips = [{OSA.distance("wonderful", s.after) for s in done.steps if s.after} for done in (standard, two)]
    assert informed.steps == standard.steps and slips == [{1}, {1, 2}]


def test_the_record_lists_the_edits_that_were_undone():
    done = run(model := Restoring(), "standard", budget=20)
    assert done.undone and all(model.read([Input(f"a {edit.after} story")]) == [Input(TEXT)] for edit in done.undone)
