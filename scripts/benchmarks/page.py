"""The served page, with a headless Chromium on the same cores."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from gradio_client import Client
from playwright.sync_api import Page, sync_playwright

import hwdemo
from benchmarks.report import Target

APP = Path(__file__).resolve().parents[2] / "app.py"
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


def served(texts: list[str]) -> list[Target]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address, began = f"http://127.0.0.1:{port}/", time.perf_counter()
    environment = os.environ | {"GRADIO_SERVER_PORT": str(port), "PYTHONUNBUFFERED": "1"}
    with subprocess.Popen([sys.executable, APP], env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            next(line for line in server.stdout if "Running on" in line)
            Client(address, verbose=False, analytics_enabled=False).predict(text=texts[0], api_name="/compare")
            start = time.perf_counter() - began
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(
                    executable_path=shutil.which(os.environ.get("CHROMIUM", "chromium"))
                )
                page = browser.new_page()
                page.goto(address)
                targets = _races(page, texts)
                page.get_by_label("TextBugger", exact=True).check()
                longest = " ".join(texts).split()[:90]
                _race(page, " ".join(longest))
            memory = _peak_memory(server.pid)
        finally:
            server.terminate()
    return [
        *targets,
        ("a warm start to the first answer", f"{start:.1f} s", "", "15 s"),
        ("the server's peak memory", memory, "≤ 2 GB", ""),
    ]


def _race(page: Page, text: str) -> list[float]:
    page.locator("#text textarea").fill(text)
    page.locator("#start:enabled").wait_for()
    times = page.evaluate(RACE)
    page.wait_for_timeout(2500)  # the charts
    return times


def _races(page: Page, texts: list[str]) -> list[Target]:
    page.get_by_label("PWWS", exact=True).check()
    _race(page, "a warm-up")
    firsts, slowdowns, delays = [], [], []
    for text in texts:
        alone = sum(run.seconds for run in hwdemo.compare(text, attack="pwws").runs)
        first, last, attached = _race(page, text)
        firsts.append(first / 1000)
        slowdowns.append(attached / alone)
        delays.append(last / 1000 / alone)
    return [
        ("a comparison with the page attached, against `hwdemo.compare`", f"{median(slowdowns):.2f}", "≤ 1.15", ""),
        ("the same, from the click to both verdicts in the browser", f"{median(delays):.2f}", "", ""),
        ("from the click to the first update", f"{median(firsts):.2f} s", "", "0.3 s"),
    ]


def _peak_memory(process: int) -> str:
    status = Path(f"/proc/{process}/status")
    found = status.exists() and re.search(r"VmHWM:\s*(\d+)", status.read_text())
    return f"{int(found[1]) * 1024 / 1e9:.2f} GB" if found else "measured on Linux only"
