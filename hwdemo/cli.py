"""The `hwdemo` command. Each subcommand imports only what it needs."""

import argparse
import gc
import json
import shlex
import sys
from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from hwdemo import terminal
from hwdemo.api import compare
from hwdemo.errors import HwdemoError
from hwdemo.limits import check_choice, check_number
from hwdemo.tasks import ATTACKS, MODELS, get_task

BASE = "google-bert/bert-base-uncased"


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    args = _parser().parse_args(words, argparse.Namespace(words=words))
    try:
        args.run(args)
    except (HwdemoError, OSError) as error:
        print(f"hwdemo: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="hwdemo", description="Attack a plain BERT and a defended one.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    serve = commands.add_parser("serve", help="serve the page; GRADIO_SERVER_PORT sets the port")
    attack = commands.add_parser("attack", help="attack both models on one text")
    train = commands.add_parser("train", help="train a model; the same command resumes a killed run")
    evaluate = commands.add_parser("evaluate", help="measure accuracy, clean and under attack")
    for command, run in ((serve, _serve), (attack, _attack), (train, _train), (evaluate, _evaluate)):
        command.set_defaults(run=run)

    for command in (attack, train, evaluate):
        command.add_argument("--task", default="sst2", help="default: sst2")
        command.add_argument("--seed", type=int, default=0, help="default: 0")
    for command in (serve, attack, evaluate):
        command.add_argument(
            "--checkpoints", type=Path, metavar="FOLDER", help="a training run's --out; default: shipped"
        )
    for command in (attack, evaluate):
        command.add_argument("--models", nargs="+", default=list(MODELS), help=f"default: {' '.join(MODELS)}")
        command.add_argument("--json", action="store_true", help="print JSON")
    for command in (train, evaluate):
        command.add_argument("--data", type=Path, metavar="FOLDER_OR_FILE", help="default: the hub's data set")

    attack.add_argument("text")
    attack.add_argument("--attack", default="pwws", help=f"{', '.join(ATTACKS)}; default: pwws")
    attack.add_argument("--label", help="the true label; default: each model's own answer")
    attack.add_argument("--budget", type=int, help="the most queries for each model")

    train.add_argument("--model", default="reg_as", help=f"{', '.join(MODELS)}; default: reg_as")
    train.add_argument("--recipe", default="adapter", help="adapter (LoRA, the default) or paper (full fine-tuning)")
    train.add_argument("--out", type=Path, metavar="FOLDER", help="gets <task>/<model>/; default: runs/1, runs/2, …")
    train.add_argument("--base", default=BASE, help=f"a BERT on the hub or in a folder; default: {BASE}")
    train.add_argument("--start-from", type=Path, metavar="CHECKPOINT", help="such as runs/1/sst2/orig")
    train.add_argument("--epochs", type=int, help="default: the recipe's")
    train.add_argument("--shuffle-special", action="store_true", help="let [CLS] and [SEP] take part in the shuffle")

    evaluate.add_argument(
        "--attacks", nargs="+", default=["none", *ATTACKS], help="none is clean accuracy; default: all"
    )
    evaluate.add_argument("--split", default="test", choices=("test", "validation"))
    evaluate.add_argument("--limit", type=int, help="use a seeded sample of this many rows")
    evaluate.add_argument("--draws", type=int, help="a row, for a random model; default: 32 under attack, 5 clean")
    return parser


def _names(kind: str, words: Sequence[str], choices: Collection[str]) -> list[str]:
    """Names given with spaces or commas between them."""
    return list(
        dict.fromkeys(check_choice(kind, name, choices) for name in " ".join(words).replace(",", " ").split() or words)
    )


def _optional(kind: str, value: int | None) -> int | None:
    return None if value is None else check_number(kind, value, 1)


def _serve(args: argparse.Namespace) -> None:
    print("Loading the models. The first start downloads BERT and MiniLM, about 530 MB.", flush=True)
    gc.disable()  # saves seconds while the libraries load; `serve` turns it on again
    from hwdemo.ui.server import serve

    serve(args.checkpoints)


def _attack(args: argparse.Namespace) -> None:
    comparison = compare(
        args.text,
        args.task,
        args.attack,
        _names("model", args.models, MODELS),
        label=args.label,
        budget=args.budget,
        seed=args.seed,
        checkpoints=args.checkpoints,
    )
    if args.json:
        print(json.dumps(comparison.to_dict(), indent=2))
    else:
        terminal.print_comparison(comparison)


def _train(args: argparse.Namespace) -> None:
    from hwdemo.experiments.training import RECIPES, train
    from hwdemo.models.defence import DEFENCES

    model = check_choice("model", args.model, MODELS)
    recipe = RECIPES[check_choice("recipe", args.recipe, RECIPES)]
    folder = train(
        get_task(args.task),
        model,
        replace(DEFENCES[model], shuffle_special=args.shuffle_special),
        replace(
            recipe,
            epochs=_optional("number of epochs", args.epochs) or recipe.epochs,
            seed=check_number("seed", args.seed, 0),
        ),
        # A relative path would stop working when the checkpoint is served from another folder.
        str(Path(args.base).resolve()) if Path(args.base).is_dir() else args.base,
        args.data,
        args.out,
        args.start_from,
        command=shlex.join(["python", "scripts/train.py", *args.words[1:]]),
    )
    print(f"Saved {folder}. With both models trained, serve them with: hwdemo serve --checkpoints {folder.parents[1]}")


def _evaluate(args: argparse.Namespace) -> None:
    from hwdemo.experiments.evaluation import evaluate

    results = list(
        evaluate(
            get_task(args.task),
            _names("model", args.models, MODELS),
            _names("attack", args.attacks, ["none", *ATTACKS]),
            args.data,
            args.split,
            _optional("limit", args.limit),
            _optional("number of draws", args.draws),
            check_number("seed", args.seed, 0),
            args.checkpoints,
        )
    )
    if args.json:
        print(json.dumps([asdict(result) for result in results], indent=2))
    else:
        terminal.print_results(results)
