"""Serve the page at once, and load the models behind it."""

import gc
import os
from pathlib import Path
from threading import Event

os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"

import gradio as gr
from more_itertools import last
from starlette.middleware import Middleware

from hwdemo.comparison import load_models
from hwdemo.comparison.warm_up import served_tasks, trial
from hwdemo.core.limits import MOST_WAITING
from hwdemo.views.theme import stylesheet
from hwdemo.web import zero_gpu
from hwdemo.web.common import read_asset
from hwdemo.web.gate import Gate
from hwdemo.web.page import Page
from hwdemo.web.queue import Queue
from hwdemo.web.scheduler import JobRunner, Scheduler, run_here

POLL_SECONDS = 0.02  # Gradio polls its queue a thousand times a second, which takes 8% of a core
SPARE_THREADS = 32  # beyond one for each place in the queue
SESSIONS_KEPT = 32  # Gradio copies the page's layout for each; we keep nothing in them


def launch(page: Page) -> str:
    """Start the server and return its address."""
    threads = page.scheduler.queue.most_waiting + SPARE_THREADS
    page.blocks.max_threads = threads
    queue = page.blocks.queue(api_open=False, max_size=4 * threads)._queue
    queue.sleep_when_free = queue.progress_update_sleep_when_free = POLL_SECONDS
    _, address, _ = page.blocks.launch(
        theme=gr.themes.Default(primary_hue="zinc", font=["system-ui", "sans-serif"]),
        css=stylesheet() + read_asset("present.css"),
        head=f"<script>{read_asset('player.js')}{read_asset('page.js')}</script>",
        footer_links=["api"],
        app_kwargs={"middleware": [Middleware(Gate)]},
        max_threads=threads,
        state_session_capacity=SESSIONS_KEPT,
        share=False,
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        prevent_thread_lock=True,
    )
    return address


def _choose_job_runner() -> JobRunner:
    if os.environ.get("SPACES_ZERO_GPU", "").lower() not in ("1", "t", "true"):
        return run_here
    import spaces  # ZeroGPU provides it, and wants it imported before PyTorch

    return zero_gpu.on_zero_gpu(spaces.GPU(duration=zero_gpu.SECONDS))


def _load_models(run_job: JobRunner, checkpoints: Path | None) -> None:
    """So that the first visitor does not wait. ZeroGPU lends no GPU without a visitor, so there nothing runs."""
    from hwdemo.models.store import get_helpers

    request = trial(served_tasks(checkpoints)[0], checkpoints)
    load_models(request)
    get_helpers().load_all()
    if run_job is run_here:
        last(run_here("race", Event(), request))


def serve(checkpoints: Path | None = None, queue: int = MOST_WAITING) -> None:
    scheduler = Scheduler(Queue(queue), _choose_job_runner())
    page = Page(scheduler, checkpoints)
    launch(page)
    try:
        print("Loading the models. The first start downloads BERT, MiniLM and a DeBERTa, about 820 MB.", flush=True)
        _load_models(scheduler.run_job, checkpoints)
        gc.freeze()  # or a full collection of the libraries' objects would stall a race now and then
        gc.enable()
        scheduler.queue.open()
        print("The models are ready.", flush=True)
        page.blocks.block_thread()
    finally:
        scheduler.stop_all()
        page.blocks.close(verbose=False)
