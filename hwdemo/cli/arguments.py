"""The `hwdemo` command's options."""

import argparse
import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hwdemo.attacks import ATTACKERS, ATTACKS
from hwdemo.comparison import Options, Request
from hwdemo.core import InputError, OneOf
from hwdemo.core.limits import MOST_WAITING
from hwdemo.data.loading import Layout
from hwdemo.experiments.reports import paper
from hwdemo.experiments.results import CLEAN
from hwdemo.models import BASE, MODELS, all_settings
from hwdemo.models.outside import from_pretrained

HUB = "hf:"  # before the name or folder of a Hugging Face classifier


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="hwdemo", description="Attack a plain BERT and a defended one.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    serve = commands.add_parser("serve", help="serve the page; GRADIO_SERVER_PORT sets the port")
    prepare = commands.add_parser("prepare", help="download and compile all that the page needs, to work offline")
    attack = commands.add_parser("attack", help="attack two models on one text")
    train = commands.add_parser("train", help="train models; the same command resumes a killed run")
    evaluate = commands.add_parser("evaluate", help="measure accuracy, clean and under attack; it resumes too")

    for command in (serve, prepare):
        _add_fields(command, ["checkpoints"])
    _add_fields(attack, Request.model_fields)
    _add_fields(train, ["task", "seed"])
    _add_fields(evaluate, ["task", "models"])
    _add_fields(evaluate, Options.model_fields, Options)
    serve.add_argument("--models", nargs="+", default=[], metavar="hf:NAME", help="classifiers to serve beside ours")
    for command in (serve, attack, evaluate):
        command.add_argument("--labels", nargs="+", help="the classes of an hf: model that has no names for them")
    for command in (attack, evaluate):
        command.set_defaults(task=None)  # an hf: model's classes may choose it
        command.add_argument("--json", action="store_true", help="print JSON")
    for command in (train, evaluate):
        command.add_argument("--data", type=Path, metavar="FOLDER_OR_FILE", help="default: the hub's data set")
        for column in ("text", "label", "premise"):
            command.add_argument(f"--{column}-column", metavar="NAME", help="its name, or its number from 1")
        command.add_argument("--label-map", metavar="1=negative,2=positive", help="what the file's labels mean")

    serve.add_argument("--queue", type=int, default=MOST_WAITING, help=f"how many may wait; default: {MOST_WAITING}")

    attack.add_argument("--save", type=Path, metavar="FILE", help="also save the run as .html, .json or .csv")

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

    attackers, standard = ", ".join(ATTACKERS), Request.model_fields["attacker"].default
    evaluate.add_argument(
        "--attacks",
        "--attack",
        nargs="+",
        default=[CLEAN, *paper.ATTACKS],
        help=f"{', '.join(ATTACKS)}, or none; default: none and the paper's three",
    )
    evaluate.add_argument(
        "--attackers", "--attacker", nargs="+", default=[standard], help=f"{attackers}; default: {standard}"
    )
    evaluate.add_argument("--split", default="test", choices=("test", "validation"))
    evaluate.add_argument("--unseen", action="store_true", help="leave out the rows that a model was trained on")
    evaluate.add_argument("--limit", type=int, help="use a seeded sample of this many rows")
    evaluate.add_argument("--draws", type=int, help="a row, for a random model; default: 32 under attack, 5 clean")
    evaluate.add_argument("--out", type=Path, default=Path("runs/results"), help="gets each row; default: runs/results")
    evaluate.add_argument("--save", type=Path, metavar="FILE", help="save the summary as .csv, .md or .tex")
    texts = evaluate.add_mutually_exclusive_group()
    texts.add_argument("--save-texts", type=Path, metavar="FILE", help="save every row as .csv, .jsonl or .parquet")
    texts.add_argument("--store-no-texts", action="store_true", help="keep the rows' texts out of --out")
    return parser


def _add_fields(command: argparse.ArgumentParser, names: Iterable[str], source: type[Options] = Request) -> None:
    """Options from the fields of `source`, which also checks their values."""
    special: dict[str, dict[str, Any]] = {
        "text": {"nargs": "?"},
        "models": {"nargs": "+"},
        "settings": {"type": _setting, "action": "append", "default": [], "dest": "settings", "metavar": "NAME=VALUE"},
        "checkpoints": {"type": Path, "metavar": "DIR"},
    }
    listed: dict[str, Collection[str]] = {"models": [*MODELS, f"{HUB}NAME"], "settings": all_settings()}
    for name in names:
        field, rule = source.model_fields[name], source.rule(name)
        choices = rule.choices if isinstance(rule, OneOf) else listed.get(name, ())
        default = " ".join(field.default) if isinstance(field.default, tuple) else field.default
        parts = [field.description, ", ".join(choices), None if default in (None, "", {}) else f"default: {default}"]
        flag = {"text": "text", "settings": "--set"}.get(name, f"--{name.replace('_', '-')}")
        options = {"default": field.default, "help": "; ".join(filter(None, parts))} | special.get(name, {})
        command.add_argument(flag, **options)


def _setting(word: str) -> tuple[str, Any]:
    name, _, value = word.partition("=")
    try:
        return name, json.loads(value.lower())
    except ValueError:
        return name, value  # the check of the settings names the cause


def read_names(words: Sequence[str]) -> list[str]:
    """Names given with spaces or commas between them. A folder's may hold a space."""
    parts = (part.strip() for word in words for part in word.split(","))
    return [name for part in parts for name in ([part] if part.startswith(HUB) else part.split())] or list(words)


def read_models(args: argparse.Namespace, pair: bool | None = None) -> list[Any]:
    names = dict.fromkeys(read_names(args.models))
    if args.labels and not any(name.startswith(HUB) for name in names):
        raise InputError(f"--labels names the classes of a model that is given as {HUB}NAME.")
    models: list[Any] = []
    for name in names:
        model = from_pretrained(name.removeprefix(HUB), args.labels, pair=pair) if name.startswith(HUB) else name
        if not isinstance(model, str) and any(model.name == getattr(other, "name", None) for other in models):
            model = replace(model, name=(own := f"{model.name}-{len(models) + 1}"), title=own)
        models.append(model)
    return models


def read_layout(args: argparse.Namespace) -> Layout:
    return Layout(args.text_column, args.label_column, args.premise_column, args.label_map)
