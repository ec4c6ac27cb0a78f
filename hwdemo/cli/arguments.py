"""The `hwdemo` command's options."""

import argparse
import json
import os
import sys
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from hwdemo.api import from_pretrained
from hwdemo.attacks import ATTACKERS, ATTACKS, EDIT_RULES, AttackConfig
from hwdemo.attacks.config import PROBES
from hwdemo.attacks.rules import PAPER
from hwdemo.attacks.searching import QUERIES
from hwdemo.core import TASKS, InputError
from hwdemo.core.checks import MAX_WAITING
from hwdemo.core.files import check_target
from hwdemo.data.loading import Layout
from hwdemo.evaluation.request import AUDIT_ROWS
from hwdemo.evaluation.results import CLEAN
from hwdemo.findings import paper
from hwdemo.models import BASE, DEFAULT_MODELS, MODELS, SETTINGS, OutsideModel
from hwdemo.text.thesaurus import read_thesaurus

DEFAULT = AttackConfig()
HUB = "hf:"  # before the name or folder of a Hugging Face classifier
MODULE = "py:"  # before MODULE:NAME, a model that was made in Python


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="hwdemo", description="Attack a plain BERT and a defended one.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    serve = commands.add_parser("serve", help="serve the page; GRADIO_SERVER_PORT sets the port")
    prepare = commands.add_parser("prepare", help="download and compile all that the page needs, to work offline")
    attack = commands.add_parser("attack", help="attack two models on one text")
    train = commands.add_parser("train", help="train models; the same command resumes a killed run")
    evaluate = commands.add_parser("evaluate", help="measure accuracy, clean and under attack; it resumes too")
    audit = commands.add_parser("audit", help="one figure for each model, from our strongest attacks; it resumes too")

    for command in (serve, prepare, attack, evaluate, audit):
        command.add_argument(
            "--checkpoints", type=Path, metavar="DIR", help="a training's --out; default: the shipped ones"
        )
    attack.add_argument("text", nargs="?", default="", help="the text to attack")
    for command, task in (
        (attack, None),
        (train, "sst2"),
        (evaluate, None),
        (audit, None),
    ):  # a model's classes may choose
        command.add_argument("--task", default=task, help=f"{', '.join(TASKS)} or your own; default: sst2")
        command.add_argument(
            "--seed", default=DEFAULT.seed, help="the same seed gives the same run; default: %(default)s"
        )
    _add_choice(attack, "--attack", "how the text is changed", ATTACKS, DEFAULT.attack)
    _add_choice(attack, "--attacker", "what the attacker knows and does", ATTACKERS, DEFAULT.attacker)
    attack.add_argument("--premise", help="for a task of pairs, where the text is the hypothesis")
    attack.add_argument("--label", help="the true label, without which each model defends its own answer")
    for command in (attack, evaluate, audit):
        _add_model_options(command)
    _add_attack_options(attack, edits=DEFAULT.edits)
    _add_attack_options(evaluate, edits=PAPER.name)
    serve.add_argument(
        "--models", nargs="+", default=[], metavar="MODEL", help="hf:NAME or py:MODULE:NAME, beside ours"
    )
    for command in (serve, attack, evaluate, audit):
        command.add_argument("--labels", nargs="+", help="the classes of an hf: model that has no names for them")
    for command in (attack, evaluate, audit):
        command.add_argument("--json", action="store_true", help="print JSON")
    for command in (train, evaluate, audit):
        command.add_argument("--data", type=Path, metavar="FOLDER_OR_FILE", help="default: the hub's data set")
        for column in ("text", "label", "premise"):
            command.add_argument(f"--{column}-column", metavar="NAME", help="its name, or its number from 1")
        command.add_argument("--label-map", metavar="1=negative,2=positive", help="what the file's labels mean")

    serve.add_argument("--queue", type=int, default=MAX_WAITING, help=f"how many may wait; default: {MAX_WAITING}")

    attack.add_argument("--draws", type=int, help="for a random model's verdict; default: until it is decided")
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

    attackers, standard = ", ".join(ATTACKERS), DEFAULT.attacker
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
    for command in (evaluate, audit):
        command.add_argument("--split", default="test", choices=("test", "validation"))
        command.add_argument("--unseen", action="store_true", help="leave out the rows that a model was trained on")
    evaluate.add_argument("--limit", type=int, help="use a seeded sample of this many rows")
    evaluate.add_argument("--draws", type=int, help="a row, for a random model; default: 32 under attack, 5 clean")
    evaluate.add_argument("--out", type=Path, default=Path("runs/results"), help="gets each row; default: runs/results")
    evaluate.add_argument("--save", type=Path, metavar="FILE", help="save the summary as .csv, .md or .tex")
    texts = evaluate.add_mutually_exclusive_group()
    texts.add_argument("--save-texts", type=Path, metavar="FILE", help="save every row as .csv, .jsonl or .parquet")
    texts.add_argument("--store-no-texts", action="store_true", help="keep the rows' texts out of --out")

    audit.add_argument(
        "--limit", default=AUDIT_ROWS, help="use a seeded sample of this many rows; default: %(default)s"
    )
    audit.add_argument("--budget", default=QUERIES, help="queries for each attack on each row; default: %(default)s")
    audit.add_argument("--only", metavar="CLASS", help="attack only the rows of this class")
    audit.add_argument(
        "--sources", nargs="+", action="extend", default=[], metavar="MODEL", help="further models to transfer from"
    )
    audit.add_argument("--out", type=Path, default=Path("runs/audit"), help="gets each row; default: %(default)s")
    audit.add_argument("--save", type=Path, metavar="FILE", help="save the report as .html, .md or .json")
    audit.add_argument(
        "--fail-under", type=_percent, metavar="PERCENT", help="exit with 1 if a model's figure is lower"
    )
    return parser


def _add_model_options(command: argparse.ArgumentParser) -> None:
    """Add the options of every command that attacks. Their values are checked later, as in the Python API."""
    models = f"{', '.join(MODELS)}, {HUB}NAME, {MODULE}MODULE:NAME; default: {' '.join(DEFAULT_MODELS)}"
    command.add_argument("--models", nargs="+", action="extend", default=[], help=models)
    command.add_argument(
        "--protect", nargs="+", action="extend", default=[], metavar="WORD", help="words or phrases that must stay"
    )
    command.add_argument("--synonyms", metavar="FILE", help="a JSON thesaurus, in the place of WordNet")
    command.add_argument(
        "--set",
        type=_setting,
        action="append",
        default=[],
        dest="settings",
        metavar="NAME=VALUE",
        help=f"a change to a defence, for this run; {', '.join(SETTINGS)}",
    )


def _add_attack_options(command: argparse.ArgumentParser, edits: str) -> None:
    """Add the options that `attack` and `evaluate` share. An audit has nothing to tune."""
    _add_choice(command, "--edits", "which edits an attack may make", EDIT_RULES, edits)
    _add_choice(command, "--probe", "the token that hides a word", PROBES, DEFAULT.probe)
    command.add_argument("--budget", help="the most queries for each model")
    command.add_argument(
        "--attacker-draws",
        default=DEFAULT.attacker_draws,
        help="answers to average, or to confirm a flip with; default: %(default)s",
    )


def _add_choice(command: argparse.ArgumentParser, flag: str, about: str, choices: Iterable[str], default: str) -> None:
    command.add_argument(flag, default=default, help=f"{about}; {', '.join(choices)}; default: {default}")


def _percent(word: str) -> float:
    with suppress(ValueError):
        if 0 <= (percent := float(word.removesuffix("%"))) <= 100:
            return percent
    raise argparse.ArgumentTypeError(f"must be a percentage from 0 to 100, not {word!r}")


def _setting(word: str) -> tuple[str, Any]:
    name, _, value = word.partition("=")
    try:
        return name, json.loads(value.lower())
    except ValueError:
        return name, value  # the check of the settings names the cause


def read_names(words: Sequence[str]) -> list[str]:
    """Split names at commas and spaces. An `hf:` name is not split at spaces, since it may be a folder."""
    parts = (part.strip() for word in words for part in word.split(","))
    return [name for part in parts for name in ([part] if part.startswith(HUB) else part.split())] or list(words)


def read_models(args: argparse.Namespace, pair: bool | None = None, further: Sequence[str] = ()) -> list[Any]:
    """The models of `--models`, and then any `further` ones that are not among them."""
    names = dict.fromkeys([*read_names(args.models), *read_names(further)])
    if args.labels and not any(name.startswith(HUB) for name in names):
        raise InputError(f"--labels names the classes of a model that is given as {HUB}NAME.")
    models: list[Any] = []
    for name in names:
        model: Any = name
        if name.startswith(HUB):
            model = from_pretrained(name.removeprefix(HUB), args.labels, pair=pair)
        elif name.startswith(MODULE):
            model = _import_model(name)
        if not isinstance(model, str) and any(model.name == getattr(other, "name", None) for other in models):
            model.name = f"{model.name}-{len(models) + 1}"
        models.append(model)
    return models


def _import_model(name: str) -> OutsideModel:
    """Import `py:MODULE:NAME`, as `python -m` would from the working folder. The module's own errors pass through."""
    _, module, attribute = parts if len(parts := name.split(":")) == 3 else ("", "", "")
    module = module.removesuffix(".py")
    if not all(part.isidentifier() for part in (*module.split("."), attribute)):
        raise InputError(f"Write {name} as {MODULE}MODULE:NAME, such as py:mine:model for `model` in mine.py.")
    sys.path.insert(0, os.getcwd())
    try:
        model = getattr(import_module(module), attribute, None)
    except ModuleNotFoundError as error:
        raise InputError(f"Cannot import {name}: {error}.") from error
    if not isinstance(model, OutsideModel):
        raise InputError(f"{module} has no {attribute} that hwdemo.from_function or hwdemo.from_pretrained made.")
    model = model.fresh()
    model.version = model.version and f"{name} {model.version}"  # two models may have the default name and one version
    return model


def check_output(file: Path | None, formats: Collection[str], data: Path | None) -> None:
    if file and check_target(file, formats).exists() and data and file.resolve().is_relative_to(data.resolve()):
        raise InputError(f"Saving {file} would overwrite the data. Name another file.")


def read_config(args: argparse.Namespace) -> AttackConfig:
    """The config from the options, except for the attack and the attacker, of which `evaluate` takes several."""
    return AttackConfig(
        edits=args.edits,
        budget=args.budget,
        seed=args.seed,
        attacker_draws=args.attacker_draws,
        probe=args.probe,
        synonyms=read_thesaurus(args.synonyms),
        draws=args.draws,
        protect=args.protect,
    )


def read_layout(args: argparse.Namespace) -> Layout:
    return Layout(args.text_column, args.label_column, args.premise_column, args.label_map)
