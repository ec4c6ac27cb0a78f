"""Serve the page at once, and load the models behind it."""

import gc
import os
from threading import Event

os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"

import gradio as gr
from starlette.middleware import Middleware

from hwdemo.comparison import load_models, run_request
from hwdemo.comparison.running import warm_up_request
from hwdemo.core import final
from hwdemo.core.checks import MAX_UPLOAD_BYTES, MAX_WAITING
from hwdemo.models import Catalog
from hwdemo.views.markup import stylesheet
from hwdemo.web import zero_gpu
from hwdemo.web.components import read_asset
from hwdemo.web.controls import hidden_buttons
from hwdemo.web.page import Page
from hwdemo.web.queue import Queue
from hwdemo.web.runs import RunManager
from hwdemo.web.security import Gate

SCRIPTS = ("state.js", "page.js", "player.js", "present.js")
POLL_SECONDS = 0.02  # Gradio polls its queue a thousand times a second, which takes 8% of a core
SPARE_THREADS = 32  # beyond one for each place in the queue, and for each request that awaits its reader
SESSIONS_KEPT = 32  # Gradio copies the page's layout for each; we keep nothing in them


if zero_gpu.is_host():
    import spaces  # noqa: F401  ZeroGPU provides it, and wants it imported before any model is made


def launch(page: Page, port: int | None = None) -> str:
    """Start the server and return its address."""
    threads = page.runs.queue.max_waiting + page.runs.max_unread + SPARE_THREADS
    page.blocks.max_threads = threads
    queue = page.blocks.queue(api_open=False, max_size=4 * threads)._queue
    queue.sleep_when_free = queue.progress_update_sleep_when_free = POLL_SECONDS
    _, address, _ = page.blocks.launch(
        theme=gr.themes.Default(primary_hue="zinc", font=["system-ui", "sans-serif"]),
        css=stylesheet() + read_asset("page.css") + read_asset("present.css") + hidden_buttons(),
        head=f"<script>const MAX_UPLOAD_BYTES = {MAX_UPLOAD_BYTES};\n{''.join(map(read_asset, SCRIPTS))}</script>",
        footer_links=["api"],
        app_kwargs={"middleware": [Middleware(Gate)]},
        max_threads=threads,
        state_session_capacity=SESSIONS_KEPT,
        server_port=port,
        share=False,
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        prevent_thread_lock=True,
    )
    return address


def _load_first(catalog: Catalog) -> None:
    """Load and warm up the default models, so that the first visitor does not wait."""
    from hwdemo.models.constraint_models import constraint_models  # imports PyTorch

    task = catalog.tasks()[0]
    load_models(request := warm_up_request(catalog, task, catalog.default_models(task)))
    constraint_models().load_all()
    final(run_request(request, Event()))


def serve(catalog: Catalog, queue: int = MAX_WAITING, port: int | None = None) -> None:
    print("Loading the models. The first start downloads BERT, MiniLM and a DeBERTa, about 820 MB.", flush=True)
    runs = zero_gpu.prepare(Queue(queue), catalog) if zero_gpu.is_host() else RunManager(Queue(queue))
    page = Page(runs, catalog)
    launch(page, port)
    try:
        if not zero_gpu.is_host():
            _load_first(catalog)
        gc.freeze()  # or a full collection of the libraries' objects would stall a race now and then
        gc.enable()
        runs.queue.open()
        print("The models are ready.", flush=True)
        page.blocks.block_thread()
    finally:
        runs.stop_all()
        page.blocks.close(verbose=False)
