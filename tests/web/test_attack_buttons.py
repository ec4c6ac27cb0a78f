"""Which attacks have a button, and that a link runs the others."""

import pytest
from playwright.sync_api import expect
from visiting import finish, press, start


@pytest.mark.slow
def test_a_stronger_attack_is_deep_and_a_link_still_runs_beam(page, visit, address):
    expect(page.locator("#attack label:visible")).to_have_text(["TextFooler", "TextBugger", "PWWS", "Deep", "All"])
    other = visit(f"{address}#text=A+fine+cast.&attack=beam&edits=meaning")
    expect(other.locator("#race .hw-caption")).to_contain_text("Beam on “A fine cast.”", timeout=60_000)
    expect(other.locator("#attack").get_by_label("Beam")).to_be_visible()
    start(page, "It is superb.", "TextBugger")
    finish(page)
    press(page, "A stronger attack")
    expect(page.locator("#race .hw-caption")).to_contain_text("Deep on “It is superb.”")
