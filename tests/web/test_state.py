"""In Chromium: a result names its request and never looks current under other inputs, and no input is lost."""

import json
import random
from urllib.parse import urlparse

import pytest
from playwright.sync_api import expect
from visiting import (
    REVIEW,
    choose,
    counters,
    finish,
    open_more,
    open_tab,
    pick_models,
    press,
    serving,
    settled,
    start,
    type_in,
    until,
    upload,
)

import hwdemo
from hwdemo.attacks import ATTACKS, EDIT_RULES
from hwdemo.web.content import EXAMPLES
from hwdemo.web.form import offered_attacks
from hwdemo.web.runs import run_here

OWN = "A fine cast."


def test_a_change_marks_the_result_as_old_until_it_is_undone_or_run(page):
    old = page.locator("#race .hw-old")
    page.get_by_label("PWWS").first.check()
    expect(old).to_be_visible()
    page.get_by_label("TextBugger").first.check()
    expect(old).to_be_hidden()
    type_in(page, OWN)
    expect(page.locator("#next .hw-steps")).to_be_hidden()
    press(page, "Run again")
    finish(page)
    expect(page.locator("#race .hw-caption")).to_contain_text(OWN)


@pytest.mark.slow
def test_a_change_of_task_loses_no_text_option_or_run(page):
    pick_models(page, "ORIG", "Noise")
    page.get_by_label("Seed").fill("7")
    choose(page, "True label", "positive")
    start(page, OWN, "PWWS")
    finish(page)
    before = counters(page)
    choose(page, "Task", "Sentence pairs")
    expect(page.locator("#text textarea")).to_have_value(OWN)
    expect(page.locator("#task-note")).to_contain_text("Sentence pairs has no Noise")
    expect(page.locator("#race .hw-verdict")).to_have_count(0)
    expect(page.locator("#views")).to_be_hidden()
    type_in(page, "Somebody plays.")
    choose(page, "Task", "Film reviews")
    finish(page)
    expect(page.locator("#text textarea")).to_have_value(OWN)
    expect(page.locator("#race .hw-caption")).to_contain_text("true label positive, seed 7")
    assert counters(page) == before
    press(page, "Next example")
    expect(page.locator("#race .hw-caption")).to_contain_text(
        f"“{EXAMPLES['sst2'][0][0]}” (film reviews), keeping the meaning, seed 7"
    )
    press(page, "Previous example")
    expect(page.locator("#text textarea")).to_have_value(OWN)
    choose(page, "Task", "Sentence pairs")
    expect(page.locator("#text textarea")).to_have_value("Somebody plays.")


@pytest.mark.slow
def test_enter_during_a_run_starts_the_new_text_and_a_double_click_stops_nothing(
    tiny_page, tiny_checkpoints, slow_batches
):
    page = tiny_page
    start(page, REVIEW * 2, "PWWS")
    expect(page.locator("#race .hw-stage")).to_have_count(2)
    type_in(page, OWN)
    page.keyboard.press("Enter")
    finish(page)
    expected = [run.queries for run in hwdemo.compare(OWN, checkpoints=tiny_checkpoints).runs]
    assert counters(page) == expected
    page.locator("#start").dblclick(delay=60)
    finish(page)
    assert counters(page) == expected


@pytest.mark.slow
def test_on_a_slow_link_an_example_and_then_attack_runs_that_example(page):
    network = page.context.new_cdp_session(page)
    network.send(
        "Network.emulateNetworkConditions",
        {"offline": False, "latency": 600, "downloadThroughput": -1, "uploadThroughput": -1},
    )
    press(page, "Next example")
    page.locator("#text textarea").press("Enter")
    finish(page)
    expect(page.locator("#race .hw-caption")).to_contain_text(EXAMPLES["sst2"][1][0][:40])


@pytest.mark.slow
@pytest.mark.parametrize("late", ["during the run", "after the run"])
def test_a_request_that_a_newer_one_overtakes_does_not_replace_it(tiny_page, tiny_checkpoints, slow_batches, late):
    page = tiny_page
    held = []
    page.route("**/queue/join*", lambda route: held.append(route), times=1)
    page.reload()  # which asks for the last run again
    page.wait_for_function("document.documentElement.dataset.busy == 'true'")
    start(page, OWN, "PWWS")
    expect(page.locator("#race .hw-stage" if late == "during the run" else "#race .hw-verdict").first).to_be_visible()
    held[0].continue_()
    settled(page)
    expect(page.locator("#race .hw-caption")).to_contain_text(OWN)
    assert counters(page) == [
        run.queries for run in hwdemo.compare(OWN, attack="pwws", checkpoints=tiny_checkpoints).runs
    ]


def test_a_stop_that_overtakes_its_request_stops_it(tiny_page, slow_batches):
    page = tiny_page
    held = []
    page.route("**/queue/join*", lambda route: held.append(route), times=1)
    start(page, REVIEW, "PWWS")
    press(page, "Stop")
    page.wait_for_function("hw.channels.stop.sent && !hw.channels.stop.open")
    held[0].continue_()
    expect(page.locator(".hw-verdict strong")).to_contain_text(["Undecided: stopped after 0 queries"] * 2)


def test_a_stop_that_the_next_request_overtakes_leaves_that_one_running(tiny_page, tiny_checkpoints, slow_batches):
    page = tiny_page
    held = []
    start(page, REVIEW, "PWWS")
    expect(page.locator("#race .hw-stage")).to_have_count(2)
    page.route("**/queue/join*", lambda route: held.append(route), times=1)
    press(page, "Stop")
    type_in(page, OWN)
    page.keyboard.press("Enter")
    expect(page.locator("#race .hw-caption")).to_contain_text(OWN)
    held[0].continue_()
    finish(page)
    assert counters(page) == [run.queries for run in hwdemo.compare(OWN, checkpoints=tiny_checkpoints).runs]


@pytest.mark.slow
@pytest.mark.parametrize("mishap", ["reload", "offline", "restart"])
def test_the_text_options_run_and_view_survive(visit, mishap):
    with serving() as (address, _):
        page = settled(visit(address))
        open_more(page)
        page.get_by_label("Seed").fill("3")
        start(page, OWN, "PWWS")
        finish(page)
        before = counters(page)
        press(page, "Light or dark")
        press(page, "Present")
        settled(page)
        if mishap == "offline":
            page.context.set_offline(True)
            press(page, "Attack")
            expect(page.get_by_text("Connection to the server was lost")).to_be_in_viewport()
    ran = []
    with serving(port=urlparse(address).port, run_job=lambda *args: ran.append(1) or run_here(*args)):
        if mishap == "restart":
            press(page, "Attack")
            until(lambda: page.wait_for_timeout(20) or ran)
        else:
            with page.expect_navigation():  # Gradio reloads the page when the connection is back
                page.reload() if mishap == "reload" else page.context.set_offline(False)
        settled(page)
        expect(page.locator("#race .hw-caption")).to_contain_text(
            f"PWWS on “{OWN}” (film reviews), keeping the meaning, seed 3"
        )
        expect(page.locator("#race .hw-verdict")).to_have_count(2)
        expect(page.locator("#text textarea")).to_have_value(OWN)
        expect(page.locator("#race .hw-old")).to_be_hidden()
        expect(page.locator("html.hw-present body.dark")).to_have_count(1)
        assert counters(page) == before
        page.close()
    page.faults.clear()  # the lost connection


@pytest.mark.slow
def test_a_saved_run_that_is_opened_during_a_live_one_replaces_it(tiny_page, tiny_checkpoints, slow_batches, tmp_path):
    page = tiny_page
    saved = hwdemo.compare(OWN, attack="textfooler", models=["orig"], seed=4, checkpoints=tiny_checkpoints)
    (tmp_path / "run.json").write_text(json.dumps(saved.to_dict()))
    start(page, REVIEW * 2, "PWWS")
    expect(page.locator("#race .hw-stage")).to_have_count(2)
    page.locator("#opener").set_input_files(tmp_path / "run.json")
    expect(page.locator("#race .hw-replay")).to_have_text("Saved run")
    finish(page)
    assert counters(page) == [saved.runs[0].queries]
    expect(page.locator("#text textarea")).to_have_value(OWN)


@pytest.mark.slow
def test_stop_on_a_race_leaves_a_table_running_and_a_stopped_table_says_so(tiny_page, slow_batches):
    page = tiny_page
    open_tab(page, "Your data")
    upload(page, "text,label\n" + f'"{REVIEW}",positive\n' * 40)
    expect(page.locator("#rows progress")).to_be_visible()
    open_tab(page, "Race")
    start(page, REVIEW * 2, "PWWS")
    expect(page.locator("#race .hw-stage")).to_have_count(2)
    press(page, "Stop")
    expect(page.locator("#race .hw-finding")).to_contain_text("No winner")
    open_tab(page, "Your data")
    expect(page.locator("#rows .hw-finding")).to_contain_text("Running")
    press(page, "Stop")
    expect(page.locator("#rows .hw-finding")).to_contain_text("Stopped")
    expect(page.locator("#rows progress")).to_have_count(0)
    settled(page).reload()
    expect(page.locator("#rows .hw-finding")).to_contain_text("Stopped")
    expect(page.locator("#rows .hw-finding")).to_be_visible()


def test_a_reload_during_a_race_keeps_the_text_and_shows_no_error(tiny_page, slow_batches):
    start(tiny_page, REVIEW * 2, "PWWS")
    expect(tiny_page.locator("#race .hw-stage")).to_have_count(2)
    tiny_page.reload()
    expect(settled(tiny_page).locator("#text textarea")).to_have_value(REVIEW * 2)
    expect(tiny_page.locator(".hw-note[role=alert]")).to_have_count(0)


# What a visitor sees at one instant: the controls, and each result that does not say that it is old.
SEEN = """() => {
  const one = selector => document.querySelector(selector);
  const chosen = id => [...document.querySelectorAll(`#${id} label:has(:checked)`)].map(x => x.textContent.trim());
  const current = id => one(`#${id} .hw-old[hidden]`) && one(`#${id} .hw-caption`)?.textContent;
  return {
    text: document.querySelector('#text textarea').value, task: document.querySelector('#task input').value,
    attack: chosen('attack')[0], edits: chosen('edits')[0], models: chosen('models'),
    seed: document.querySelector('#seed :is(input, textarea)').value,
    race: current('race'), how: current('how'), regeneration: current('regeneration'),
    columns: [...document.querySelectorAll('#race .hw-name')].map(name => name.firstChild.textContent.trim()),
    unmarked: !!document.querySelector('#race .hw-verdict') && !document.querySelector('#race .hw-old'),
  };
}"""


@pytest.mark.slow
def test_no_random_sequence_of_clicks_leaves_a_result_that_contradicts_the_controls(page):
    rng, compared = random.Random(0), 0

    def check(label):
        page.locator("#choices").get_by_label(label, exact=True).check()

    def set_option(change):
        open_tab(page, "Race")
        open_more(page)
        change()

    actions = [
        lambda: type_in(page, rng.choice([OWN, "So dull.", "A clever ending.", ""])),
        lambda: check(rng.choice([ATTACKS[name].title for name in offered_attacks()])),
        lambda: check(rng.choice([rules.title for rules in EDIT_RULES.values()])),
        lambda: page.locator("#text textarea").press("Enter"),
        lambda: page.locator("#text textarea").press("Enter"),
        lambda: press(page, rng.choice(["Next example", "Previous example"])),
        lambda: choose(page, "Task", rng.choice(["Film reviews", "News topics"])),
        lambda: open_tab(page, rng.choice(["Race", "Race", "How it works"])),
        lambda: set_option(lambda: page.get_by_label("Seed").fill(str(rng.randrange(3)))),
        lambda: set_option(lambda: page.locator("#models").get_by_label("REG+AS").click()),
        lambda: page.evaluate("document.querySelector('#stop').click()"),
        lambda: page.wait_for_timeout(1500),
    ]
    for _ in range(70):
        rng.choice(actions)()
        page.wait_for_timeout(150)
        seen = page.evaluate(SEEN)
        assert not seen["unmarked"]
        for result in ("race", "how", "regeneration"):
            if caption := seen[result]:
                compared += 1
                assert f"“{seen['text'][:40]}" in caption and f"({seen['task'].lower()})" in caption, seen
            if caption and result != "regeneration":
                rules = next(rules for rules in EDIT_RULES.values() if rules.title == seen["edits"])
                assert f"{seen['attack']} on" in caption and rules.phrase in caption, seen
                assert (f"seed {seen['seed']}" in caption) == (seen["seed"] != "0"), seen
        assert not seen["race"] or sorted(seen["columns"]) == sorted(seen["models"]), seen
    assert compared > 15
