"""The Race tab in Chromium, and the endpoint, on the shipped checkpoints."""

import re
import threading

import pytest
from gradio_client.exceptions import AppError
from playwright.sync_api import expect
from visiting import (
    MARKUP,
    PATIENCE,
    REVIEW,
    choose,
    connect,
    counters,
    finish,
    open_more,
    open_tab,
    pick_models,
    press,
    serving,
    settled,
    start,
    timeless,
    type_in,
)

import hwdemo
from hwdemo.views import wording
from hwdemo.views.conclusion import conclusion, over_seeds
from hwdemo.web.content import EXAMPLES, FIRST_ATTACK, TEXT_LABELS

FIRST = EXAMPLES["sst2"][0][0]


def wait_for_live_counters(page):
    page.wait_for_function(
        """() => [...document.querySelectorAll('.hw-queries')].every(counter => counter.textContent > 0)
                 && document.querySelectorAll('.hw-stage').length == 2"""
    )
    return counters(page)


def test_on_arrival_a_recording_plays_to_its_verdicts_on_the_first_screen(visit, address, slow_batches):
    page = visit(address, 1280, 720, reduced_motion="no-preference")
    expect(page.locator("#race .hw-stage").first).to_be_visible()
    expect(page.locator("#race .hw-verdict")).to_have_count(2)
    expect(page.locator("#race .hw-finding")).to_contain_text("did better")
    expect(page.locator("#race .hw-replay")).to_have_text("Recording")
    for part in page.locator("#text textarea, #race .hw-finding, #race .hw-verdict").all():
        expect(part).to_be_in_viewport(ratio=1)
    page.set_viewport_size({"width": 1440, "height": 900})
    expect(charts := page.locator("#views .js-plotly-plot")).to_have_count(3)
    (top,) = {chart.bounding_box()["y"] for chart in charts.all()}
    assert top < 700
    page.set_viewport_size({"width": 390, "height": 760})
    last = page.locator("#race .hw-verdict").last.bounding_box()
    assert last["y"] + last["height"] < 760 * 1.7
    assert not slow_batches  # no model was asked


@pytest.mark.slow
def test_each_tab_shows_only_the_controls_that_it_uses(page):
    open_more(page)
    names = {"task", "text", "attack", "edits", "models", "attacker", "label", "seed", "budget", "mask_rate"}
    unused = {
        "Race": set(),
        "How it works": {"models", "attacker", "label", "budget"},
        "Your data": {"text", "label"},
        "Results": names,
    }
    expect(page.get_by_role("tab")).to_have_text(list(unused))
    for tab, hidden in unused.items():
        open_tab(page, tab)
        for name in names:
            expect(page.locator(f"#{name}")).to_be_visible(visible=name not in hidden)
        settled(page)
        jargon = r"(?i)\bdraws?\b|afresh|fresh_draws|first_flip|levenshtein|(?-i:openattack|snli)"
        assert not re.findall(jargon, page.locator("#page").inner_text())


def test_a_race_moves_live_and_ends_with_a_conclusion_and_three_charts(page, slow_batches):
    start(page, text := "A warm, funny and deeply moving family film.", "PWWS")
    early = wait_for_live_counters(page)
    expect(page.locator("#start")).to_be_hidden()
    slow_batches.seconds = 0
    finish(page)
    final, expected = counters(page), hwdemo.compare(text)
    assert final == [run.queries for run in expected.runs] and early[0] < final[0] and early[1] < final[1]
    expect(page.locator("#race .hw-finding")).to_have_text(conclusion(expected))
    expect(page.locator("#race .hw-caption")).to_contain_text(f"PWWS on “{text}")
    expect(page.locator("#rankings .barlayer .trace")).to_have_count(2)
    expect(page.locator("#queries .scatterlayer .js-line")).to_have_count(2)
    expect(page.locator("#perturbations .bartext")).to_have_count(6)


def test_stop_ends_all_attacks_without_a_winner_and_names_those_it_skipped(tiny_page, slow_batches):
    page = tiny_page
    start(page, REVIEW * 3, "All")
    wait_for_live_counters(page)
    expect(page.locator(".hw-summary td:first-of-type")).to_have_text(["Running…", *["Waiting"] * 3])
    expect(page.locator("#race .hw-finding")).to_contain_text("TextFooler is attacking")
    press(page, "Stop")
    expect(page.locator(".hw-verdict strong")).to_contain_text(["Undecided: stopped"] * 2)
    expect(page.locator("#race .hw-finding")).to_contain_text("No winner")
    expect(page.locator(".hw-summary td:first-of-type")).to_contain_text(["Undecided", *["Skipped by Stop"] * 3])
    expect(page.locator("#start")).to_be_visible()
    expect(page.locator("#stop")).to_be_hidden()


def test_closing_the_tab_ends_the_worker(tiny_page, slow_batches):
    page = tiny_page
    page.get_by_label("As in the paper").check()
    start(page, REVIEW * 3, "PWWS")
    wait_for_live_counters(page)
    workers = [thread for thread in threading.enumerate() if thread.name.startswith("hwdemo-job")]
    page.close()
    for worker in workers:
        worker.join(PATIENCE / 1000)
    assert workers and not any(worker.is_alive() for worker in workers)
    assert sum(slow_batches) < 2 * 32 + 2 * len(REVIEW.split()) * 3  # neither lane got past its probes


@pytest.mark.slow
def test_the_next_steps_lead_on_with_one_click(page):
    press(page, "An attacker who knows")
    expect(page.locator("#race .hw-caption")).to_contain_text("averaging attacker")
    finish(page)
    press(page, "The paper’s edits")
    expect(page.locator("#race .hw-caption")).to_contain_text("with the paper’s edits")
    expect(page.get_by_label("As in the paper")).to_be_checked()
    finish(page)
    open_more(page)
    press(page, "Reset the options")
    start(page, "A fine cast.", "PWWS")
    finish(page)
    press(page, "Try typos")
    expect(page.locator("#race .hw-caption")).to_have_text(
        "TextBugger on “A fine cast.” (film reviews), keeping the meaning."
    )


@pytest.mark.slow
def test_one_click_adds_the_hardened_model_which_shows_what_it_restored(page):
    start(page, "A charmng film with a clever ending.", "TextBugger")
    finish(page)
    expect(page.locator("#race .hw-restored")).to_have_count(0)
    press(page, "Add our hardened BERT")
    expect(page.locator("#race [data-model=hardened] .hw-restored")).to_contain_text("charmng → charming")
    finish(page)
    expect(page.locator("#race .hw-restored")).to_contain_text("edits that the attack tried")
    expect(page.locator("#race .hw-name")).to_contain_text(["ORIG", "REG+AS", "Hardened ours, not the paper’s"])
    expect(page.locator("#next")).not_to_contain_text("Add our")


@pytest.mark.slow
def test_ten_more_seeds_end_in_a_count_for_each_model(page):
    pick_models(page, "ORIG", "Noise")
    start(page, FIRST, "TextBugger")
    finish(page)
    press(page, "10 more seeds")
    expected = [
        hwdemo.compare(FIRST, attack="textbugger", models=["orig", "noise"], seed=seed) for seed in range(1, 11)
    ]
    expect(page.locator("#seeds .hw-finding")).to_have_text(f"Over 10 more seeds: {over_seeds(expected)}")
    assert "of 10. Noise" in over_seeds(expected)


@pytest.mark.slow
def test_an_edit_by_hand_starts_from_the_attacks_text_and_gets_a_verdict(page):
    attacked = page.locator("#race .hw-sentence ins").first.inner_text()
    press(page, "Edit it yourself")
    expect(box := page.get_by_label("Your edit")).to_have_value(re.compile(attacked))
    pick_models(page, "ORIG", "REG+AS", "Noise")
    box.fill("A dreadful film.")
    box.press("Enter")
    expect(page.locator("#tallies .hw-verdict strong")).to_contain_text(["Fooled"] * 3)
    draws = int(re.search(r"Asked (\d+)", shown := page.locator("#tallies [data-model=reg_as]").inner_text())[1])
    wrong = sum(answer["negative"] > 0.5 for answer in hwdemo.predict(["A dreadful film."] * draws, seed=0))
    assert 8 <= draws <= 32 and wording.asked_again(wrong, draws) in shown
    box.fill("这部电影非常好看")
    expect(page.locator("#tallies .hw-old")).to_be_visible()
    press(page, "Ask the models")
    expect(page.locator("#tallies")).to_contain_text("read only English")
    box.fill(" ")
    press(page, "Ask the models")
    expect(page.get_by_role("alert")).to_contain_text("Type a sentence")
    choose(page, "Task", "News topics")
    expect(box).to_have_value(EXAMPLES["ag_news"][0][0])


@pytest.mark.slow
def test_a_race_takes_up_to_four_models(page):
    press(page, "+ model")
    for title in ("Noise", "AS", "FGM"):
        page.locator("#models").get_by_label(title, exact=True).check()
    start(page, "A fine cast.", "TextBugger")
    expect(page.get_by_role("alert")).to_contain_text("at most 4 models")
    open_more(page)
    page.locator("#models").get_by_label("FGM").uncheck()
    press(page, "Attack")
    finish(page)
    expect(page.locator("#race .hw-verdict")).to_have_count(4)
    expect(page.locator("#race")).not_to_contain_text("not trained with")


@pytest.mark.slow
def test_bad_input_is_explained_on_screen_and_the_old_result_says_so(page):
    start(page, "  ", "TextFooler")
    expect(page.get_by_role("alert")).to_contain_text("Type a sentence")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(page.locator("#race .hw-old")).to_be_visible()
    open_more(page)
    page.get_by_label("Budget").fill("ten")
    start(page, REVIEW, "TextFooler")
    expect(page.get_by_role("alert")).to_contain_text("budget must be a whole number")
    open_more(page)
    page.get_by_label("Budget").fill("10")
    page.get_by_label("As in the paper").check()
    start(page, REVIEW, "TextFooler")
    expect(page.locator(".hw-verdict strong")).to_contain_text(["the budget ran out after 10 queries"] * 2)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_markup_stays_text(tiny_page):
    page = tiny_page
    start(page, MARKUP, "TextBugger")
    finish(page)
    as_typed = """sentence => {
        const copy = sentence.cloneNode(true);
        copy.querySelectorAll('ins').forEach(added => { added.previousSibling.remove(); added.remove(); });
        return copy.textContent;
    }"""
    assert page.locator(".hw-sentence").first.evaluate(as_typed) == MARKUP
    open_tab(page, "How it works")
    expect(page.locator("#targets")).to_contain_text("<img src")
    expect(page.locator("#page img")).to_have_count(0)


@pytest.mark.slow
@pytest.mark.parametrize(("task", "title"), [("ag_news", "News topics"), ("snli", "Sentence pairs")])
def test_another_task_has_its_own_boxes_and_examples(page, task, title):
    first, (text, premise), *_ = EXAMPLES[task]
    choose(page, "Task", title)
    expect(page.get_by_placeholder(TEXT_LABELS[task])).to_have_value(first[0])
    expect(page.locator("#race .hw-caption")).to_contain_text(f"Recording TextBugger on “{first[0]}”")
    press(page, "Next example")
    expect(page.locator("#text textarea")).to_have_value(text)
    expect(page.locator("#premise textarea:visible")).to_have_count(int(bool(premise)))
    finish(page)
    assert counters(page) == [run.queries for run in hwdemo.compare(text, task, FIRST_ATTACK, premise=premise).runs]


@pytest.mark.slow
def test_two_visitors_with_different_settings_do_not_affect_each_other(visit, address, slow_batches):
    text, (first, second) = "A smart thriller that keeps you guessing.", (settled(visit(address)) for _ in range(2))
    open_more(first)
    choose(first, "Attention Shuffle", "off")
    first.locator("#mask_rate input[type=number]").fill("0.4")
    pick_models(second, "Noise", "REG+AS")
    second.get_by_label("confirming").check()
    options = [
        {"settings": {"shuffle": False, "mask_rate": 0.4}},
        {"models": ["noise", "reg_as"], "attacker": "confirming"},
    ]
    for tab in (first, second):
        start(tab, text, "TextFooler")
    slow_batches.seconds = 0
    for tab, chosen in zip((first, second), options, strict=True):
        finish(tab)
        expected = hwdemo.compare(text, attack="textfooler", **chosen)
        assert counters(tab) == [run.queries for run in expected.runs]
        expect(tab.locator(".hw-verdict p")).to_have_text([wording.explanation(expected, run) for run in expected.runs])
    expect(first.locator("#race")).to_contain_text("not trained with: Attention Shuffle off, mask rate 0.4")
    expect(second.locator("#race")).not_to_contain_text("not trained with")


@pytest.mark.slow
def test_examples_play_as_recordings_until_the_models_are_ready(visit):
    with serving(ready=False) as (address, runs):
        page = settled(visit(address))
        start(page, EXAMPLES["sst2"][1][0], "PWWS")
        finish(page)
        expect(page.locator(".hw-replay")).to_contain_text("while the models load")
        type_in(page, "a text of my own")
        press(page, "Attack")
        expect(page.locator("#error")).to_contain_text("The models are still loading. You are number 1")
        runs.queue.open()
        finish(page)
        expect(page.locator(".hw-sentence").first).to_contain_text("of my")
        expect(page.locator(".hw-replay")).to_have_count(0)
        page.close()


def test_compare_is_the_only_endpoint_and_returns_the_record(address):
    client = connect(address)
    assert list(client.view_api(return_format="dict")["named_endpoints"]) == ["/compare"]
    record = client.predict(text="a lovely film", attack="textbugger", seed=5, api_name="/compare")
    assert timeless(record) == timeless(hwdemo.compare("a lovely film", attack="textbugger", seed=5).to_dict())
    with pytest.raises(AppError, match="100,000 characters"):
        client.predict(text="a" * 100_000, api_name="/compare")


@pytest.mark.slow
def test_a_run_that_fails_after_it_has_begun_does_not_look_as_if_it_ran(tiny_page):
    page = tiny_page
    start(page, "good, " * 100, "PWWS")
    expect(page.get_by_role("alert")).to_contain_text("202 word pieces; the limit is 128")
    expect(page.locator("#race .hw-column")).to_have_count(0)
