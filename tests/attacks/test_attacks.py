"""OpenAttack's three loops, and the race, on toy models."""

import sys
import threading
from contextlib import nullcontext
from dataclasses import replace
from itertools import islice
from threading import Event

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toys import UNKNOWN, Alike, Toy, attack, race, rebuild, space_of

from hwdemo.attacks import HIDDEN, AttackConfig, open_attack, open_attack_import
from hwdemo.attacks.state import AttackState
from hwdemo.attacks.verdict import judge
from hwdemo.core import apply_edits
from hwdemo.core.draws import wilson
from hwdemo.core.errors import TooLong
from hwdemo.text.words import edits_for, split_words

TEXT = "A funny story, and I loved the good cast: wonderful work."
LONG = "The good cast gives this small, funny story a warm heart, and I loved the quiet music in the last long scene."
LOOPS = {"textfooler": open_attack.TextFooler, "textbugger": open_attack.TextBugger, "pwws": open_attack.PWWS}

every_attack = pytest.mark.parametrize("name", LOOPS)


@pytest.fixture
def loop_locals():
    """The local variables of OpenAttack's `attack()` as it ends."""
    found = {}

    def watch(frame, event, _):
        if event == "return" and frame.f_code.co_name == "attack" and "OpenAttack" in frame.f_code.co_filename:
            found.update(frame.f_locals)

    sys.setprofile(watch)
    yield found
    sys.setprofile(None)


@every_attack
def test_the_loop_is_openattacks_own(name):
    assert LOOPS[name].attack.__module__ == f"OpenAttack.attackers.{name}"
    assert open_attack_import.DataManager.AVAILABLE_DATAS == []


@every_attack
def test_a_keyword_model_is_fooled_through_its_keywords(name):
    run = attack(Toy(bias=-1.2), TEXT, name)
    assert [target.word for target in run.ranking[:2]] == ["wonderful", "good"]
    assert [edit.before for edit in run.edits] == ["good", "wonderful"]
    assert (run.label, run.final_answer, run.stop, run.verdict, run.draws) == (
        "positive",
        "negative",
        "flip",
        "fooled",
        1,
    )


@every_attack
@pytest.mark.parametrize("model", [Toy(bias=4, ripple=0.5), Toy(noise=0.7, ripple=0.5), Toy(bias=-1, ripple=0.5)])
@pytest.mark.parametrize("budget", [None, 60])
def test_ranking_and_edits_are_those_of_the_loop(name, model, budget, loop_locals):
    run = attack(model, LONG, name, budget=budget)
    words = split_words(LONG)
    if name == "pwws" and budget:
        assert not run.ranking and not run.edits and "H" not in loop_locals
        return
    if name == "textfooler":
        order, scores = [i for i, *_ in loop_locals["words_perturb"]], loop_locals["import_scores"]
    elif name == "pwws":
        order, scores = [i for i, *_ in loop_locals["H"]], {i: score for i, _, score in loop_locals["H"]}
    else:
        order, scores = loop_locals["ranked_words"], [1 - step.probabilities[run.label] for step in run.steps]
    order = [i for i in order if words[i].key not in open_attack_import.STOP_WORDS]
    assert [(t.start, t.score) for t in run.ranking] == [(words[i].start, pytest.approx(scores[i])) for i in order]
    kept = loop_locals[{"textfooler": "text_prime", "pwws": "ret_sent", "textbugger": "x"}[name]]
    assert [edit.after for edit in run.edits] == [key for key, w in zip(kept, words, strict=True) if key != w.key]


@every_attack
@pytest.mark.parametrize("noise", [0, 0.5])
def test_queries_are_the_texts_scored_for_the_attacker(name, noise, monkeypatch):
    asked = []
    for method in ("get_prob", "get_pred"):
        real = getattr(open_attack.Loop, method)
        monkeypatch.setattr(
            open_attack.Loop,
            method,
            lambda v, texts, real=real: asked.extend(text.version for text in texts) or real(v, texts),
        )
    model = Toy(noise=noise)
    run = attack(model, LONG, name, draws=4)
    assert run.queries == len(asked) == len(run.steps)
    words, keys = split_words(LONG), ([UNKNOWN if key == HIDDEN else key for key in keys] for keys in asked)
    texts = [apply_edits(LONG, edits_for(words, version)) for version in keys]
    assert model.scored[run.draws : -run.draws] == (texts if noise else list(dict.fromkeys(texts)))


@every_attack
@pytest.mark.parametrize("room", [1, 3, 100])
def test_guessing_the_next_query_changes_nothing_even_at_the_length_limit(name, room):
    class Limited(Toy):
        max_tokens = len(TEXT) + room

        def count_tokens(self, text):
            return len(text.text)

        def __call__(self, inputs, rngs):
            if max(map(self.count_tokens, inputs)) > self.max_tokens:
                raise TooLong("The text is too long.")
            return super().__call__(inputs, rngs)

    for seed in range(4):
        plain, guessing = Limited(noise=0.3, ripple=0.3), Limited(noise=0.3, ripple=0.3)
        guessing.parallel = True
        first, second = (attack(model, TEXT, name, seed=seed) for model in (plain, guessing))
        assert (first.steps, first.edits, first.stop) == (second.steps, second.edits, second.stop)


@every_attack
def test_scoring_ahead_changes_nothing(name, monkeypatch):
    batched = attack(Toy(noise=0.5), LONG, name)
    monkeypatch.setattr(AttackState, "_is_next", lambda state, text: False)  # so every query is scored alone
    assert replace(attack(Toy(noise=0.5), LONG, name), seconds=0) == replace(batched, seconds=0)


@every_attack
@given(
    text=st.lists(
        st.sampled_from(["Good", "WONDERFUL", "loved", "İyi", "café", "the", "[MASK]", "it’s", "3.50", " ", " ", "-"])
        | st.text(max_size=4),
        min_size=1,
        max_size=20,
    )
    .map("".join)
    .filter(str.strip),
    budget=st.none() | st.integers(1, 40),
)
def test_edits_rebuild_the_final_text_for_any_text(name, text, budget):
    model = Toy(bias=1, ripple=1)
    run = attack(model, text, name, budget=budget)
    assert rebuild(text, run.edits) == run.final_text == model.scored[-1]
    assert all(text[target.start : target.end] == target.word for target in run.ranking)
    assert {edit.start for edit in run.edits} <= {target.start for target in run.ranking}
    assert run.queries <= (budget or run.queries)


@every_attack
def test_a_budget_stops_the_attack_and_keeps_no_probe(name):
    model = Toy()
    run = attack(model, LONG, name, budget=10)
    assert (run.stop, run.queries, run.final_text, run.ranking) == ("budget", 10, LONG, ())
    assert len(model.scored) <= 12


@every_attack
def test_a_lucky_flip_is_no_win(name):
    runs = [attack(Toy(bias=4, noise=4), "A story about the town and the river", name, seed=s) for s in range(12)]
    assert any(run.stop == "flip" for run in runs)
    assert all(run.verdict != "fooled" and run.draws >= 8 for run in runs)


@every_attack
def test_an_error_is_an_error(name):
    class Broken(Toy):
        def logit(self, text):
            return 1 / (text == TEXT)

    with pytest.raises(ZeroDivisionError):
        attack(Broken(), TEXT, name)


def test_textfooler_says_when_its_first_draw_misled_it():
    runs = [attack(Toy(bias=1.5, noise=2), "A story", "textfooler", seed=seed) for seed in range(20)]
    assert {(run.misaimed, run.steps[0].answer == run.label) for run in runs} == {(True, False), (False, True)}


def test_textfooler_keeps_no_dissimilar_candidate_in_a_long_text():
    class Unrelated(Alike):
        def embed(self, texts):
            return np.eye(100)[: len(texts)]

    assert attack(Toy(), LONG, "textfooler").edits
    assert not attack(Toy(), LONG, "textfooler", checkers=Unrelated()).edits


def test_a_word_split_in_two_is_one_modified_word():
    class Picky(Toy):
        def logit(self, text):
            return -3 if "go od" in text else 3

    runs = (attack(Picky(), "it is a good one for us", "textbugger", seed=seed) for seed in range(20))
    run = next(run for run in runs if run.verdict == "fooled")
    assert run.final_text == "it is a go od one for us"
    assert (run.perturbation.modification_rate, run.perturbation.character_levenshtein) == (1 / 7, 1)


def test_the_attacks_of_a_race_advance_together_and_end_as_they_would_alone():
    states = list(race({"toy": Toy(bias=5), "reg_as": Toy(bias=5, noise=0.1)}, LONG, "pwws"))
    assert max(abs(first.queries - second.queries) for first, second in states) < 40 < states[-1][0].queries
    assert replace(states[-1][0], seconds=0) == replace(attack(Toy(bias=5), LONG, "pwws"), seconds=0)
    alone = attack(Toy(bias=5, noise=0.1), LONG, "pwws")
    assert replace(states[-1][1], model="toy", seconds=0) == replace(alone, seconds=0)


@every_attack
def test_cancel_allows_no_further_batch_but_the_verdicts(name):
    model, cancel = Toy(bias=5, noise=0.1), Event()
    for (run,) in race({"reg_as": model}, LONG, name, cancel):
        if run.queries and not cancel.is_set():
            cancel.set()
            queries, scored = run.queries, len(model.scored)
    assert (run.stop, run.queries, run.stage) == ("cancelled", queries, "done")
    assert model.scored[scored:] == [run.final_text] * run.draws and run.draws < 32


@pytest.mark.parametrize(
    ("wrong", "verdict"), [(0, "held"), (10, "held"), (11, "unstable"), (21, "unstable"), (22, "fooled")]
)
def test_the_verdict_follows_the_wilson_interval(wrong, verdict):
    assert judge(wrong, 32, random=True) == verdict
    assert wilson(50, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)


@pytest.mark.parametrize("ending", ["finished", "abandoned", "failed"])
def test_no_thread_outlives_its_race(ending):
    class Broken(Toy):
        def logit(self, text):
            return 1 / (text == TEXT)

    updates = race({"a": Toy(), "b": Broken() if ending == "failed" else Toy()}, TEXT, "pwws")
    with pytest.raises(ZeroDivisionError) if ending == "failed" else nullcontext():
        list(islice(updates, 4 if ending == "abandoned" else None))
    updates.close()
    for thread in threading.enumerate():
        if thread.name == "hwdemo-attack":
            thread.join(60)
            assert not thread.is_alive()


def test_an_edit_can_be_revisited_or_undone():
    search = AttackState("toy", Toy(), space_of("A Good cast", "pwws"), AttackConfig())
    for keys in (("a", "splendid", "crew"), ("a", "fine", "cast")):
        search.keep(keys)
    assert [(edit.before, edit.after) for edit in search.snapshot().edits] == [("Good", "Fine")]
