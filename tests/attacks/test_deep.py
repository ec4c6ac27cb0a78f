"""The searches `deep` and `decisions`, on toy models."""

import numpy as np
import pytest
from toys import Toy, attack

from hwdemo.attacks.searching import QUERIES

TEXT = "The long story about the old town was wonderful, and the young cast played their parts with care"


class OneTypo(Toy):
    """Only a typo of an unusual kind fools it."""

    def logit(self, text):
        return -1 if "wonderfulx" in text else 4 if "wonderful" in text else 2


class Decides(Toy):
    def __call__(self, inputs, rngs):
        return super().__call__(inputs, rngs).round()


def test_deep_finds_a_typo_that_beam_never_tries():
    text = "It was wonderful"
    assert [attack(OneTypo(), text, name, edits="meaning").verdict for name in ("beam", "deep")] == ["held", "fooled"]


def test_at_the_limit_of_changes_deep_gives_up_its_weakest_edit():
    class Late(Toy):
        def logit(self, text):
            kept = {"long": 0.3, "story": 0.2, "town": 0.1}
            return 3 + sum(weight for word, weight in kept.items() if word in text.split()) - 5 * ("tonw" in text)

    run = attack(Late(), "long story town", "deep", edits="meaning")
    assert (run.verdict, run.final_text) == ("fooled", "long story tonw")


@pytest.mark.parametrize("seed", range(4))
def test_deep_does_not_stop_at_a_random_models_lucky_answer(seed):
    run = attack(Toy(bias=-1.5, noise=1), TEXT, "deep", edits="meaning", seed=seed, label="positive")
    assert run.verdict == "fooled" and "wonderful" not in run.final_text


def test_deep_has_a_default_budget_and_running_out_of_it_is_no_win():
    run = attack(Toy(bias=9, ripple=0.1), TEXT, "deep", edits="meaning")
    assert (run.stop, run.outcome, run.queries) == ("budget", "undecided", QUERIES)


def test_decisions_skips_the_texts_that_its_typos_make_too_long():
    class Limited(Toy):
        max_tokens = len(TEXT) + 2

        def count_tokens(self, text):
            return len(text.text)

    run = attack(model := Limited(bias=-0.5), TEXT, "decisions", edits="meaning")
    assert run.verdict == "fooled" and max(map(len, model.scored)) <= model.max_tokens


def test_decisions_reads_no_scores_and_ends_within_the_rules():
    plain, hidden = (attack(kind(bias=-0.5), TEXT, "decisions", edits="meaning") for kind in (Toy, Decides))
    assert plain.edits == hidden.edits and plain.verdict == "fooled" and len(plain.edits) <= 5
    assert np.unique([step.probabilities["positive"] for step in hidden.steps]).tolist() in ([0], [0, 1])
