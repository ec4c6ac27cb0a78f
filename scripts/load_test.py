"""Start a server on localhost and send it a crowd. Exits with 1 if an answer is wrong or something is left behind."""

import argparse
import itertools
import json
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import psutil

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.report import table
from benchmarks.server import started

import hwdemo
from hwdemo.examples import EXAMPLES
from hwdemo.serving.line import BUSY, MOST_WAITING
from hwdemo.tasks import ATTACKS

DISTINCT = 27  # more than there are visitors, so that no two requests in flight are alike
LEAVE_EVERY = 4
MOST_GROWTH = 100e6  # bytes, after the first quarter of the requests
IDLE_SECONDS, MOST_IDLE_LOAD = 3, 0.2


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


def main(visitors: int, comparisons: int, queue: int) -> int:
    kinds = itertools.cycle(itertools.product((text for text, _ in EXAMPLES["sst2"]), ATTACKS))
    requests: list[dict[str, Any]] = [
        {"text": text, "attack": attack, "seed": seed}
        for seed, (text, attack) in zip(range(min(DISTINCT, comparisons)), kinds, strict=False)
    ]
    expected = [timeless(hwdemo.compare(**request).to_dict()) for request in requests]
    with started("--queue", str(queue)) as (address, process):
        server, began = psutil.Process(process), time.perf_counter()

        def one(number: int) -> tuple[str, float, int]:
            start, kind = time.perf_counter(), number % len(requests)
            outcome = visit(address, requests[kind], expected[kind], leaves=number % LEAVE_EVERY == LEAVE_EVERY - 1)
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
    return int(not (sound and memory[-1] - memory[0] < MOST_GROWTH and load < MOST_IDLE_LOAD))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=20)
    parser.add_argument("--comparisons", type=int, default=200)
    parser.add_argument("--queue", type=int, default=MOST_WAITING)
    sys.exit(main(**vars(parser.parse_args())))
