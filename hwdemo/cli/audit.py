"""`hwdemo audit`."""

import json
import sys
from argparse import Namespace

from hwdemo import api
from hwdemo.cli.arguments import check_output, read_models, read_names
from hwdemo.views.audit import AUDIT_FORMATS

OPTIONS = (  # those that the function takes as they are
    *("data", "limit", "budget", "only", "task", "unseen", "split", "out", "seed", "synonyms", "protect"),
    *("text_column", "label_column", "premise_column", "label_map", "checkpoints"),
)


def audit(args: Namespace) -> int:
    """Returns 1 if a model is below `--fail-under`. One that could not be tested does not pass either."""
    check_output(args.save, AUDIT_FORMATS, args.data)
    models, count = (
        read_models(args, bool(args.premise_column) or None, args.sources),
        len(set(read_names(args.models))),
    )
    options = {name: getattr(args, name) for name in OPTIONS}
    found = api.audit(models=models[:count], sources=models[count:], settings=dict(args.settings), **options)

    from hwdemo.evaluation.running import join_processes  # imports PyTorch

    if not join_processes().is_main_process:
        return 0
    try:
        print(json.dumps(found.to_dict(), indent=2) if args.json else found)
    finally:  # a closed pipe must not lose the report
        if args.save:
            found.save(args.save)
    if args.fail_under is None:
        return 0
    failing = found.summary["model"][~(found.summary["robust"] >= args.fail_under)].tolist()
    if failing:
        print(f"hwdemo: not shown to keep {args.fail_under:g}% under attack: {', '.join(failing)}", file=sys.stderr)
    return int(bool(failing))
