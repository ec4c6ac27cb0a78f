"""Make the README's animation: a real race on the first example, replayed query by query."""

import io
import sys
from pathlib import Path

from PIL import Image

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.server import started, visited

ANIMATION = Path(__file__).resolve().parents[1] / "docs/race.gif"
FRAME_MILLISECONDS, LAST_MILLISECONDS = 160, 4000

if __name__ == "__main__":
    with started() as (address, _), visited(f"{address}?present") as page:
        page.locator("#start").click()
        page.locator("#do-replay:enabled").click()
        page.locator("#player output", has_text="Query").wait_for()
        page.keyboard.press("Home")
        frames = [Image.open(io.BytesIO(page.screenshot()))]
        while page.locator("#player output").text_content() != "Verdict":
            page.keyboard.press("ArrowRight")
            frames.append(Image.open(io.BytesIO(page.screenshot())))
    palette = frames[-1].convert("RGB").quantize(96)
    first, *rest = (frame.convert("RGB").quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [FRAME_MILLISECONDS] * len(rest) + [LAST_MILLISECONDS]
    first.save(ANIMATION, save_all=True, append_images=rest, duration=durations, loop=0)
