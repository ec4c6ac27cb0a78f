"""The `hwdemo` command. Each subcommand imports only what it needs."""

import atexit
import gc
import io
import json
import os
import sys
import traceback
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import copy_context
from dataclasses import replace
from threading import Event

from hwdemo import api
from hwdemo.cli.arguments import (
    HUB,
    MODULE,
    build_parser,
    check_output,
    read_config,
    read_layout,
    read_models,
    read_names,
)
from hwdemo.cli.audit import audit
from hwdemo.cli.train import train
from hwdemo.comparison import make_request, run_request
from hwdemo.comparison.running import warm_up_request
from hwdemo.core import HwdemoError, InputError, final
from hwdemo.core.commands import on_command_line
from hwdemo.core.files import check_target
from hwdemo.evaluation.request import make_evaluation_request
from hwdemo.models import DEFAULT_MODELS, MODELS, Catalog
from hwdemo.views import exports, terminal
from hwdemo.views.comparison import Comparison
from hwdemo.views.report import SUMMARY_FORMATS, TEXT_FORMATS, Report


def main(argv: Sequence[str] | None = None) -> int:
    """With no `argv` this is the whole process, so it may tune the garbage collector and exit at once."""
    words = list(sys.argv[1:] if argv is None else argv)
    args, status = build_parser().parse_args(words, Namespace(words=words)), list[int]()
    if args.command in ("attack", "evaluate", "audit"):
        args.models = args.models or list(DEFAULT_MODELS)
    if argv is None:
        gc.set_threshold(100_000)  # loading libraries makes many objects and little garbage
        atexit.register(_exit_at_once, status)  # before the libraries register theirs, so it runs after them
        _print_any_character()
    status.append(copy_context().run(_run, args))
    return status[0]


def _run(args: Namespace) -> int:
    commands: dict[str, Callable[[Namespace], int | None]] = {
        "audit": audit,
        "serve": _serve,
        "prepare": _prepare,
        "attack": _attack,
        "train": train,
        "evaluate": _evaluate,
    }
    on_command_line.set(True)
    try:
        return commands[args.command](args) or 0
    except (HwdemoError, OSError) as error:
        print(f"hwdemo: {error}", file=sys.stderr)
        return 2
    except Exception:  # such as a user's function that raises; Python's own status, 1, is an audit's failed check
        if args.command != "audit":
            raise
        traceback.print_exc()
        return 2
    except KeyboardInterrupt:
        return 130


def _exit_at_once(status: list[int]) -> None:
    """Skips Python's clean-up, which takes seconds with these libraries. It is not skipped after a crash."""
    with suppress(OSError):
        if status:
            sys.stdout.flush()
            os._exit(status[0])


def _print_any_character() -> None:
    """Print in UTF-8. Before Python 3.15, Windows redirects output in a code page that lacks most characters."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = None if "PYTHONIOENCODING" in os.environ else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")


def _serve(args: Namespace) -> None:
    gc.disable()  # saves seconds while the libraries load
    try:
        models = read_models(args)
        if names := [model for model in models if isinstance(model, str)]:
            raise InputError(
                f"--models adds models that are given as {HUB}NAME or {MODULE}MODULE:NAME, unlike {names[0]}."
            )
        api.serve(models, args.checkpoints, queue=args.queue)
    finally:
        gc.enable()


def _prepare(args: Namespace) -> None:
    from hwdemo.models.constraint_models import constraint_models
    from hwdemo.models.fast import cache

    catalog = Catalog.of(args.checkpoints)
    with cache.pinning() as files:
        constraint_models().load_all()
        for task in catalog.tasks():
            for model in catalog.models(task):
                print(f"Trying {model} for {task.name}", flush=True)
                final(run_request(warm_up_request(catalog, task, [model]), Event()))
    if lacking := sum(not file.exists() for file in files):
        print(
            f"hwdemo now works without a network, but {lacking} of the models could not be kept in {cache.folder()}, "
            f"and will be converted again at every start. If it is full or read-only, set {cache.FOLDER_VARIABLE}."
        )
    else:
        print("Ready. hwdemo now works without a network.")


def _attack(args: Namespace) -> None:
    *others, last = args.models
    if (
        not args.text
        and others
        and not all(n.lower() in MODELS or n.startswith((HUB, MODULE)) for n in read_names([last]))
    ):
        args.models, args.text = others, last  # argparse gave the text to --models
    if not args.text and args.protect[1:]:
        *args.protect, args.text = args.protect  # or to --protect
    if args.save:
        check_target(args.save, exports.ENDINGS)
    models = read_models(args, bool(args.premise))
    config = replace(read_config(args), attack=args.attack, attacker=args.attacker)
    catalog, settings = Catalog.of(args.checkpoints, models), dict(args.settings)
    request = make_request(args.text, config, catalog, args.task, models, args.premise, args.label, settings)
    comparison = Comparison.of(final(run_request(request, Event())))
    try:
        if args.json:
            print(json.dumps(comparison.to_dict(), indent=2))
        else:
            terminal.print_comparison(comparison)
    finally:  # a closed pipe must not lose the record
        if args.save:
            comparison.save(args.save)


def _evaluate(args: Namespace) -> None:
    check_output(args.save, SUMMARY_FORMATS, args.data)
    check_output(args.save_texts, TEXT_FORMATS, args.data)
    models = read_models(args, bool(args.premise_column) or None)
    request = make_evaluation_request(
        args.data,
        read_layout(args),
        read_config(args),
        Catalog.of(args.checkpoints, models),
        split=args.split,
        task=args.task,
        models=models,
        attacks=read_names(args.attacks),
        attackers=read_names(args.attackers),
        settings=dict(args.settings),
        limit=args.limit,
        unseen=args.unseen,
    )

    from hwdemo.evaluation.running import Evaluation, join_processes  # imports PyTorch

    report = Report(request, Evaluation(request, args.out, not args.store_no_texts, bool(args.save_texts)).run())
    if not join_processes().is_main_process:
        return
    try:
        if args.json:
            print(json.dumps([result.to_dict() for result in report.results], indent=2))
        else:
            terminal.print_results(report.results)
    finally:
        if args.save:
            report.save(args.save)
        if args.save_texts:
            report.save_texts(args.save_texts)
