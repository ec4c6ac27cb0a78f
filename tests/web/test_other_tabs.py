"""How it works, Your data and Results in Chromium, on the shipped checkpoints."""

import csv
import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect
from visiting import MARKUP, choose, download, open_more, open_tab, plotted, press, settled, type_in, upload

import hwdemo
from hwdemo.cli import main
from hwdemo.findings.stored import StoredResults
from hwdemo.views import wording

TEXT = "A smart thriller that keeps tired viewers guessing."


@pytest.mark.slow
def test_the_story_shows_the_answers_that_predict_gives_and_the_shuffle(page):
    type_in(page, TEXT)
    open_tab(page, "How it works")
    answers = [f"{(best := max(a, key=a.get))} {wording.percent(a[best])}" for a in hwdemo.predict([TEXT] * 6, seed=0)]
    shown = page.locator("#regeneration table").first.locator("td:last-child")
    expect(shown).to_have_text(answers[:3])
    expect(page.locator("#regeneration :is(mark, ins)").first).to_be_visible()
    press(page, "Try again")
    expect(shown).to_have_text(answers[3:])
    page.locator("#layer input[type=number]").fill("7")
    expect(page.locator("#attention-after")).to_contain_text("layer 7")
    (before, moved), (after, _) = (plotted(page, f"attention-{when}") for when in ("before", "after"))
    assert np.array_equal(np.sort(before["z"]), np.sort(after["z"]))
    assert np.argwhere(np.not_equal(before["z"], after["z"])).T.tolist() == [moved["y"], moved["x"]] != [[], []]
    assert set(plotted(page, "attention-row")[1]["x"]) <= set(after["z"][2])
    type_in(page, "A fine cast.")
    expect(page.locator("#how .hw-old")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator("#regeneration .hw-caption")).to_contain_text("A fine cast.")
    expect(page.locator("#spread-figures")).to_contain_text("Too short to tell")


@pytest.mark.slow
def test_hidden_targets_compares_the_same_weights_with_the_defence_off(page):
    type_in(page, TEXT)
    page.get_by_label("TextFooler", exact=True).first.check()
    open_tab(page, "How it works")
    options, off = {"attack": "textfooler", "models": ["reg_as"], "budget": 10}, {"regenerate": False, "shuffle": False}
    top = hwdemo.compare(TEXT, settings=off, **options).runs[0].ranking[0].word
    runs = [hwdemo.compare(TEXT, seed=seed, **options).runs[0] for seed in range(10)]
    first, stays = (sum(top in [target.word for target in run.ranking[:n]] for run in runs) for n in (1, 3))
    expect(page.locator("#spread-figures")).to_contain_text(
        f"{top}, stayed first in {first} and among the first 3 in {stays} of 10"
    )
    expect(page.locator("#targets")).to_contain_text(f"would change “{top}” first")
    open_more(page)
    for setting in ("Mask Regeneration", "Attention Shuffle"):
        choose(page, setting, "off")
    press(page, "Explain")
    expect(page.locator("#spread-figures")).to_contain_text("No: the attacker finds much the same order")
    expect(page.locator("#spread-figures")).to_contain_text("correlation is 1.00")
    settled(page).locator("#inside").get_by_label("Noise").check()
    press(page, "Explain")
    expect(page.locator("#regeneration")).to_contain_text("Noise runs without Mask Regeneration")


def test_a_visitors_rows_are_attacked_or_refused_with_their_number(tiny_page, tmp_path):
    page = tiny_page
    open_tab(page, "Your data")
    upload(page, f"My reviews\n\nTEXT;Label\n{MARKUP};Positive\n;\n=so dull;0\n{'long ' * 200};1\n")
    expect(page.locator("#rows")).to_contain_text("Finished: 3 of 3 rows done")
    expect(page.locator("#rows tbody th")).to_have_text(["4", "6", "7"])
    expect(page.locator("#rows tbody td").first).to_have_text(MARKUP)
    expect(page.locator("#rows tbody tr").last).to_contain_text("Not run. The text has 200 words")
    with download(page, page.get_by_role("link", name="Download CSV"), tmp_path).open(encoding="utf-8-sig") as file:
        lines = list(csv.DictReader(file))
    assert [(line["row"], line["model"]) for line in lines] == [(n, m) for n in "467" for m in ("orig", "reg_as")]
    assert (lines[0]["text"], lines[2]["text"]) == (MARKUP, "'=so dull") and lines[4]["outcome"].startswith("not run")
    assert {(line["attack"], line["edits"]) for line in lines} == {("textbugger", "meaning")}
    expect(page.locator("#rows .hw-caption")).to_contain_text("keeping the meaning")
    assert lines[2]["outcome"] in wording.OUTCOMES and lines[2]["final_text"]
    upload(page, "text,label\nfine,0\nodd,neutral\n")
    expect(page.get_by_role("alert")).to_contain_text("a.csv, row 3: Unknown label 'neutral'")
    upload(page, "text,label\nso dull,1\n")
    expect(page.get_by_role("alert")).to_contain_text("ambiguous")
    page.get_by_label("Label map").fill("1=negative")
    press(page, "Attack the rows")
    expect(page.locator("#rows tbody td").nth(1)).to_have_text("negative")
    upload(page, "text,label\n" + "fine,1\n" * 51)
    expect(page.get_by_role("alert")).to_contain_text("has 51 rows")
    upload(page, "x" * 3_000_001)
    expect(page.get_by_role("alert")).to_contain_text("too large")


def test_rows_that_no_attack_can_test_get_no_figure(tiny_page):
    page = tiny_page
    open_tab(page, "Your data")
    upload(page, "text,label\nDer Film ist wunderbar gespielt,positive\nCe livre est vraiment ennuyeux,negative\n")
    expect(page.locator("#rows .hw-finding")).to_have_text(
        "Finished: 2 of 2 rows done. ORIG was not put to the test. REG+AS was not put to the test."
    )
    expect(page.locator("#rows")).to_contain_text("ORIG: in 2 rows, the text does not look like English")


def test_a_file_that_changed_after_it_was_chosen_is_named(tiny_page, tmp_path):
    page = tiny_page
    (file := tmp_path / "a.csv").write_text("text,label\nfine,positive\n")
    open_tab(page, "Your data")
    page.locator("#rows-file input").set_input_files(file)
    file.unlink()
    press(page, "Attack the rows")
    expect(page.get_by_role("alert")).to_contain_text("a.csv has changed or moved")


@pytest.mark.slow
def test_your_rows_scores_as_evaluate_does_and_counts_the_undecided(page, tmp_path, capsys):
    rows = "text,label\nsuperb,1\nA warm and very clever film that I would gladly see twice,1\nso dull,0\nit is,1\n"
    (tmp_path / "a.csv").write_text(rows)
    options = ["--attacks", "textbugger", "--budget", "10", "--edits", "meaning", "--out", str(tmp_path), "--json"]
    assert main(["evaluate", "--data", str(tmp_path / "a.csv"), *options]) == 0
    open_more(page)
    page.get_by_label("Budget").fill("10")
    page.get_by_label("TextBugger", exact=True).first.check()
    open_tab(page, "Your data")
    page.locator("#rows-file input").set_input_files(tmp_path / "a.csv")
    press(page, "Attack the rows")
    for title, result in zip(("ORIG", "REG+AS"), json.loads(capsys.readouterr().out), strict=True):
        expect(page.locator("#rows")).to_contain_text(
            f"{title}’s accuracy under attack is {result['fresh_draws']:.0f}% ("
        )
        spent = wording.count(result["rows_undecided"]["budget"], "row")
        expect(page.locator("#rows")).to_contain_text(
            re.compile(f"{re.escape(title)}: [^.]*in {spent}, the budget ran out")
        )


@pytest.mark.slow
def test_how_it_works_shows_what_the_hardened_model_restored(page):
    type_in(page, "A charmng film.")
    open_tab(page, "How it works")
    settled(page).locator("#inside").get_by_label("Hardened").check()
    press(page, "Explain")
    expect(page.locator("#regeneration ins")).to_have_text(["charming"])


def test_the_results_tab_opens_with_the_findings_and_shows_the_committed_results(page, tmp_path):
    open_tab(page, "Results")
    expect(page.locator("#findings h2")).to_have_count(4)
    expect(page.locator("#audit tbody tr").last).to_contain_text("Hardened")
    expect(page.locator("#headline .main-svg").first).to_be_in_viewport(ratio=1)
    result = StoredResults().lineup("sst2", "textfooler")["REG+AS"].result
    expect(page.locator("#accuracies")).to_contain_text(f"{result.fresh_draws} [70.7]")
    page.get_by_label("Any flip counts").check()
    expect(page.locator("#accuracies")).to_contain_text(f"{result.first_flip} [70.7]")
    page.get_by_label("SNLI, sentence pairs").check()
    expect(page.locator("#accuracies .ytick")).to_have_text(["ORIG", "REG+AS"])
    drawing = ElementTree.parse(download(page, page.locator("#accuracies .hw-button"), tmp_path))
    assert all(word in "".join(drawing.getroot().itertext()) for word in ("SNLI", "TextFooler"))
    expect(page.locator("#claims")).to_contain_text("reproduced")
