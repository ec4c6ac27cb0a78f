"""Text as people type it, on tiny models unless their answers matter."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import pytest

import hwdemo
from hwdemo.attacks import ATTACKS
from hwdemo.core import apply_edits
from hwdemo.views import charts, panels, wording

MARKUP = '<img src=x onerror=alert(1)> <b>lovely</b> & "fun" {{7*7}} $x$'

pytestmark = pytest.mark.parametrize("attack", ATTACKS)


@pytest.fixture
def compare(tiny_checkpoints):
    return partial(checked, checkpoints=tiny_checkpoints)


def checked(text, attack, **options):
    """A comparison, checked for what holds of every text, and drawn."""
    comparison = hwdemo.compare(text, attack=attack, **options)
    for run in comparison.runs:
        assert apply_edits(text, run.edits) == run.final_text
        assert all(text[edit.start : edit.end] == edit.before for edit in run.edits)
        assert all(text[target.start : target.end] == target.word for target in run.ranking)
        assert sum(run.probabilities.values()) == pytest.approx(1)
    json.dumps(comparison.to_dict(), ensure_ascii=False, allow_nan=False).encode()
    for draw in (charts.rankings, charts.queries, charts.perturbations):
        draw(comparison)
    return comparison


@pytest.mark.parametrize(
    ("text", "targets"),
    [
        ("superb", ["superb"]),
        ("I can't say it's well-made, not for $3.50!", ["say", "well", "made"]),
        ("It’s a “charming” café story — naïve but sweet", ["charming", "café", "story", "naïve", "sweet"]),
        (">>>> tedious <<<<", ["tedious"]),
        ("a fine film [SEP] [PAD] [CLS] with a weak [MASK]", ["fine", "film", "SEP", "PAD", "CLS", "weak"]),
        ("=SUM(A1:A9) was dreadful", ["SUM", "A1", "A9", "dreadful"]),
        ("İstanbul looks\nlovely", ["İstanbul", "looks", "lovely"]),
    ],
)
def test_only_words_are_targets(compare, attack, text, targets):
    for run in compare(text, attack, edits="paper").runs:
        assert [target.word for target in sorted(run.ranking, key=lambda target: target.start)] == targets
    assert {target.word for target in compare(text, attack, models=["orig"]).runs[0].ranking} <= set(targets)


@pytest.mark.parametrize("text", ["it is what it is", "?!?!", "___", "🙂🙂", "\u200b"])
def test_a_text_without_targets_gets_a_prediction_and_says_so(compare, attack, text):
    comparison = compare(text, attack)
    assert all(run.answer and not run.ranking and not run.queries for run in comparison.runs)
    assert "no word to attack" in panels.race(comparison) and "Held" not in panels.race(comparison)


def test_case_is_kept(attack):
    for run in checked("The plot was Dull and THE acting was AWFUL.", attack, models=["orig"]).runs:
        assert {target.word for target in run.ranking} == {"plot", "Dull", "acting", "AWFUL"}
        tried = {start: [s.after for s in run.steps if s.start == start and s.after] for start in (13, 37)}
        assert all(word[0] == word[0].upper() and word[1:].islower() for word in tried[13])
        assert all(word.isupper() for word in tried[37]) and (tried[13] or tried[37])


def test_replacements_are_inflected(attack):
    run = checked("She loved the jokes and hated the songs", attack, models=["orig"]).runs[0]
    tried = {step.after for step in run.steps}
    assert tried & {"enjoyed", "detested", "gags"} or attack == "decisions"  # which only samples its candidates
    assert not tried & {"enjoy", "detest", "gag", "made", "slept"}


def test_repeated_words_are_separate_targets_in_the_charts(compare, attack):
    comparison = compare("good, good, good, but not good enough", attack)
    assert [len(set(bars.y)) for bars in charts.rankings(comparison).data[:2]] == [4, 4]
    assert sum(cell.startswith("good") for cell in charts.perturbations(comparison).data[0].hovertext) == 4


def test_markup_stays_text(compare, attack):
    comparison = compare(MARKUP, attack, models=["orig"])
    drawn = [charts.perturbations(comparison), charts.queries(comparison), charts.rankings(comparison)]
    shown = panels.race(comparison) + json.dumps([figure.to_dict() for figure in drawn])
    assert "<img" not in shown and "lovely</b> &" not in shown and "&lt;img" in shown
    assert "{{" not in panels.race(comparison)


def test_another_script_is_called_unreadable(compare, attack):
    comparison = compare("这部电影非常好看", attack)
    assert "read only English" in comparison.notes[0]
    assert not any(run.queries for run in comparison.runs)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "Type a sentence"),
        (" \n\t", "Type a sentence"),
        ("good " * 600, "600 words.*512 word pieces"),
        ("a" * 100_000, "100,000 characters.*10,000"),
        ("good, " * 300, "602 word pieces.*512"),
        ("bad \ud800", "not valid Unicode"),
    ],
    ids=["empty", "blank", "words", "letters", "pieces", "surrogate"],
)
def test_refusals_name_the_cause(attack, text, message):
    with pytest.raises(hwdemo.InputError, match=message):
        hwdemo.compare(text, attack=attack)


def test_a_spent_budget_is_no_win(compare, attack):
    text = "A warm, funny and wise film about two sisters who drive across the country " + "and find a lovely home " * 2
    comparison = compare(text + "at last", attack, budget=10)
    for run in comparison.runs:
        assert (run.stop, run.queries) == ("budget", 10)
        assert wording.headline(comparison, run) == "Undecided: the budget ran out after 10 queries"


def test_a_missed_true_label_counts_for_neither_side(attack):
    comparison = checked("a dull, lifeless, awful film", attack, label="Positive")
    assert [(run.verdict, run.queries, run.edits) for run in comparison.runs] == [("already_wrong", 0, ())] * 2


def test_two_runs_at_once_with_one_seed_are_identical(compare, attack):
    def runs(seed):
        return [replace(run, seconds=0) for run in compare("a clever, moving film", attack, seed=seed).runs]

    with ThreadPoolExecutor(3) as pool:
        first, again, other = pool.map(runs, [3, 3, 4])
    assert first == again != other
