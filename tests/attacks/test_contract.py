"""What every attack owes, with every attacker: budget, Stop, seed, counts and edits."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

import pytest
from toys import SWAP_ALL, Alike, Remembering, Toy, attack, race, rebuild

from hwdemo.attacks import ATTACKERS, ATTACKS, EDIT_RULES, Constraint

TEXT = "A funny story, and I loved the GOOD cast: wonderful work."
GUESSING = Alike(["amusing", "tale", "enjoyed", "fine", "marvelous"])

pytestmark = [
    pytest.mark.parametrize("name", [*ATTACKS, SWAP_ALL.name]),
    pytest.mark.parametrize("attacker", ATTACKERS),
    pytest.mark.parametrize("edits", EDIT_RULES),
]


@pytest.fixture
def run(name, attacker, edits, monkeypatch):
    monkeypatch.setitem(ATTACKS, SWAP_ALL.name, SWAP_ALL)

    def run(model=None, bias=6, **options):
        model, source = model or Toy(bias, noise=0.5, ripple=0.2), Toy(bias, ripple=0.2)
        return replace(
            attack(model, TEXT, name, GUESSING, attacker=attacker, edits=edits, source=source, draws=2, **options),
            seconds=0,
        )

    return run


def test_the_count_is_the_texts_scored_for_the_attacker(run):
    model = Toy(bias=6, noise=0.5)
    whole = run(model)
    assert whole.queries == len(whole.steps) == len(model.scored) - 2 * whole.draws


def test_the_budget_is_kept(run, name):
    short = run(budget=1)
    assert (short.stop, short.queries + short.source_queries) == ("budget", 1)
    assert run(budget=ATTACKS[name].budget or 10**6) == run()


def test_the_seed_decides_the_run_whatever_is_cached_and_whatever_other_threads_do(run):
    state, model = random.getstate(), Toy(bias=6, noise=0.5, ripple=0.2)
    with ThreadPoolExecutor(3) as pool:
        first, again, other = pool.map(lambda seed: run(seed=seed), [7, 7, 8])
    assert first == again == run(Remembering(model), seed=7) != other
    assert random.getstate() == state


def test_stop_allows_no_further_query(run, name, attacker, edits):
    options, cancel, asked = {"attacker": attacker, "edits": edits, "source": Toy(bias=6)}, Event(), 0
    for (state,) in race({"reg_as": Toy(bias=6, noise=0.1)}, TEXT * 2, name, cancel, checkers=GUESSING, **options):
        if not asked and (asked := state.queries + state.source_queries):
            cancel.set()
    assert (state.stop, state.queries + state.source_queries, state.stage) == ("cancelled", asked, "done")


@pytest.mark.parametrize("bias", [-1.2, 6])
def test_the_edits_give_the_text_that_is_judged(run, bias):
    model = Toy(bias, noise=0.5, ripple=0.2)
    done = run(model, bias)
    assert rebuild(TEXT, done.edits) == done.final_text == model.scored[-1]
    assert {edit.start for edit in done.edits if not edit.article} <= {target.start for target in done.ranking}


def test_constraints_hold(run, name, monkeypatch):
    class Picky(Constraint):
        def protects(self, text, word):
            return word.key == "wonderful"

        def allows(self, moves, index, key):
            return "e" not in key

    monkeypatch.setitem(ATTACKS, name, replace(ATTACKS[name], constraints=(*ATTACKS[name].constraints, Picky())))
    assert not [edit for edit in run().edits if edit.before == "wonderful" or "e" in edit.after.lower()]
