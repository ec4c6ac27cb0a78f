"""The `hwdemo` command. Each subcommand imports only what it needs."""

import gc
import json
import shlex
import sys
from argparse import Namespace
from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from hwdemo import catalog, terminal
from hwdemo.api import compare
from hwdemo.arguments import build_parser
from hwdemo.commands import options_of
from hwdemo.data.loading import Layout, discover_task, load_splits, only_file
from hwdemo.errors import HwdemoError, InputError
from hwdemo.limits import check_choice, check_number
from hwdemo.next_steps import next_steps
from hwdemo.request import check_options
from hwdemo.tasks import ATTACKERS, ATTACKS, DEFAULT_MODELS, MODELS, TASKS, Task


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    args = build_parser().parse_args(words, Namespace(words=words))
    commands = {"serve": _serve, "prepare": _prepare, "attack": _attack, "train": _train, "evaluate": _evaluate}
    try:
        commands[args.command](args)
    except (HwdemoError, OSError) as error:
        print(f"hwdemo: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _names(kind: str, words: Sequence[str], choices: Collection[str]) -> list[str]:
    """Names given with spaces or commas between them."""
    return list(
        dict.fromkeys(check_choice(kind, name, choices) for name in " ".join(words).replace(",", " ").split() or words)
    )


def _optional(kind: str, value: int | None) -> int | None:
    return None if value is None else check_number(kind, value, 1)


def _options(args: Namespace) -> dict[str, Any]:
    named = {name: getattr(args, name) for name in ("budget", "seed", "attacker_draws", "probe", "synonyms")}
    return named | {"settings": dict(args.settings)}


def _layout(args: Namespace) -> Layout:
    return Layout(args.text_column, args.label_column, args.premise_column, args.label_map)


def _serve(args: Namespace) -> None:
    queue = check_number("queue", args.queue, 1, 1000)
    gc.disable()  # saves seconds while the libraries load
    try:
        from hwdemo.ui.server import serve

        serve(args.checkpoints, queue)
    finally:
        gc.enable()


def _prepare(args: Namespace) -> None:
    from hwdemo.preparation import prepare

    prepare(args.checkpoints)


def _attack(args: Namespace) -> None:
    *others, last = args.models
    if args.text is None and others and not set(last.lower().replace(",", " ").split()) <= set(MODELS):
        args.models, args.text = others, last  # --models took it
    models = _names("model", args.models, MODELS)
    named = (args.text or "", args.task, args.attack, models, args.premise, args.label, args.attacker)
    comparison = compare(*named, **_options(args), checkpoints=args.checkpoints)
    if args.json:
        print(json.dumps(comparison.to_dict(), indent=2))
    else:
        terminal.print_comparison(comparison)


def _task_to_train(args: Namespace, model: str) -> Task:
    name = args.task.strip().lower()
    if name in TASKS:
        if args.labels:
            raise InputError(f"{name} has its labels. To use your own, give your task a name with --task.")
        return TASKS[name]
    if model == "noise":
        return catalog.get_task(name, args.start_from.resolve().parents[1] if args.start_from else args.out or "runs/1")
    return discover_task(name, args.data, _layout(args), args.labels)


def _train(args: Namespace) -> None:
    models = list(DEFAULT_MODELS[1:] if args.start_from else DEFAULT_MODELS)
    if args.model is not None:
        models = [check_choice("model", args.model, MODELS)]
    task, words = _task_to_train(args, models[0]), shlex.join(["python", "scripts/train.py", *args.words[1:]])

    from hwdemo.experiments.fitting import RECIPES
    from hwdemo.experiments.processes import join_processes
    from hwdemo.experiments.training import Training

    training = Training(task, args.data, _layout(args), args.out, args.start_from, words)
    if models == ["noise"]:
        root, splits = training.add_noise(args.match)
    else:
        recipe = RECIPES[check_choice("recipe", args.recipe, RECIPES)]
        recipe = replace(
            recipe, most_steps=_optional("number of steps", args.steps), seed=check_number("seed", args.seed, 0)
        )
        if args.epochs is not None:
            recipe = replace(recipe, epochs=check_number("number of epochs", args.epochs, 1), least_steps=0)
        base = args.base or (catalog.read_card(args.start_from).base if args.start_from else catalog.BASE)
        # A relative path would stop working when the checkpoint is served from another folder.
        base = str(Path(base).resolve()) if Path(base).is_dir() else base
        root, splits = training.train(models, recipe, base, args.shuffle_special)
    data = options_of(words, set(catalog.DATA_OPTIONS) - {"--data"})
    if file := only_file(args.data):
        data += ["--data", str(file), "--unseen"]
    elif args.data:
        data += ["--data", str(args.data)]
    join_processes().print(next_steps(task, models, root, splits, data))


def _evaluate(args: Namespace) -> None:
    task, models = catalog.get_task(args.task, args.checkpoints), _names("model", args.models, MODELS)
    attacks, attackers = (
        _names("attack", args.attacks, ["none", *ATTACKS]),
        _names("attacker", args.attackers, ATTACKERS),
    )
    limit, draws = _optional("limit", args.limit), _optional("number of draws", args.draws)
    options = check_options(**_options(args))
    table = load_splits(task, args.data, args.split, layout=_layout(args))[args.split]

    from hwdemo.experiments.evaluation import Evaluation
    from hwdemo.experiments.processes import join_processes

    chosen = (args.out, limit, draws, args.checkpoints, args.unseen)
    results = Evaluation(task, table, attacks, attackers, options, *chosen).run(models)
    if not join_processes().is_main_process:
        return
    if args.json:
        print(json.dumps([asdict(result) for result in results], indent=2))
    else:
        terminal.print_results(results)
