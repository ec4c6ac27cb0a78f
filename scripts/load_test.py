"""Start a server on localhost and send it a crowd. Exits with 1 if an answer is wrong or something is left behind."""

import argparse
import itertools
import json
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import psutil

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.report import table
from benchmarks.server import started
from benchmarks.tiny import save_random_bert

import hwdemo
from hwdemo import cli
from hwdemo.core.checks import MAX_WAITING
from hwdemo.findings.paper import ATTACKS
from hwdemo.models.catalog import SHIPPED
from hwdemo.web.content import EXAMPLES
from hwdemo.web.queue import BUSY

DISTINCT = 27  # more than there are visitors, so that no two requests in flight are alike
LONG_REVIEW = (
    "The director turns a simple family story into a warm and funny film that I would gladly see twice , and the "
    "young cast gives the quiet last scene a charm that stays with you for many days"
)
MAX_GROWTH = 100e6  # bytes, after the first quarter of the requests
IDLE_SECONDS, MAX_IDLE_LOAD = 3, 0.2


@dataclass(frozen=True)
class Mix:
    texts: list[str]
    options: dict[str, str]
    visitors: int
    leaving: list[bool]  # for each visitor in turn


MIXES = {
    "examples": Mix([text for text, _ in EXAMPLES["sst2"]], {}, 20, [False, False, False, True]),
    # Long runs, many of them abandoned, so that threads end while others collect garbage.
    "churn": Mix([LONG_REVIEW], {"attacker": "averaging", "edits": "paper"}, 10, [False, True, False, False, True]),
}


def train_tiny(folder: Path) -> Path:
    """ORIG and REG+AS on a tiny random BERT, so that a thousand requests take minutes."""
    save_random_bert(folder / "base", LONG_REVIEW.lower().split())
    (folder / "rows.csv").write_text("text,label\nwarm,1\nquiet,0\n")
    paths = [f"--base={folder / 'base'}", f"--data={folder / 'rows.csv'}", f"--out={folder / 'out'}"]
    with redirect_stdout(sys.stderr):
        cli.main(["train", *paths, "--steps", "1"])
    return folder / "out"


def timeless(record: dict[str, Any]) -> dict[str, Any]:
    return record | {"runs": [run | {"seconds": 0} for run in record["runs"]]}


def visit(address: str, request: dict[str, Any], expected: dict[str, Any], leaves: bool) -> str:
    """A visitor who leaves drops the connection as soon as their run has begun."""
    with httpx.Client(base_url=f"{address}gradio_api/call/", timeout=600, trust_env=False) as client:
        event = client.post("v2/compare", json=request).raise_for_status().json()["event_id"]
        with client.stream("GET", f"compare/{event}") as stream:
            for name, data in itertools.pairwise(stream.iter_lines()):
                if name == "event: error":
                    return "politely refused" if BUSY in data else "another error"
                if name == "event: complete":
                    (record,) = json.loads(data.removeprefix("data: "))
                    return "its own right record" if timeless(record) == expected else "a wrong record"
                if leaves and name == "event: generating" and data == 'data: [{"place": 0}]':
                    return "left midway"
    return "no answer"


def main(mix: Mix, visitors: int, comparisons: int, queue: int, checkpoints: Path) -> int:
    kinds = itertools.cycle(itertools.product(mix.texts, ATTACKS))
    requests: list[dict[str, Any]] = [
        {"text": text, "attack": attack, "seed": seed, **mix.options}
        for seed, (text, attack) in zip(range(min(DISTINCT, comparisons)), kinds, strict=False)
    ]
    expected = [timeless(hwdemo.compare(**request, checkpoints=checkpoints).to_dict()) for request in requests]
    with started("--queue", str(queue), "--checkpoints", str(checkpoints)) as (address, process):
        server, began = psutil.Process(process), time.perf_counter()

        def one(number: int) -> tuple[str, float, int]:
            start, kind = time.perf_counter(), number % len(requests)
            outcome = visit(address, requests[kind], expected[kind], mix.leaving[number % len(mix.leaving)])
            if outcome == "politely refused":
                time.sleep(1)
            return outcome, time.perf_counter() - start, server.memory_info().rss

        with ThreadPoolExecutor(visitors) as pool:
            results = list(pool.map(one, range(comparisons)))
        seconds = time.perf_counter() - began
        time.sleep(IDLE_SECONDS)
        load = server.cpu_percent(IDLE_SECONDS) / 100

    outcomes = Counter(outcome for outcome, _, _ in results)
    waits = np.percentile([wait for outcome, wait, _ in results if outcome == "its own right record"], (50, 95))
    memory = [quarter.max() for quarter in np.array_split(np.array([size for _, _, size in results]), 4)]
    rows = [
        *([outcome, str(count)] for outcome, count in outcomes.most_common()),
        ["seconds to a record, median and 95th percentile", " / ".join(f"{wait:.0f}" for wait in waits)],
        ["the server's memory in GB, by quarter", " / ".join(f"{size / 1e9:.2f}" for size in memory)],
        [f"its use of a core, {IDLE_SECONDS} seconds after the last visitor", f"{load:.0%}"],
    ]
    table(f"{visitors} visitors at once, {comparisons} comparisons, in {seconds:.0f} s", ["", "measured"], rows)
    sound = outcomes.keys() <= {"its own right record", "left midway", "politely refused"}
    return int(not (sound and memory[-1] - memory[0] < MAX_GROWTH and load < MAX_IDLE_LOAD))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mix", choices=MIXES, default="examples")
    parser.add_argument("--tiny", action="store_true", help="serve a tiny random BERT, not the shipped checkpoints")
    parser.add_argument("--visitors", type=int, help="at once; default: the mix's")
    parser.add_argument("--comparisons", type=int, default=200)
    parser.add_argument("--queue", type=int, default=MAX_WAITING)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        served, mix = train_tiny(Path(folder)) if args.tiny else SHIPPED, MIXES[args.mix]
        sys.exit(main(mix, args.visitors or mix.visitors, args.comparisons, args.queue, served))
