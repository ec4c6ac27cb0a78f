"""The `hwdemo` command's options."""

import argparse
import json
from pathlib import Path
from typing import Any

from hwdemo.catalog import BASE
from hwdemo.limits import ATTACKER_DRAWS
from hwdemo.serving.line import MOST_WAITING
from hwdemo.settings import NAMES
from hwdemo.tasks import ATTACKERS, ATTACKS, DEFAULT_MODELS, MODELS, TASKS


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="hwdemo", description="Attack a plain BERT and a defended one.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    serve = commands.add_parser("serve", help="serve the page; GRADIO_SERVER_PORT sets the port")
    prepare = commands.add_parser("prepare", help="download and compile all that the page needs, to work offline")
    attack = commands.add_parser("attack", help="attack two models on one text")
    train = commands.add_parser("train", help="train a model; the same command resumes a killed run")
    evaluate = commands.add_parser("evaluate", help="measure accuracy, clean and under attack; it resumes too")

    for command in (attack, train, evaluate):
        command.add_argument("--task", default="sst2", help=f"{', '.join(TASKS)} or your own; default: sst2")
        command.add_argument("--seed", type=int, default=0, help="default: 0")
    for command in (serve, prepare, attack, evaluate):
        command.add_argument("--checkpoints", type=Path, metavar="FOLDER", help="a training's --out; default: shipped")
    for command in (attack, evaluate):
        _add_attack_options(command)
    for command in (train, evaluate):
        command.add_argument("--data", type=Path, metavar="FOLDER_OR_FILE", help="default: the hub's data set")
        for column in ("text", "label", "premise"):
            command.add_argument(f"--{column}-column", metavar="NAME", help="its name, or its number from 1")
        command.add_argument("--label-map", metavar="1=negative,2=positive", help="what the file's labels mean")

    serve.add_argument("--queue", type=int, default=MOST_WAITING, help=f"how many may wait; default: {MOST_WAITING}")

    attack.add_argument("text", nargs="?")
    attack.add_argument("--premise", help="for snli, where the text is the hypothesis")
    attack.add_argument("--attack", default="pwws", help=f"{', '.join(ATTACKS)}; default: pwws")
    attack.add_argument("--attacker", default="standard", help=f"{', '.join(ATTACKERS)}; default: standard")
    attack.add_argument("--label", help="the true label; default: each model's own answer")

    train.add_argument("--model", help=f"{', '.join(MODELS)}; default: orig, then reg_as from it")
    train.add_argument("--recipe", default="adapter", help="adapter (LoRA, the default) or paper (full fine-tuning)")
    train.add_argument("--out", type=Path, metavar="FOLDER", help="gets <task>/<model>/; default: runs/1, runs/2, …")
    train.add_argument("--base", help=f"a BERT on the hub or in a folder; default: {BASE}")
    train.add_argument("--start-from", type=Path, metavar="CHECKPOINT", help="such as runs/1/sst2/orig")
    train.add_argument("--match", type=Path, metavar="CHECKPOINT", help="for noise: the model whose accuracy it takes")
    train.add_argument("--labels", nargs="+", help="your own task's classes, from class 0; default: the file's")
    train.add_argument("--epochs", type=int, help="default: the recipe's, or more for a small file")
    train.add_argument("--steps", type=int, help="take at most this many batches; default: whole epochs")
    train.add_argument("--shuffle-special", action="store_true", help="let [CLS] and [SEP] take part in the shuffle")

    evaluate.add_argument(
        "--attacks", "--attack", nargs="+", default=["none", *ATTACKS], help="none is clean accuracy; default: all"
    )
    evaluate.add_argument(
        "--attackers", "--attacker", nargs="+", default=["standard"], help=f"{', '.join(ATTACKERS)}; default: standard"
    )
    evaluate.add_argument("--split", default="test", choices=("test", "validation"))
    evaluate.add_argument("--unseen", action="store_true", help="leave out the rows that a model was trained on")
    evaluate.add_argument("--limit", type=int, help="use a seeded sample of this many rows")
    evaluate.add_argument("--draws", type=int, help="a row, for a random model; default: 32 under attack, 5 clean")
    evaluate.add_argument(
        "--out", type=Path, default=Path("runs/results"), metavar="FOLDER", help="gets each row; default: runs/results"
    )
    return parser


def _add_attack_options(command: argparse.ArgumentParser) -> None:
    command.add_argument("--models", nargs="+", default=DEFAULT_MODELS, help=f"default: {' '.join(DEFAULT_MODELS)}")
    command.add_argument("--json", action="store_true", help="print JSON")
    command.add_argument("--budget", type=int, help="the most queries for each model")
    command.add_argument(
        "--attacker-draws",
        type=int,
        default=ATTACKER_DRAWS,
        metavar="K",
        help=f"draws that an attacker averages, or confirms a flip with; default: {ATTACKER_DRAWS}",
    )
    command.add_argument("--probe", default="unk", help="what hides a word: unk (the default) or mask")
    command.add_argument("--synonyms", type=Path, metavar="FILE", help="JSON, word to list of words; default: WordNet")
    command.add_argument(
        "--set",
        type=_setting,
        action="append",
        default=[],
        dest="settings",
        metavar="NAME=VALUE",
        help=f"change the defence for this run: {', '.join(NAMES)}",
    )


def _setting(word: str) -> tuple[str, Any]:
    name, _, value = word.partition("=")
    try:
        return name, json.loads(value.lower())
    except ValueError:
        return name, value  # the check of the settings names the cause
