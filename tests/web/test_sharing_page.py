"""Links, replays, exports and the ways of looking at the page, in Chromium."""

import csv
import json
from xml.etree import ElementTree

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from visiting import MARKUP, REVIEW, choose, counters, finish, open_more, open_tab, press, serving, start, timeless

import hwdemo
from hwdemo.web.examples import EXAMPLES

FORMULA = f"=SUM(A1) {MARKUP} </script>"


def download(page, button, folder):
    with page.expect_download() as started:
        button.click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def serious_faults(page):
    faults = Axe().run(page).response["violations"]
    return [(f["id"], [node["html"] for node in f["nodes"]]) for f in faults if f["impact"] in ("serious", "critical")]


def test_a_link_restores_the_run_on_another_server(page, visit, tmp_path):
    open_more(page)
    page.get_by_label("transfer").check()
    page.get_by_label("[MASK]").check()
    choose(page, "Left model", "Noise")
    choose(page, "Mask Regeneration", "off")
    choose(page, "True label", "positive")
    page.locator("#top_k input[type=number]").fill("3")
    page.get_by_label("Seed").fill(str(2**60 + 1))
    start(page, "good & fun + 100% #1?", "PWWS")
    finish(page)
    first = json.loads(download(page, page.locator("#do-json"), tmp_path).read_text())
    assert (first["settings"], first["seed"], first["probe"]) == ({"regenerate": False, "top_k": 3}, 2**60 + 1, "mask")
    press(page, "Copy link")
    expect(page.locator("#do-link")).to_have_attribute("data-done", "Copied")
    with serving() as (restarted, _):
        other = visit(f"{restarted}#{page.evaluate('navigator.clipboard.readText()').partition('#')[2]}")
        expect(other.locator("#text textarea")).to_have_value("good & fun + 100% #1?")
        press(other, "Attack")
        finish(other)
        assert timeless(json.loads(download(other, other.locator("#do-json"), tmp_path).read_text())) == timeless(first)
        other.close()


@pytest.mark.parametrize("link", ["", "?text=a+secret+joy&attack=pwws"])
def test_the_text_is_in_no_later_requests_address(visit, address, link):
    page, addresses = visit(address), []
    page.on("request", lambda request: request.is_navigation_request() or addresses.append(request.url))
    page.goto(address + link)
    if link:
        expect(page.locator("#text textarea")).to_have_value("a secret joy")
    start(page, "a secret joy", "TextBugger")
    finish(page)
    press(page, "Copy link")
    expect(page.locator("#do-link")).to_have_attribute("data-done", "Copied")
    with page.expect_request("**/queue/join*"):
        press(page, "Attack")
    assert "secret" in page.url and not [url for url in addresses if "secret" in url]


def test_a_link_that_names_no_edit_rules_has_the_papers(visit, address):
    expect(visit(address).get_by_label("Keep the meaning")).to_be_checked()
    page = visit(f"{address}?text=The+music+is+amazing.&attack=pwws")
    expect(page.get_by_label("As in the paper")).to_be_checked()
    press(page, "Attack")
    finish(page)
    assert counters(page) == [run.queries for run in hwdemo.compare("The music is amazing.", edits="paper").runs]


def test_a_bad_link_keeps_its_text_and_names_the_cause(visit, address):
    page = visit(f"{address}?text=kept&models=../orig")
    expect(page.get_by_role("alert")).to_contain_text("Unknown model '../orig'")
    expect(page.locator("#text textarea")).to_have_value("kept")


def test_a_replay_plays_pauses_and_steps_from_the_keyboard(page):
    start(page, "A charming film with a clever ending.", "TextBugger")
    finish(page)
    final, position = counters(page), page.locator("#player output")
    press(page, "Replay")
    page.wait_for_function(f"document.querySelector('#player output').textContent == 'Query 2 of {max(final)}'")
    page.keyboard.press("Space")
    expect(page.locator("#player [data-play]")).to_have_text("Play")
    for key in ("Home", "ArrowRight", "PageDown", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator(".hw-queries")).to_have_text(["2", "2"])
    expect(page.locator(".hw-sentence mark")).to_have_text(["charming", "charming"])
    expect(page.locator(".hw-replay")).to_contain_text("Replay")
    expect(page.locator(".hw-verdict")).to_have_count(0)
    page.keyboard.press("End")
    expect(page.locator(".hw-verdict")).to_have_count(2)
    assert counters(page) == final
    press(page, "Attack")
    expect(page.locator(".hw-replay")).to_have_count(0)
    expect(position).to_be_hidden()


def test_every_export_keeps_markup_and_a_formula_as_text(page, visit, address, tmp_path):
    start(page, FORMULA, "TextFooler")
    finish(page)
    expected = hwdemo.compare(FORMULA, attack="textfooler")
    saved = {kind: download(page, page.locator(f"#do-{kind}"), tmp_path) for kind in ("json", "csv", "html")}
    assert timeless(json.loads(saved["json"].read_text())) == timeless(expected.to_dict())

    with saved["csv"].open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == sum(run.queries for run in expected.runs) and rows[0]["text"] == f"'{FORMULA}"
    assert not any(cell.startswith("=") for row in rows for cell in row.values())

    for chart, words in (("rankings", "lovely"), ("queries", "to rank"), ("perturbations", "<b>lovely</b>")):
        expect(page.locator(f"#{chart}")).to_contain_text(words)
        drawing = ElementTree.parse(download(page, page.locator(f"[data-svg={chart}]"), tmp_path))
        assert words in "".join(drawing.getroot().itertext())
        assert not [node for node in drawing.iter() if node.tag.endswith(("}img", "}script", "}b"))]

    offline = visit(saved["html"].as_uri(), offline=True)
    expect(offline.locator(".js-plotly-plot")).to_have_count(3)
    expect(offline.locator("#perturbations")).to_contain_text("<b>lovely</b>")
    expect(offline.locator(".hw-verdict")).to_have_count(2)
    expect(offline.locator("img")).to_have_count(0)

    other = visit(address)
    other.locator("#opener input").set_input_files(saved["json"])
    expect(other.locator(".hw-replay")).to_contain_text("Replay of a saved run")
    expect(other.locator("#player output")).to_have_text("Verdict")
    assert counters(other) == counters(page)
    other.locator("#opener input").set_input_files(saved["csv"])
    expect(other.get_by_role("alert")).to_contain_text("not a run's record")
    assert counters(other) == counters(page)


def test_examples_play_as_replays_until_the_models_are_ready(visit):
    with serving(ready=False) as (address, scheduler):
        page = visit(address)
        start(page, EXAMPLES["sst2"][1][0], "PWWS")
        finish(page)
        expect(page.locator(".hw-replay")).to_contain_text("Replay of a recorded run")
        expect(page.locator(".hw-verdict")).to_have_count(2)
        start(page, "a text of my own", "PWWS")
        expect(page.locator("#error")).to_contain_text("The models are still loading. You are number 1")
        scheduler.queue.open()
        expect(page.locator(".hw-sentence").first).to_contain_text("of my")
        expect(page.locator(".hw-replay")).to_have_count(0)
        finish(page)
        page.close()


def test_the_presentation_view_fits_a_small_screen(visit, address):
    page = visit(f"{address}?present", height=720)
    expect(page.locator("#text textarea")).to_have_value(EXAMPLES["sst2"][0][0])
    expect(page.locator(".hw-present .hw-examples .gallery-item")).to_have_text([text for text, _ in EXAMPLES["sst2"]])
    page.keyboard.press("n")
    expect(page.locator("#text textarea")).to_have_value(EXAMPLES["sst2"][1][0])
    press(page, "Attack")
    finish(page)
    for chart in ("rankings", "queries", "perturbations"):
        expect(page.locator(".hw-chart:visible")).to_have_id(chart)
        for part in (page.locator(f"#{chart} .main-svg").first, *page.locator(".hw-verdict").all()):
            expect(part).to_be_in_viewport(ratio=0.99)
        page.keyboard.press("c")
    assert page.evaluate("document.documentElement.scrollHeight") <= 720
    page.keyboard.press("Escape")
    expect(page.locator(".hw-chart:visible")).to_have_count(3)


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 390)])
def test_a_phone_or_dark_mode_by_keyboard_alone_has_no_serious_fault(visit, address, scheme, width):
    page = visit(address, width=width, color_scheme=scheme)
    page.locator("#text textarea").fill(REVIEW)
    for _ in range(16):
        if page.evaluate("document.activeElement.id") != "start":
            page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    finish(page)
    ink = page.locator("#queries .xtick text").first.evaluate("text => getComputedStyle(text).fill")
    assert (int(ink.removeprefix("rgb(").split(",")[0]) > 200) == (scheme == "dark")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    open_more(page)
    press(page, "Replay")
    expect(page.locator("#player output")).to_contain_text("Query")
    page.keyboard.press("End")
    assert not serious_faults(page)


def test_the_other_tabs_have_no_serious_fault(page):
    for name, button, shown in (
        ("Inside the defence", None, "#attention .hm"),
        ("Hidden targets?", "Rank the words", "#spread-figures :text('10 of 10 times')"),
        ("Edit by hand", "Ask both", "#tallies table"),
        ("Your rows", None, "#rows-file input"),
        ("Results", None, "#claims table"),
    ):
        open_tab(page, name)
        if button:
            press(page, button)
        expect(page.locator(shown).first).to_be_visible()
        expect(page.locator(".pending")).to_have_count(0)
        assert not serious_faults(page)
