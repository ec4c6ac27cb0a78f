"""The reviewer's tabs in Chromium, on the shipped checkpoints."""

import json
from itertools import combinations

import numpy as np
from playwright.sync_api import expect
from visiting import MARKUP, choose, counters, finish, open_more, open_tab, plotted, press, start

import hwdemo
from hwdemo.cli import main
from hwdemo.experiments.reports.measured import Measured
from hwdemo.views import wording
from hwdemo.web.examples import EXAMPLES

TEXT = "A smart thriller that keeps you guessing."


def test_inside_shows_the_draws_that_predict_gives(page):
    page.locator("#text textarea").fill(TEXT)
    open_tab(page, "Inside the defence")
    for number, answer in enumerate(hwdemo.predict([TEXT] * 2, seed=0), 1):
        best = max(answer, key=answer.get)
        expect(page.locator("#regeneration")).to_contain_text(
            f"Draw {number} answers {best} {wording.percent(answer[best])}"
        )
        expect(page.locator("#regeneration .hw-pieces mark").first).to_have_text("[MASK]")
        expect(page.locator("#regeneration tbody tr").first).to_contain_text("%")
        press(page, "Draw again")
    expect(page.locator("#regeneration")).to_contain_text("Draw 3")
    first = plotted(page, "attention")[0]["z"]
    page.locator("#layer input[type=number]").fill("7")
    page.wait_for_function(
        "z => document.querySelector('#attention .js-plotly-plot').data[0].z[0][0] != z", arg=first[0][0]
    )
    before, moved, after, _ = plotted(page, "attention")
    assert np.array_equal(np.sort(before["z"]), np.sort(after["z"]))
    assert np.argwhere(np.not_equal(before["z"], after["z"])).T.tolist() == [moved["y"], moved["x"]] != [[], []]


def test_the_spread_of_ranks_repeats_the_races_ranking(page):
    page.locator("#text textarea").fill(TEXT)
    page.get_by_label("TextFooler", exact=True).check()
    open_tab(page, "Hidden targets?")
    press(page, "Rank the words")
    expect(page.locator("#spread-figures")).to_contain_text("10 of 10 times")
    top = hwdemo.compare(TEXT, attack="textfooler", models=["orig"]).runs[0].ranking[0].word
    runs = [hwdemo.compare(TEXT, attack="textfooler", models=["reg_as"], seed=s, budget=9).runs[0] for s in range(10)]
    stays = sum(top in [target.word for target in run.ranking[:3]] for run in runs)
    expect(page.locator("#spread-figures")).to_contain_text(f"{top}, stayed among the first 3 in {stays} of 10")
    expect(page.locator("#spread .ytick").first).to_be_attached()
    assert [trace.get("name") for trace in plotted(page, "spread")][-1] == "ORIG"


def test_a_text_edited_by_hand_gets_both_models_answers(page):
    open_tab(page, "Edit by hand")
    expect(page.get_by_label("Your edit")).to_have_value(EXAMPLES["sst2"][0][0])
    page.get_by_label("Your edit").fill("A wonderful film.")
    press(page, "Ask both")
    votes = sum(answer["positive"] > 0.5 for answer in hwdemo.predict(["A wonderful film."] * 32, seed=0))
    expect(page.locator("#tallies [data-model=reg_as] tbody tr").first).to_contain_text(f"positive{votes} of 32")
    expect(page.locator("#tallies [data-model=orig] tbody th").first).to_have_text("positive")
    page.get_by_label("Your edit").fill(" ")
    press(page, "Ask both")
    expect(page.get_by_role("alert")).to_contain_text("Type a sentence")


def test_two_visitors_with_different_settings_do_not_affect_each_other(visit, address, slow_batches):
    first, second = visit(address), visit(address)
    open_more(first)
    choose(first, "Attention Shuffle", "off")
    first.locator("#mask_rate input[type=number]").fill("0.4")
    open_more(second)
    choose(second, "Left model", "Noise")
    second.get_by_label("confirming").check()
    options = [
        {"settings": {"shuffle": False, "mask_rate": 0.4}},
        {"models": ["noise", "reg_as"], "attacker": "confirming"},
    ]
    for tab in (first, second):
        start(tab, TEXT, "TextFooler")
    for tab, chosen in zip((first, second), options, strict=True):
        finish(tab)
        expected = hwdemo.compare(TEXT, attack="textfooler", **chosen)
        assert counters(tab) == [run.queries for run in expected.runs]
        expect(tab.locator(".hw-verdict p")).to_have_text([wording.explanation(expected, run) for run in expected.runs])
    expect(first.locator("#race")).to_contain_text("not trained with: Attention Shuffle off, mask rate 0.4")
    expect(second.locator("#race")).not_to_contain_text("not trained with")


def test_a_visitors_rows_are_attacked_or_refused_with_their_number(page):
    def upload(content):
        page.locator("#rows-file input").set_input_files(
            {"name": "a.csv", "mimeType": "text/csv", "buffer": content.encode()}
        )
        press(page, "Run the rows")

    open_tab(page, "Your rows")
    upload(f"My reviews\n\nTEXT;Label\n{MARKUP};Positive\n;\nso dull;0\n{'long ' * 200};1\n")
    expect(page.locator("#rows")).to_contain_text("3 of 3 rows done")
    expect(page.locator("#rows tbody th")).to_have_text(["4", "6", "7"])
    expect(page.locator("#rows tbody td").first).to_have_text(MARKUP)
    expect(page.locator("#rows tbody tr").last).to_contain_text("Not run. The text has 200 words")
    upload("text,label\nfine,0\nodd,neutral\n")
    expect(page.get_by_role("alert")).to_contain_text("a.csv, row 3: Unknown label 'neutral'")
    upload("text,label\nso dull,1\n")
    expect(page.get_by_role("alert")).to_contain_text("ambiguous")
    page.get_by_label("Label map").fill("1=negative")
    press(page, "Run the rows")
    expect(page.locator("#rows tbody td").nth(1)).to_have_text("negative")
    upload("text,label\n" + "fine,1\n" * 51)
    expect(page.get_by_role("alert")).to_contain_text("has 51 rows")
    upload("x" * 3_000_001)
    expect(page.get_by_role("alert")).to_contain_text("too large")


def test_your_rows_scores_as_evaluate_does_and_counts_the_undecided(page, tmp_path, capsys):
    rows = "text,label\nsuperb,1\nA warm and very clever film that I would gladly see twice,1\nso dull,0\nit is,1\n"
    (tmp_path / "a.csv").write_text(rows)
    options = ["--attacks", "textbugger", "--budget", "10", "--edits", "meaning", "--out", str(tmp_path), "--json"]
    assert main(["evaluate", "--data", str(tmp_path / "a.csv"), *options]) == 0
    open_more(page)
    page.get_by_label("Budget").fill("10")
    page.get_by_label("TextBugger", exact=True).check()
    open_tab(page, "Your rows")
    page.locator("#rows-file input").set_input_files(tmp_path / "a.csv")
    press(page, "Run the rows")
    for title, result in zip(("ORIG", "REG+AS"), json.loads(capsys.readouterr().out), strict=True):
        expect(page.locator("#rows")).to_contain_text(
            f"{title}’s accuracy under attack is {result['fresh_draws']:.0f} ("
        )
        spent = wording.count(result["rows_undecided"]["budget"], "row")
        expect(page.locator("#rows")).to_contain_text(f"{title}: in {spent}, the budget ran out")


def test_the_results_tab_shows_the_committed_results_under_each_rule(page):
    open_tab(page, "Results")
    result = Measured().find("sst2", "reg_as", "textfooler").result
    ours, theirs, *_ = plotted(page, "accuracies")
    assert result.fresh_draws in ours["x"] and 70.7 in theirs["x"]
    page.get_by_label("first_flip").check()
    shown = "x => document.querySelector('#accuracies .js-plotly-plot').data[0].x.includes(x)"
    page.wait_for_function(shown, arg=result.first_flip)
    page.get_by_label("SNLI", exact=True).check()
    expect(page.locator("#accuracies")).to_contain_text("not measured")
    expect(page.locator("#claims")).to_contain_text("reproduced")
    assert plotted(page, "trade-off") and plotted(page, "costs") and plotted(page, "attackers")


def test_no_label_covers_another_in_clean_against_attacked(page):
    open_tab(page, "Results")
    ours, theirs = plotted(page, "trade-off")
    labels = page.locator("#trade-off .textpoint text")
    expect(labels).to_have_count(len(ours["text"]) + len(theirs["text"]))
    boxes = labels.evaluate_all("all => all.map(label => label.getBoundingClientRect().toJSON())")
    for a, b in combinations(boxes, 2):
        wide = min(a["right"], b["right"]) - max(a["left"], b["left"])
        high = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
        assert min(wide, high) < 4, (a, b)  # a box is higher than its letters
