"""Make the README's animation: the page on arrival, as its recorded race plays."""

import io
import sys
from pathlib import Path

from PIL import Image

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.server import started, visited

ANIMATION = Path(__file__).resolve().parents[1] / "docs/race.gif"
QUERY_MILLISECONDS, PAUSE_MILLISECONDS = 200, 4000

if __name__ == "__main__":
    with started() as (address, _), visited(address) as page:
        page.set_viewport_size({"width": 1280, "height": 860})
        page.wait_for_timeout(2000)  # the charts
        frames = []
        for query in range(page.evaluate("+hw.player.slider.max") + 1):
            page.evaluate("query => hw.player.show(query)", query)
            frames.append(Image.open(io.BytesIO(page.screenshot())))
    palette = frames[-1].convert("RGB").quantize(96)
    first, *rest = (frame.convert("RGB").quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [QUERY_MILLISECONDS] * len(rest) + [PAUSE_MILLISECONDS]
    first.save(ANIMATION, save_all=True, append_images=rest, duration=durations, loop=0)
