"""Judge successful attacks blind: do they keep the true label, and do they read as English?

`sheet` writes successes under both sets of edit rules, shuffled, and with nothing that tells them apart. Fill in its
last two columns with y or n. `store` then saves the answers, without any text, beside the results.
"""

import argparse
import csv
import json
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from more_itertools import chunked

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import hwdemo
from hwdemo.core import TASKS, Task
from hwdemo.data.loading import load_splits
from hwdemo.evaluation.scoring import row_seed
from hwdemo.findings.stored import SHIPPED
from hwdemo.text.lexicon import is_word

JUDGEMENTS = SHIPPED / "judgements.jsonl"
# The most successes to judge, by task, edit rules and attack. TextFooler and PWWS only swap words. Under `meaning` they
# succeed so seldom that SST-2's test rows may run out, so SNLI adds more.
SIZES = {
    "sst2": {
        "paper": {"textfooler": 17, "pwws": 17, "textbugger": 16},
        "meaning": {"textbugger": 20, "beam": 20, "textfooler": 20, "pwws": 20},
    },
    "snli": {"meaning": {"textfooler": 12, "pwws": 12}},
}
QUESTIONS = ("keeps_label", "acceptable")
TOGETHER = 8  # rows that are attacked at once

Case = tuple[dict[str, Any], list[str]]  # how it was made, and its row of the sheet


def find_successes(task: Task, data: Path | None) -> list[Case]:
    """Attack ORIG on the task's test rows, each row once, in a seeded order."""
    table = load_splits(task, data and data / task.name, "test")["test"]
    batches = chunked(table.sample(None, 0), TOGETHER)
    found: list[Case] = []

    def try_row(edits: str, attack: str, row: int) -> Case | None:
        (text, premise, _), label = table.texts[row], task.labels[table.labels[row]]
        (run,) = hwdemo.compare(
            text, task.name, attack, ["orig"], premise, label, edits=edits, seed=row_seed(0, row)
        ).runs
        swaps = all(_is_swap(edit.before, edit.after) for edit in run.edits if not edit.article)
        key = {"task": task.name, "edits": edits, "attack": attack, "row": row, "swaps_only": swaps}
        return (key, [label, premise or "", text, run.final_text]) if run.verdict == "fooled" else None

    with ThreadPoolExecutor(TOGETHER) as pool:
        for edits, counts in SIZES[task.name].items():
            for attack, count in counts.items():
                tried = (case for rows in batches for case in pool.map(partial(try_row, edits, attack), rows))
                found += islice(filter(None, tried), count)
    return found


def write_sheet(sheet: Path, data: Path | None) -> None:
    with sheet.open("x", encoding="utf-8", newline="") as file:
        cases = [case for task in SIZES for case in find_successes(TASKS[task], data)]
        random.Random(0).shuffle(cases)
        csv.writer(file).writerows(
            [["label", "premise", "original", "edited", *QUESTIONS], *([*row, "", ""] for _, row in cases)]
        )
    sheet.with_suffix(".key").write_text(json.dumps([key for key, _ in cases]))


def _is_swap(before: str, after: str) -> bool:
    return after.replace(" ", "") != before and all(map(is_word, after.replace("-", " ").split()))


def store(sheet: Path) -> None:
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        answers = [{name: {"y": True, "n": False}[row[name]] for name in QUESTIONS} for row in csv.DictReader(file)]
    cases = zip(json.loads(sheet.with_suffix(".key").read_text()), answers, strict=True)
    JUDGEMENTS.write_text("".join(json.dumps(case | answer) + "\n" for case, answer in cases))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=("sheet", "store"))
    parser.add_argument("file", type=Path, help="the sheet, a CSV file")
    parser.add_argument("--data", type=Path, help="a folder with a folder for each task; default: the hub")
    args = parser.parse_args()
    if args.step == "sheet":
        write_sheet(args.file, args.data)
    else:
        store(args.file)
