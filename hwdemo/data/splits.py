"""The labelled rows of one split, and the share of a single file that is held out."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

HELD_OUT_SHARE, MOST_HELD_OUT = 0.2, 2000


@dataclass(frozen=True)
class Split:
    texts: list[str]  # each joined to its premise, if it has one
    labels: list[int]
    numbers: list[int]  # each row's number in its file
    source: str  # a hub data set or a file's name
    notes: Sequence[str] = ()  # how it was read, where that could surprise

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps([self.texts, self.labels]).encode()).hexdigest()[:16]

    @cached_property
    def hashes(self) -> np.ndarray:
        """Eight bytes for each text, whatever its letter case and spacing."""
        keys = (" ".join(text.casefold().split()).encode(errors="surrogatepass") for text in self.texts)
        return np.frombuffer(b"".join(hashlib.sha256(key).digest()[:8] for key in keys), "<u8")

    def sample(self, limit: int | None, seed: int = 0) -> list[int]:
        """Row numbers. A larger sample begins with the smaller one."""
        return np.random.default_rng(seed).permutation(len(self.texts))[:limit].tolist()

    def numbered(
        self, rows: Iterable[int] | None = None, cut: Callable[[str], str] = str
    ) -> dict[int, tuple[str, int]]:
        return {row: (cut(self.texts[row]), self.labels[row]) for row in rows or range(len(self.texts))}

    def select(self, chosen: np.ndarray, source: str) -> "Split":
        """The rows for which `chosen` is true."""
        rows = np.flatnonzero(chosen).tolist()
        return Split(
            [self.texts[i] for i in rows], [self.labels[i] for i in rows], [self.numbers[i] for i in rows], source
        )


def hold_out(rows: Split) -> dict[str, Split]:
    """Training rows and, if there are enough, the same share of each class for validation.

    The texts' hashes choose them, so every model gets the same ones, and copies of a text stay on one side.
    """
    by_class: defaultdict[int, list[int]] = defaultdict(list)
    for text, label in dict(zip(rows.hashes.tolist(), rows.labels, strict=True)).items():
        by_class[label].append(text)
    share = min(HELD_OUT_SHARE, MOST_HELD_OUT / len(rows.texts))
    chosen = [text for texts in by_class.values() for text in sorted(texts)[: round(share * len(texts))]]
    held = np.isin(rows.hashes, np.array(chosen, np.uint64))
    if not held.any():
        return {"train": rows}
    return {"train": rows.select(~held, rows.source), "validation": rows.select(held, f"{rows.source}, held out")}
