"""Links, replays and exports, in Chromium."""

import csv
import json
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect
from visiting import (
    MARKUP,
    choose,
    counters,
    download,
    finish,
    pick_models,
    press,
    serving,
    settled,
    share,
    start,
    timeless,
)

import hwdemo

FORMULA = f"=SUM(A1) {MARKUP} </script>"


@pytest.mark.slow
def test_a_link_restores_the_run_on_another_server(page, visit, tmp_path):
    pick_models(page, "Noise", "AS", "REG+AS")
    page.get_by_label("transfer").check()
    page.get_by_label("[MASK]").check()
    choose(page, "Mask Regeneration", "off")
    choose(page, "True label", "positive")
    page.locator("#top_k input[type=number]").fill("3")
    page.get_by_label("Seed").fill(str(2**60 + 1))
    start(page, "good & fun + 100% #1?", "PWWS")
    finish(page)
    first = json.loads(download(page, share(page, "JSON"), tmp_path).read_text())
    assert (first["settings"], first["seed"], first["probe"]) == ({"regenerate": False, "top_k": 3}, 2**60 + 1, "mask")
    share(page, "Copy link").click()
    expect(page.locator("#refusal")).to_have_text("The link is copied.")
    with serving() as (restarted, _):
        other = visit(f"{restarted}#{page.evaluate('navigator.clipboard.readText()').partition('#')[2]}")
        expect(other.locator("#text textarea")).to_have_value("good & fun + 100% #1?")
        finish(other)
        assert timeless(json.loads(download(other, share(other, "JSON"), tmp_path).read_text())) == timeless(first)
        other.close()


@pytest.mark.slow
@pytest.mark.parametrize("link", ["", "?text=a+secret+joy&attack=pwws"])
def test_the_text_is_in_no_later_requests_address(visit, address, link):
    page, addresses = visit(address), []
    page.on("request", lambda request: request.is_navigation_request() or addresses.append(request.url))
    page.goto(address + link)
    if link:
        expect(page.locator("#text textarea")).to_have_value("a secret joy")
    settled(page)
    start(page, "a secret joy", "TextBugger")
    finish(page)
    share(page, "Copy link").click()
    expect(page.locator("#refusal")).to_have_text("The link is copied.")
    with page.expect_request("**/queue/join*"):
        press(page, "Attack")
    assert "secret" in page.url and not [url for url in addresses if "secret" in url]


@pytest.mark.slow
def test_a_link_that_names_no_edit_rules_has_the_papers(visit, address):
    expect(visit(address).get_by_label("Keep the meaning")).to_be_checked()
    page = visit(f"{address}?text=The+music+is+amazing.&attack=pwws")
    expect(page.get_by_label("As in the paper")).to_be_checked()
    finish(page)
    assert counters(page) == [run.queries for run in hwdemo.compare("The music is amazing.", edits="paper").runs]


def test_a_bad_link_keeps_its_text_and_names_the_cause(visit, tiny_address):
    page = visit(f"{tiny_address}?text=kept&models=../orig")
    expect(page.get_by_role("alert")).to_contain_text("Unknown model '../orig'")
    expect(page.locator("#text textarea")).to_have_value("kept")


def test_a_replay_plays_pauses_and_steps_from_the_keyboard(page):
    start(page, "A charming film with a clever ending.", "TextBugger")
    finish(page)
    final, position = counters(page), page.locator("#player output")
    press(page, "Replay")
    expect(position).to_contain_text(f"of {max(final)}")
    page.keyboard.press("Space")
    expect(page.locator("#player [data-do=play]")).to_have_text("Play")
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


@pytest.mark.slow
def test_every_export_keeps_markup_and_a_formula_as_text(page, visit, address, tmp_path):
    start(page, FORMULA, "TextFooler")
    finish(page)
    expected = hwdemo.compare(FORMULA, attack="textfooler")
    saved = {kind: download(page, share(page, kind.upper()), tmp_path) for kind in ("json", "csv", "html")}
    assert timeless(json.loads(saved["json"].read_text())) == timeless(expected.to_dict())

    with saved["csv"].open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == sum(run.queries for run in expected.runs) and rows[0]["text"] == f"'{FORMULA}"
    assert not any(cell.startswith("=") for row in rows for cell in row.values())

    for chart, words in (("rankings", "lovely"), ("queries", "to rank"), ("perturbations", "Words changed")):
        expect(page.locator(f"#{chart}")).to_contain_text(words)
        drawing = ElementTree.parse(download(page, page.locator(f"#{chart} .hw-button"), tmp_path))
        assert words in "".join(drawing.getroot().itertext())
        assert not [node for node in drawing.iter() if node.tag.endswith(("}img", "}script", "}b"))]

    offline = visit(saved["html"].as_uri(), offline=True)
    expect(offline.locator(".js-plotly-plot")).to_have_count(3)
    expect(offline.locator(".hw-sentence").first).to_contain_text("</b> & ")
    expect(offline.locator(".hw-verdict")).to_have_count(2)
    expect(offline.locator("img")).to_have_count(0)

    other = settled(visit(address))
    other.locator("#opener").set_input_files(saved["json"])
    expect(other.locator(".hw-replay")).to_contain_text("Saved run")
    assert counters(other) == counters(page)
    other.locator("#opener").set_input_files(saved["csv"])
    expect(other.get_by_role("alert")).to_contain_text("not a run's record")
    expect(other.get_by_role("alert")).to_be_in_viewport()
    assert counters(other) == counters(page)


@pytest.mark.slow
def test_all_attacks_are_shown_presented_exported_and_opened_together(page, visit, address, tmp_path):
    start(page, "A fine cast.", "All")
    finish(page)
    titles = ["TextFooler", "TextBugger", "PWWS", "Deep"]
    page.locator(".hw-summary").get_by_role("button", name="TextBugger").click()
    expect(page.locator("#race .hw-caption")).to_contain_text("TextBugger on")
    saved = {kind: download(page, share(page, kind), tmp_path) for kind in ("JSON", "CSV", "HTML")}
    assert [record["attack"] for record in json.loads(saved["JSON"].read_text())] == [title.lower() for title in titles]
    assert all(
        f'"{title.lower()}"' in saved["CSV"].read_text() and f"{title} on" in saved["HTML"].read_text()
        for title in titles
    )
    press(page, "Present")
    expect(page.locator(".hw-summary tbody th:visible")).to_have_text(titles)
    other = settled(visit(address))
    other.locator("#opener").set_input_files(saved["JSON"])
    expect(other.locator(".hw-summary tbody th")).to_have_text(titles)
    expect(other.locator("#race .hw-old")).to_be_hidden()
