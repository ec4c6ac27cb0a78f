"""The commands that `hwdemo train` ends with."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from hwdemo.commands import command
from hwdemo.data.splits import Split
from hwdemo.draws import split_premise
from hwdemo.limits import MAX_PIECES
from hwdemo.tasks import Task

EXAMPLE_WORDS = 10
EVALUATED_ROWS = 100


def next_steps(task: Task, models: Sequence[str], root: Path, splits: Mapping[str, Split], data: Sequence[str]) -> str:
    """`data` holds the options that name the rows, if there are any that the models were not trained on."""
    split = next(name for name in ("test", "validation", "train") if name in splits)
    chosen = ["--task", task.name, "--models", *models, "--checkpoints", root]
    premise, text = split_premise(min(splits[split].texts, key=lambda text: abs(len(text.split()) - EXAMPLE_WORDS)))
    example = [f"--premise={_shorten(premise)}"] if premise else []
    lines = ["Attack one text:", f"  {command('attack', *chosen, *example, '--', _shorten(text))}"]
    if split != "train":
        which = ["--split", split] if split != "test" and "--unseen" not in data else []
        evaluate = command("evaluate", *chosen, *data, *which, "--limit", EVALUATED_ROWS)
        lines += ["Measure accuracy, clean and under attack:", f"  {evaluate}"]
    return "\n".join([*lines, "Serve the page:", f"  {command('serve', '--checkpoints', root)}"])


def _shorten(text: str) -> str:
    """One printable line, so short that two fit the model even if every character is a word piece."""
    line = " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())
    most = MAX_PIECES // 2 - 2
    return line if len(line) <= most else line[:most].rsplit(" ", 1)[0]
