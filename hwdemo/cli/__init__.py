"""The `hwdemo` command. Each subcommand imports only what it needs."""

import gc
import json
import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict
from threading import Event

from more_itertools import last

from hwdemo.attacks import ATTACKERS, ATTACKS
from hwdemo.cli.arguments import build_parser, read_layout, read_names
from hwdemo.cli.train import train
from hwdemo.comparison import Options, Request, run_request
from hwdemo.comparison.warm_up import served_tasks, trial
from hwdemo.core import HwdemoError, check_number
from hwdemo.data.loading import load_splits
from hwdemo.experiments.results import CLEAN
from hwdemo.models import MODELS, catalog
from hwdemo.views import terminal


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    args = build_parser().parse_args(words, Namespace(words=words))
    commands = {"serve": _serve, "prepare": _prepare, "attack": _attack, "train": train, "evaluate": _evaluate}
    try:
        commands[args.command](args)
    except (HwdemoError, OSError) as error:
        print(f"hwdemo: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _serve(args: Namespace) -> None:
    queue = check_number("queue", args.queue, 1, 1000)
    gc.disable()  # saves seconds while the libraries load
    try:
        from hwdemo.web.server import serve

        serve(args.checkpoints, queue)
    finally:
        gc.enable()


def _prepare(args: Namespace) -> None:
    from hwdemo.models.store import get_helpers

    get_helpers().load_all()
    for task in served_tasks(args.checkpoints):
        for model in catalog.list_models(task, args.checkpoints):
            print(f"Trying {model} for {task}", flush=True)
            last(run_request(trial(task, args.checkpoints, [model]), Event()))
    print("Ready. hwdemo now works without a network.")


def _attack(args: Namespace) -> None:
    *others, final = args.models
    if not args.text and others and not set(final.lower().replace(",", " ").split()) <= set(MODELS):
        args.models, args.text = others, final  # --models took the text
    read = {"models": read_names("model", args.models, MODELS), "settings": dict(args.settings)}
    comparison = last(run_request(Request.from_given(vars(args) | read), Event()))
    if args.json:
        print(json.dumps(comparison.to_dict(), indent=2))
    else:
        terminal.print_comparison(comparison)


def _evaluate(args: Namespace) -> None:
    task, models = catalog.get_task(args.task, args.checkpoints), read_names("model", args.models, MODELS)
    attacks = read_names("attack", args.attacks, [CLEAN, *ATTACKS])
    attackers = read_names("attacker", args.attackers, ATTACKERS)
    limit = None if args.limit is None else check_number("limit", args.limit, 1)
    draws = None if args.draws is None else check_number("number of draws", args.draws, 1)
    options = Options.from_given(vars(args) | {"settings": dict(args.settings)})
    table = load_splits(task, args.data, args.split, layout=read_layout(args))[args.split]

    from hwdemo.experiments.evaluation import Evaluation
    from hwdemo.experiments.processes import join_processes

    results = Evaluation(task, table, attacks, attackers, options, args.out, limit, draws, args.unseen).run(models)
    if not join_processes().is_main_process:
        return
    if args.json:
        print(json.dumps([asdict(result) for result in results], indent=2))
    else:
        terminal.print_results(results)
