"""What a record is said to show must be true of it."""

import json
from threading import Event

import pytest
from toys import Toy, toy_request

import hwdemo
from hwdemo.comparison import open_record, run_request, with_notes
from hwdemo.comparison.diagnostics import RankStability
from hwdemo.core import Target, final
from hwdemo.text.english import is_unreadable
from hwdemo.views import wording
from hwdemo.views.charts import queries
from hwdemo.views.conclusion import conclusion, over_seeds
from hwdemo.views.how_panels import hidden
from hwdemo.web.content import EXAMPLES

TEXT = "a good and funny story"


def race(plain, defended, text=TEXT, attack="textbugger", **options):
    return final(run_request(toy_request({"orig": plain, "reg_as": defended}, text, attack, **options), Event()))


def outcomes(comparison):
    return [run.outcome for run in comparison.runs]


@pytest.mark.parametrize(
    ("plain", "defended", "sentence"),
    [
        (
            Toy(-0.5),
            Toy(9),
            "The defended BERT did better: against TextBugger it held, while the plain BERT was fooled with 1",
        ),
        (
            Toy(9),
            Toy(-0.5),
            "The plain BERT did better: against TextBugger it held, while the defended BERT was fooled",
        ),
        (
            Toy(-0.5),
            Toy(-0.2),
            "The defended BERT did better, by costing more words (2 to 1): against TextBugger both were",
        ),
        (Toy(9), Toy(9), "Neither did better: against TextBugger both held."),
        (Toy(9), Toy(3, noise=6), "The plain BERT did better, with fewer wrong answers: against TextBugger both held."),
    ],
)
def test_the_conclusion_says_who_did_better_and_why(plain, defended, sentence):
    assert conclusion(race(plain, defended, draws=32)).startswith(sentence)


def test_the_count_over_seeds_does_not_depend_on_which_finished_first():
    records = [race(Toy(9), Toy(9), seed=1), race(Toy(-0.5), Toy(-0.5), seed=2)]
    assert over_seeds(records[::-1]) == over_seeds(records)
    assert "held in 1 of 2 and was fooled in 1 of 2" in over_seeds(records)


def test_nobody_wins_an_attack_that_was_cut_short():
    assert conclusion(race(Toy(), Toy(9), budget=2)) == "No winner: against TextBugger both were left undecided."


def test_a_model_that_was_never_put_to_the_test_has_not_held():
    assert outcomes(race(Toy(9), Toy(9), "story", "beam", attacker="transfer")) == ["untested"] * 2
    assert outcomes(hwdemo.compare("Unforgettable.", models=["orig"], synonyms={"a": ["b"]})) == ["untested"]


@pytest.mark.parametrize(("defended", "outcome"), [(Toy(9), "held"), (Toy(-0.5), "fooled")])
def test_every_model_that_gets_a_transferred_text_is_judged_on_it_even_if_its_source_held(defended, outcome):
    comparison = race(Toy(9), defended, attacker="transfer")
    assert comparison.runs[1].source_held and comparison.runs[0].final_text == comparison.runs[1].final_text != TEXT
    assert outcomes(comparison) == ["held", outcome]


def test_a_run_that_its_budget_cut_short_is_undecided_in_every_view_and_export():
    comparison = race(Toy(), Toy(9), budget=2)
    stored = comparison.to_dict()
    assert [(run["verdict"], run["outcome"]) for run in stored["runs"]] == [("held", "undecided")] * 2
    assert "undecided" in repr(comparison) and "held" not in repr(comparison)
    for run in stored["runs"]:
        del run["outcome"]
    assert outcomes(open_record(json.dumps(stored))) == ["undecided"] * 2


def test_the_note_on_a_text_with_no_target_names_what_the_rules_protect():
    (note,) = with_notes(race(Toy(), Toy(), "Meryl Streep", edits="meaning")).notes
    assert "no word to attack" in note and "names" in note


def test_a_nagging_attacker_who_gets_a_wrong_answer_is_said_to():
    assert outcomes(race(Toy(9), Toy(2, noise=2), attacker="nagging")) == ["held", "slipped"]


def test_an_answer_is_never_shown_with_less_than_its_rivals_probability():
    assert wording.confidence("positive", {"negative": 0.52, "positive": 0.48}) == "by a close vote"


def test_a_setting_that_a_model_does_not_use_is_not_reported(tiny_checkpoints):
    options = {"settings": {"mask_rate": 0.4, "top_k": 3}, "budget": 1, "checkpoints": tiny_checkpoints}
    assert hwdemo.compare("superb", models=["reg"], **options).runs[0].changed_settings == {"mask_rate": 0.4}


def test_the_edits_of_pwws_have_half_of_the_chart():
    _, kept, *_ = queries(race(Toy(9), Toy(9), attack="pwws")).data
    assert len(kept.x) > 1 and min(kept.x) > 0.5 and max(kept.x) - min(kept.x) > 0.2


@pytest.mark.parametrize(
    "text",
    [
        "Der Film ist langweilig und viel zu lang.",
        "Ce film est vraiment très ennuyeux.",
        "La película es muy aburrida y demasiado larga.",
        "这部电影非常好看",
        "🙂🙂",
    ],
)
def test_other_languages_are_noticed(text):
    assert is_unreadable(text)


def test_english_with_names_and_typos_is_not_and_a_premise_counts():
    english = ["Almodóvar directs Penélope Cruz.", "A stuning film, grate acting.", "ok", "I can't say it's well-made"]
    assert not any(map(is_unreadable, [*english, *(text for texts in EXAMPLES.values() for text, _ in texts)]))
    comparison = hwdemo.compare("A dog runs.", "snli", models=["orig"], premise="一只狗在海滩上跑", budget=1)
    assert "read only English" in comparison.notes[0]


@pytest.mark.parametrize(("words", "repeats"), [(0, 10), (9, 10), (15, 6), (60, 4)])
def test_a_long_text_is_ranked_fewer_times(words, repeats):
    ranking = tuple(Target(i, i + 1, "a", 0.0) for i in range(words))
    unfinished, whole = (RankStability("reg_as", "pwws", ranking, (ranking,) * n) for n in (repeats - 1, repeats))
    assert f"of {repeats} times so far" in hidden(unfinished) and "so far" not in hidden(whole)


BACKWARDS, MIXED = [7, 6, 5, 4, 3, 2, 1], [4, 7, 1, 6, 2, 5, 3]


@pytest.mark.parametrize(
    ("orders", "answer"),
    [
        ([list(range(8))] * 10, "No: the attacker finds much the same order"),
        ([[0, *BACKWARDS]] * 7 + [[*MIXED, 0]] * 3, "No: with the defence on, the attacker still finds the weakest"),
        ([[7, 0, *BACKWARDS[1:]]] * 9 + [[*MIXED, 0]], "Partly"),
        ([[0, *BACKWARDS]] * 3 + [[*MIXED, 0]] * 7, "Cannot tell"),
        ([[1, 2, 3, 0, 4, 5, 6, 7]] * 5 + [[*BACKWARDS, 0]] * 5, "Cannot tell"),
        ([[*MIXED[:4], 0, *MIXED[4:]]] * 5 + [[*MIXED, 0]] * 5, "Yes"),
    ],
)
def test_targets_are_called_hidden_only_on_evidence(orders, answer):
    ranking = tuple(Target(i, i + 1, "a", 0.0) for i in range(8))
    repeats = tuple(tuple(ranking[i] for i in order) for order in orders)
    assert f">{answer}" in hidden(RankStability("reg_as", "pwws", ranking, repeats))
