"""Record the page's examples under each of its attacks. They play while the models load."""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import hwdemo
from hwdemo.core import Record
from hwdemo.models import Catalog
from hwdemo.web import recordings
from hwdemo.web.content import EXAMPLES
from hwdemo.web.form import offered_attacks


def main(checkpoints: Path | None, tasks: list[str] | None) -> None:
    catalog = Catalog.of(checkpoints)
    folder = recordings.folder_for(catalog)
    for task in tasks or [task.name for task in catalog.tasks()]:
        models = catalog.default_models(catalog.task(task))
        records: list[Record] = [
            hwdemo.compare(text, task, attack, models, premise, checkpoints=checkpoints)
            for text, premise in EXAMPLES.get(task, ())
            for attack in offered_attacks()
        ]
        if records:
            recordings.save(folder, records, catalog)
            print(f"Recorded {len(records)} runs of {task} in {folder}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checkpoints", type=Path, help="a training's --out, which gets replays/; default: shipped")
    parser.add_argument("--tasks", nargs="+", choices=EXAMPLES, help="default: every task that is served")
    main(**vars(parser.parse_args()))
