"""Serve the page, and use it as a visitor does."""

from contextlib import contextmanager

from gradio_client import Client
from playwright.sync_api import expect

from hwdemo.web.page import Page
from hwdemo.web.queue import Queue
from hwdemo.web.scheduler import Scheduler, run_here
from hwdemo.web.server import launch

REVIEW = (
    "The director turns a simple family story into a warm, funny and deeply moving film that I would gladly see twice."
)
MARKUP = '<img src=x onerror=alert(1)> <b>lovely</b> & "fun" {{7*7}} ${1+1} $x$'
PATIENCE = 90_000


@contextmanager
def serving(checkpoints=None, ready=True, queue=16, run_job=run_here):
    scheduler = Scheduler(Queue(queue), run_job)
    if ready:
        scheduler.queue.open()
    page = Page(scheduler, checkpoints)
    try:
        yield launch(page), scheduler
    finally:
        scheduler.stop_all()
        page.blocks.close()


def connect(address):
    return Client(address, verbose=False, analytics_enabled=False)


def timeless(record):
    return record | {"runs": [run | {"seconds": 0} for run in record["runs"]]}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def start(page, text, attack):
    page.locator("#text textarea").fill(text)
    page.get_by_label(attack, exact=True).check()
    press(page, "Attack")


def finish(page):
    """Wait for the first race in a tab to end."""
    expect(page.locator("#do-replay")).to_be_enabled()
    expect(page.locator("#start")).to_be_enabled()


def counters(page):
    return [int(count) for count in page.locator(".hw-queries").all_text_contents()]


def open_more(page):
    page.locator("#more > button").click()


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def choose(page, label, option):
    page.get_by_label(label, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()


def plotted(page, chart):
    """The traces of a chart, once it has any."""
    script = f"document.querySelector('#{chart} .js-plotly-plot')?.data"
    page.wait_for_function(f"{script}?.length")
    return page.evaluate(script)
