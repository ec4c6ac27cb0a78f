"""The page in Chromium, and its endpoint, on the shipped checkpoints."""

import threading

import pytest
from gradio_client.exceptions import AppError
from playwright.sync_api import expect
from visiting import MARKUP, PATIENCE, REVIEW, connect, counters, finish, open_more, press, start, timeless

import hwdemo
from hwdemo.web.content import TASK_LABELS, TEXT_LABELS
from hwdemo.web.examples import EXAMPLES, FIRST_ATTACK


def wait_for_live_counters(page):
    page.wait_for_function(
        """() => [...document.querySelectorAll('.hw-queries')].every(counter => counter.textContent > 0)
                 && !document.querySelector('.hw-verdict')""",
        timeout=PATIENCE,
    )
    return [int(count) for count in page.locator(".hw-queries").all_text_contents()]


def test_a_race_moves_live_and_ends_with_two_verdicts_and_three_charts(page, slow_batches):
    start(page, REVIEW, "PWWS")
    early = wait_for_live_counters(page)
    expect(page.locator(".hw-verdict")).to_have_count(2)
    final = [int(count) for count in page.locator(".hw-queries").all_text_contents()]
    assert final == [run.queries for run in hwdemo.compare(REVIEW).runs]
    assert early[0] < final[0] and early[1] < final[1]
    expect(page.locator(".hw-verdict strong").first).to_contain_text(f"after {final[0]} queries")
    expect(page.locator("#rankings .barlayer .trace")).to_have_count(2)
    expect(page.locator("#queries .scatterlayer .js-line")).to_have_count(2)
    expect(page.locator("#perturbations .barlayer .point")).to_have_count(6)


def test_stop_ends_the_race_without_a_winner(page, slow_batches):
    start(page, REVIEW * 3, "PWWS")
    wait_for_live_counters(page)
    page.get_by_role("button", name="Stop").click()
    expect(page.locator(".hw-verdict strong")).to_contain_text(["Undecided: stopped", "Undecided: stopped"])
    expect(page.get_by_role("button", name="Attack", exact=True)).to_be_enabled()
    expect(page.get_by_role("button", name="Stop")).to_be_disabled()


def test_closing_the_tab_ends_the_worker(page, slow_batches):
    start(page, REVIEW * 3, "PWWS")
    wait_for_live_counters(page)
    workers = [thread for thread in threading.enumerate() if thread.name.startswith("hwdemo-race")]
    page.close()
    for worker in workers:
        worker.join(PATIENCE / 1000)
    assert workers and not any(worker.is_alive() for worker in workers)
    scored = sum(slow_batches)
    assert scored < hwdemo.compare(REVIEW * 3, models=["orig"]).runs[0].ranking_queries


def test_all_attacks_end_in_a_table_and_markup_stays_text(page):
    start(page, MARKUP, "All")
    expect(page.locator(".hw-summary tbody th")).to_have_text(["TextFooler", "TextBugger", "PWWS", "Beam"])
    page.locator("#shown").get_by_label("TextBugger").check()
    expect(page.locator(".hw-race")).to_have_attribute("data-attack", "textbugger")
    as_typed = """sentence => {
        const copy = sentence.cloneNode(true);
        copy.querySelectorAll('ins').forEach(added => { added.previousSibling.remove(); added.remove(); });
        return copy.textContent;
    }"""
    assert page.locator(".hw-sentence").first.evaluate(as_typed) == MARKUP
    expect(page.locator("#perturbations")).to_contain_text("<b>lovely</b>")
    expect(page.locator("#race img")).to_have_count(0)


def test_bad_input_is_explained_and_the_options_work(page):
    start(page, "  ", "TextFooler")
    expect(page.get_by_role("alert")).to_contain_text("Type a sentence")
    open_more(page)
    page.get_by_label("Budget").fill("ten")
    start(page, REVIEW, "TextFooler")
    expect(page.get_by_role("alert")).to_contain_text("budget must be a whole number")
    page.get_by_label("Budget").fill("10")
    start(page, REVIEW, "TextFooler")
    expect(page.locator(".hw-verdict strong")).to_contain_text(["the budget ran out after 10 queries"] * 2)
    expect(page.get_by_role("alert")).to_have_count(0)


@pytest.mark.parametrize("task", ["ag_news", "snli"])
def test_another_task_has_its_own_boxes_and_examples(page, task):
    _, picked, (text, premise), *_ = EXAMPLES[task]
    page.get_by_label(TASK_LABELS[task]).check()
    page.get_by_role("button", name=picked[0]).click()
    expect(page.get_by_label(TEXT_LABELS[task])).to_have_value(picked[0])
    expect(page.get_by_role("button", name=EXAMPLES["sst2"][0][0])).to_be_hidden()
    press(page, "Present")
    press(page, "Next example")
    expect(page.locator("#text textarea")).to_have_value(text)
    expect(page.locator("#premise textarea:visible")).to_have_count(int(bool(premise)))
    press(page, "Attack")
    finish(page)
    assert counters(page) == [run.queries for run in hwdemo.compare(text, task, FIRST_ATTACK, premise=premise).runs]
    expect(page.locator("#do-replay")).to_be_in_viewport(ratio=0.99)


def test_compare_is_the_only_endpoint_and_returns_the_record(address):
    client = connect(address)
    assert list(client.view_api(return_format="dict")["named_endpoints"]) == ["/compare"]
    record = client.predict(text="a lovely film", attack="textbugger", seed=5, api_name="/compare")
    assert timeless(record) == timeless(hwdemo.compare("a lovely film", attack="textbugger", seed=5).to_dict())
    with pytest.raises(AppError, match="100,000 characters"):
        client.predict(text="a" * 100_000, api_name="/compare")
