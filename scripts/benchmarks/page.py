"""The served page, with a headless Chromium on the same cores."""

import re
import time
from pathlib import Path
from statistics import median

from gradio_client import Client
from playwright.sync_api import Page

import hwdemo
from benchmarks.attacks import forget
from benchmarks.report import Figure
from benchmarks.server import started, visited

# Clicks Attack, and gives the milliseconds to the first change and to both verdicts, and the lanes' own seconds.
RACE = """() => new Promise(resolve => {
    const race = document.querySelector('#race'), start = performance.now();
    const before = race.querySelector('.hw-race').textContent;
    let first;
    const observer = new MutationObserver(() => {
        if ((race.querySelector('.hw-race')?.textContent ?? before) === before) return;
        first ??= performance.now() - start;
        const verdicts = [...race.querySelectorAll('.hw-verdict')];
        if (verdicts.length < 2) return;
        observer.disconnect();
        resolve([first, performance.now() - start, verdicts.reduce((sum, v) => sum + +v.dataset.seconds, 0)]);
    });
    observer.observe(race, {childList: true, subtree: true, characterData: true});
    document.querySelector('#start').click();
})"""


def served(texts: list[str]) -> list[Figure]:
    began = time.perf_counter()
    with started(ready=False) as (address, process):
        up = time.perf_counter() - began
        Client(address, verbose=False, analytics_enabled=False).predict(text=texts[0], api_name="/compare")
        start = time.perf_counter() - began
        with visited(address) as page:
            figures = _races(page, texts)
            page.get_by_label("TextBugger", exact=True).check()
            _race(page, " ".join(" ".join(texts).split()[:90]))
        memory = _peak_memory(process)
    return [
        *figures,
        ("a warm start to the page", f"{up:.1f} s"),
        ("a warm start to the first answer", f"{start:.1f} s"),
        ("the server's peak memory", memory),
    ]


def _race(page: Page, text: str) -> list[float]:
    page.locator("#text textarea").fill(text)
    page.locator("#start:enabled").wait_for()
    times = page.evaluate(RACE)
    page.wait_for_timeout(2500)  # the charts
    return times


def _races(page: Page, texts: list[str]) -> list[Figure]:
    page.get_by_label("PWWS", exact=True).check()
    _race(page, "a warm-up")
    firsts, slowdowns, delays = [], [], []
    for text in texts:
        forget()
        alone = sum(run.seconds for run in hwdemo.compare(text, attack="pwws").runs)
        first, last, attached = _race(page, text)
        firsts.append(first / 1000)
        slowdowns.append(attached / alone)
        delays.append(last / 1000 / alone)
    return [
        ("a comparison with the page attached, against `hwdemo.compare`", f"{median(slowdowns):.2f}"),
        ("the same, from the click to both verdicts in the browser", f"{median(delays):.2f}"),
        ("from the click to the first update", f"{median(firsts):.2f} s"),
    ]


def _peak_memory(process: int) -> str:
    status = Path(f"/proc/{process}/status")
    found = status.exists() and re.search(r"VmHWM:\s*(\d+)", status.read_text())
    return f"{int(found[1]) * 1024 / 1e9:.2f} GB" if found else "measured on Linux only"
