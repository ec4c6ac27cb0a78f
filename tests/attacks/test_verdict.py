"""The sequential test behind a live verdict."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from toys import Toy, attack

import hwdemo
from hwdemo.attacks.verdict import is_decided, judge
from hwdemo.core import DRAWS

TEXT = "A good story with a funny hero"


def chances(wrong_share, stops):
    """Each verdict's exact probability, and the mean number of draws."""
    going, verdicts, mean = {0: 1.0}, Counter(), 0.0
    for draws in range(1, DRAWS + 1):
        reached = Counter()
        for wrong, chance in going.items():
            reached.update({wrong: chance * (1 - wrong_share), wrong + 1: chance * wrong_share})
        mean, going = mean + sum(going.values()), {}
        for wrong, chance in reached.items():
            if stops(np.eye(2)[[1] * wrong + [0] * (draws - wrong)]):
                verdicts[judge(wrong, draws, True)] += chance
            else:
                going[wrong] = chance
    return verdicts, mean


def early(answers):
    return is_decided(answers, 0)


def fixed(answers):
    return len(answers) == DRAWS


def test_a_wrong_verdict_is_no_likelier_than_with_a_fixed_number_of_draws():
    def worst(stops):
        shares = np.linspace(0, 0.5, 11)
        return max(max(chances(p, stops)[0]["fooled"], chances(1 - p, stops)[0]["held"]) for p in shares)

    assert worst(early) <= worst(fixed) < 0.026


@pytest.mark.parametrize(("share", "verdict", "least", "most_draws"), [(0, "held", 1, 8), (0.8, "fooled", 0.92, 20)])
def test_a_clear_case_is_decided_early(share, verdict, least, most_draws):
    verdicts, draws = chances(share, early)
    assert verdicts[verdict] >= least and draws <= most_draws and verdicts.total() == pytest.approx(1)


@pytest.mark.parametrize("seed", range(8))
def test_stopping_early_changes_no_edit_and_no_query_whatever_the_batch(seed, monkeypatch):
    live, full = (attack(Toy(noise=0.8), TEXT, "textbugger", seed=seed, draws=draws) for draws in (None, DRAWS))
    assert (live.edits, live.steps, full.draws) == (full.edits, full.steps, DRAWS)
    assert live.verdict == judge(live.fooled_draws, live.draws, True)
    monkeypatch.setattr(Toy, "batch_characters", 3 * len(TEXT))
    assert replace(attack(Toy(noise=0.8), TEXT, "textbugger", seed=seed), seconds=0) == replace(live, seconds=0)


def test_a_data_set_keeps_its_fixed_number_of_draws():
    sure = hwdemo.from_function(lambda texts: [[0.1, 0.9]] * len(texts), ["negative", "positive"], random=True)
    live, asked = (hwdemo.compare(TEXT, models=[sure], draws=draws).runs[0] for draws in (None, 20))
    report = hwdemo.evaluate(pd.DataFrame({"text": [TEXT], "label": ["positive"]}), models=[sure], attacks=["pwws"])
    assert (live.draws, asked.draws, report.comparison(0).runs[0].draws) == (8, 20, DRAWS)


@pytest.mark.parametrize("draws", [0, -1, 1.5, "many", 10**6])
def test_a_bad_number_of_draws_is_refused(draws):
    with pytest.raises(hwdemo.InputError, match="number of draws"):
        hwdemo.compare(TEXT, draws=draws)
