"""Load the models and serve the page."""

import gc
import os
from pathlib import Path

os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"

import gradio as gr

from hwdemo import api
from hwdemo.ui import content
from hwdemo.ui.page import Page


def launch(page: Page, port: int | None = None, block: bool = True) -> str:
    """Start the server and return its address."""
    colours = "".join(f".hw-{model} {{ color: {colour} !important }}" for model, colour in content.COLOURS.items())
    _, address, _ = page.blocks.launch(
        server_port=port,
        theme=gr.themes.Default(primary_hue="zinc", font=["system-ui", "sans-serif"]),
        css=colours,
        css_paths=Path(__file__).with_name("style.css"),
        footer_links=["api"],
        max_file_size=1,  # nothing is uploaded, but Gradio's upload route is always open
        ssr_mode=False,
        prevent_thread_lock=not block,
    )
    return address


def serve(checkpoints: Path | None = None) -> None:
    # One small comparison loads everything, so that the first visitor does not wait.
    api.compare("good actors played", attack="textfooler", budget=8, checkpoints=checkpoints)
    page = Page(checkpoints)
    gc.freeze()  # or a full collection of the libraries' objects would stall a race now and then
    gc.enable()
    launch(page)
