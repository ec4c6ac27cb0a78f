"""Timing, and Markdown tables."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import doc_tables

Figure = tuple[str, str]  # what was measured, and the result


def seconds(function: Callable[..., Any], *args: Any, **options: Any) -> float:
    start = time.perf_counter()
    function(*args, **options)
    return time.perf_counter() - start


def table(title: str, head: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n### {title}\n\n{doc_tables.table(head, rows)}", end="", flush=True)
