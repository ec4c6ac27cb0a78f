"""The page's style sheets and scripts."""

from pathlib import Path

from hwdemo.limits import MOST_UPLOAD_BYTES
from hwdemo.ui.content import COLOURS


def read_asset(name: str) -> str:
    text = (Path(__file__).with_name("assets") / name).read_text(encoding="utf-8")
    return text.replace("MOST_UPLOAD_BYTES", str(MOST_UPLOAD_BYTES))


def stylesheet() -> str:
    colours = "".join(f".hw-{model} {{ --model: {colour} }}\n" for model, colour in COLOURS.items())
    return colours + read_asset("style.css") + read_asset("present.css")
