"""Train and evaluate the paper's grid, one job after another. Run it again to go on where it stopped."""

import argparse
import io
import shlex
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from hwdemo.core import TASKS
from hwdemo.findings.audits import AUDITED
from hwdemo.findings.paper import ATTACKS
from hwdemo.models import DEFAULT_MODELS

ROOT = Path(__file__).resolve().parents[1]
OTHER_MODELS = ("as", "reg", "sem", "rse", "hiddencut", "fgm", "mixup")
FROM_ORIG = ("reg", "as", "reg_as", "hardened")  # at full size; at the shipped size, every other model starts from ORIG
STEPS = {  # where a shipped checkpoint took less than an epoch
    "sst2": dict.fromkeys(("reg", "sem", "rse", "hiddencut", "fgm", "mixup"), 300) | {"hardened": 400},
    "ag_news": {"orig": 400, "reg_as": 100, "hardened": 350},
    "snli": {"orig": 1100, "reg_as": 700, "hardened": 900},
}
# At the shipped size, Hardened trains on from its weights in release 0.3.0, which are taken from this commit.
EARLIER_COMMIT, EARLIER = "4f7a25d", Path("runs/0.3.0")
CLEAN_ROWS = 2000
ATTACKED_ROWS = {"sst2": 200, "ag_news": 100, "snli": 200}
MAIN_ROWS = 500  # for ORIG and REG+AS on SST-2
SLIPS_ROWS = 50
LAB_ROWS = {"textfooler": 200, "textbugger": 100, "pwws": 100}

LAB_ATTACKERS = ("standard", "averaging", "confirming", "transfer", "random_order", "nagging")

PARTS = ("lab", "paper", "meaning", "hardened", "audit")

Job = list[str]


@dataclass(frozen=True)
class Grid:
    out: Path
    data: Path | None
    synonyms: Path | None
    full: bool

    def lab(self) -> Iterator[Job]:
        """Attackers who know, against REG+AS and the noise control."""
        models = ["reg_as", "noise"]
        for model in ("orig", *models):
            yield from self._train("sst2", model)
        yield self._evaluate("sst2", ["orig", *models], ["none"], CLEAN_ROWS)
        for attack, rows in LAB_ROWS.items():
            yield self._evaluate("sst2", models, [attack], rows, "--attackers", *LAB_ATTACKERS)
        yield self._evaluate("sst2", ["orig", *models], list(ATTACKS), ATTACKED_ROWS["sst2"])
        variants = [["--probe", "mask"]]
        if self.synonyms:
            variants.append(["--synonyms", str(self.synonyms)])
        for variant in variants:
            yield self._evaluate("sst2", ["orig", *models], ["textfooler"], LAB_ROWS["textfooler"], *variant)

    def paper(self) -> Iterator[Job]:
        """Tables 1 to 3. At the shipped size, only SST-2 has the ablations and baselines."""
        for task in TASKS:
            for model in DEFAULT_MODELS + OTHER_MODELS if self.full or task == "sst2" else DEFAULT_MODELS:
                yield from self._table_line(task, model)
        if self.synonyms:  # these two use WordNet themselves
            held_out = ["--synonyms", str(self.synonyms)]
            yield self._evaluate("sst2", ["sem", "rse"], ["textfooler"], ATTACKED_ROWS["sst2"], *held_out)

    def meaning(self) -> Iterator[Job]:
        """Under the rules that keep the meaning; and the paper's edits once more, for rows that lack their check."""
        rows, attacks = ATTACKED_ROWS["sst2"], list(ATTACKS)
        yield self._evaluate("sst2", ["orig", "noise", "reg_as"], attacks, rows, "--edits", "meaning")
        *job, results = self._evaluate("sst2", ["orig"], attacks, rows)
        yield [*job, f"{results}/rechecked"]

    def hardened(self) -> Iterator[Job]:
        """Our own defence: the paper's attacks, also with held-out synonyms, and Deep with two slips a word."""
        for task in TASKS:
            yield from self._train(task, "orig")
            yield from self._table_line(task, "hardened")
        rows = ATTACKED_ROWS["sst2"]
        if self.synonyms:
            yield self._evaluate("sst2", ["orig", "hardened"], ["textfooler"], rows, "--synonyms", str(self.synonyms))
        yield self._evaluate(
            "sst2", ["hardened"], ["deep"], SLIPS_ROWS, "--attackers", "two_slips", "--edits", "meaning"
        )

    def audit(self) -> Iterator[Job]:
        """Our strongest attacks, on the paper's defence, its control and our own."""
        for model in AUDITED:
            yield from self._train("sst2", model)
        folders = ["--checkpoints", str(self.out / "checkpoints"), "--out", str(self.out / "results/audit")]
        yield ["audit", *self._source("sst2"), "--models", *AUDITED, *folders]

    def _table_line(self, task: str, model: str) -> Iterator[Job]:
        """A model, its clean accuracy, and its accuracy under the paper's attacks."""
        rows = MAIN_ROWS if task == "sst2" and model in DEFAULT_MODELS else ATTACKED_ROWS[task]
        draws = [] if self.full or task == "sst2" else ["--draws", "1"]
        yield from self._train(task, model)
        for variant in [[], ["--set", "cut=true"]] if model == "hiddencut" else [[]]:
            yield self._evaluate(task, [model], ["none"], CLEAN_ROWS, *variant, *draws)
            yield self._evaluate(task, [model], list(ATTACKS), rows, *variant)

    def _train(self, task: str, model: str) -> Iterator[Job]:
        checkpoints = self.out / "checkpoints"
        if not (checkpoints / task / model).is_dir():
            job = ["train", *self._source(task), "--model", model, "--out", str(checkpoints)]
            if self.full:
                job += ["--recipe", "paper"]
            elif model in STEPS[task]:
                job += ["--steps", str(STEPS[task][model])]
            from_orig = model in FROM_ORIG if self.full else model not in ("orig", "noise")
            start = checkpoints / task / "orig"
            if model == "hardened" and not self.full:
                start = EARLIER / "checkpoints" / task / model
            yield [*job, "--start-from", str(start)] if from_orig else job

    def _evaluate(self, task: str, models: list[str], attacks: list[str], rows: int, *options: str) -> Job:
        folders = [
            "--store-no-texts",
            "--checkpoints",
            str(self.out / "checkpoints"),
            "--out",
            str(self.out / "results"),
        ]
        limit = [] if self.full else ["--limit", str(rows)]
        return ["evaluate", *self._source(task), "--models", *models, "--attacks", *attacks, *limit, *options, *folders]

    def _source(self, task: str) -> list[str]:
        return ["--task", task, *(["--data", str(self.data / task)] if self.data else [])]


def unpack_earlier_checkpoints() -> None:
    archive = subprocess.check_output(["git", "archive", EARLIER_COMMIT, "checkpoints/*/hardened/*"], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(EARLIER, filter="data")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/grid"), help="gets checkpoints/ and results/")
    parser.add_argument("--data", type=Path, help="a folder with a folder for each task; default: the hub")
    parser.add_argument("--synonyms", type=Path, help="a file of counter-fitted synonyms, which no model has seen")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--full", action="store_true", help="every model, every row, full fine-tuning: needs a GPU")
    parser.add_argument("--launcher", default=shlex.quote(sys.executable), help='such as "accelerate launch"')
    parser.add_argument("--list", action="store_true", help="print the jobs and run none")
    args = parser.parse_args()
    grid = Grid(args.out, args.data, args.synonyms, args.full)
    for part in args.parts:
        for name, *options in getattr(grid, part)():
            print(shlex.join(["hwdemo", name, *options]), flush=True)
            command = [*shlex.split(args.launcher), str(ROOT / "hwdemo/__main__.py"), name, *options]
            if args.list:
                continue
            if name == "train" and Path(options[-1]).is_relative_to(EARLIER):
                unpack_earlier_checkpoints()
            if status := subprocess.call(command):
                return status
    return 0


if __name__ == "__main__":
    sys.exit(main())
