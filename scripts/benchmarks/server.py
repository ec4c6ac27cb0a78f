"""A server of our own on localhost, and a browser for it."""

import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

import hwdemo

APP = Path(hwdemo.__file__).parents[1] / "app.py"


@contextmanager
def started(*options: str, ready: bool = True) -> Iterator[tuple[str, int]]:
    """Its address and process id, once the models are ready or else as soon as the page is up."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = os.environ | {"GRADIO_SERVER_PORT": str(port), "GRADIO_SERVER_NAME": "127.0.0.1"}
    command = [sys.executable, "-u", str(APP), *options]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            next(line for line in server.stdout if ("are ready" if ready else "Running on") in line)
            yield f"http://127.0.0.1:{port}/", server.pid
        finally:
            server.terminate()


@contextmanager
def visited(address: str) -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which(os.environ.get("CHROMIUM", "chromium")))
        page = browser.new_page()
        page.goto(address)
        finished(page)
        yield page


def finished(page: Page) -> None:
    """Wait until nothing is asked of the server, and no recording plays."""
    page.wait_for_function("document.documentElement.dataset.busy == 'false' && !hw.player.timer", timeout=0)
