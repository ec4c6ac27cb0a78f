"""What a comparison costs beyond its queries. Reads sentences as JSON, and prints the figures as JSON.

It uses only the Python API and the page, so it can also measure the checkout of an earlier release.
"""

import json
import sys
import time
from statistics import median

import hwdemo
from benchmarks.server import finished, started, visited

ATTACKS = {"textfooler": "TextFooler", "textbugger": "TextBugger", "pwws": "PWWS"}
LENGTHS = (10, 15, 20, 25, 30, 35, 40, 45)  # in words
REPEATS = 3


def against_bulk(texts: list[str], attack: str) -> tuple[float, float]:
    """The seconds of the comparisons, and of as many queries as they were charged for, asked all at once."""
    whole = bulk = 0.0
    for text in texts:
        start = time.perf_counter()
        runs = hwdemo.compare(text, attack=attack).runs
        whole, start = whole + time.perf_counter() - start, time.perf_counter()
        for run in runs:  # each text differs in its first word, so that no answer comes from a cache
            hwdemo.predict([f"{n} {text.partition(' ')[2]}" for n in range(run.queries)], model=run.model)
        bulk += time.perf_counter() - start
    return whole, bulk


def to_first_probe(text: str) -> float:
    start = time.perf_counter()
    next(record for record in hwdemo.watch(text, attack="pwws") if any(run.queries for run in record.runs))
    seconds = time.perf_counter() - start
    time.sleep(2)  # for the batches that were under way
    return seconds


def how_it_works(texts: list[str]) -> list[float]:
    times = []
    with started() as (address, _), visited(address) as page:
        for text in texts:
            page.evaluate("text => (hw.openTab('race'), hw.set({text}))", text)
            finished(page)
            start = time.perf_counter()
            page.evaluate("hw.openTab('how')")
            finished(page)
            times.append(time.perf_counter() - start)
    return times


def main(sentences: list[str]) -> dict[str, float]:
    """No text is used twice, so none finds its synonyms in a cache."""
    words, figures = " ".join(sentences).split(), {}
    for attack, title in ATTACKS.items():
        hwdemo.compare("a good warm-up for a fine film", attack=attack)
        texts = [min(sentences, key=lambda text: abs(len(text.split()) - length)) for length in LENGTHS]
        sentences = [text for text in sentences if text not in texts]
        whole, bulk = against_bulk(texts, attack)
        figures[f"{title} on {len(texts)} reviews of 10 to 45 words, s"] = whole
        figures["the same, against their charged queries in bulk: " + title] = whole / bulk
    probed, explained = ([" ".join(words[n * size :][:size]) for n in range(REPEATS)] for size in (90, 40))
    figures["to PWWS's first ranking probe at 90 words, s"] = median(map(to_first_probe, probed))
    figures["How it works on 40 words, s"] = median(how_it_works(explained))
    return figures


if __name__ == "__main__":
    print(json.dumps(main(json.load(sys.stdin))))
