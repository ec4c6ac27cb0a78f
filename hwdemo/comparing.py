"""From a checked request to its record: the one path behind the API, the command line and the page."""

from collections.abc import Iterator
from dataclasses import replace

from hwdemo import wording
from hwdemo.attacks.lane import Plan
from hwdemo.attacks.race import race
from hwdemo.attacks.stock import STOP_WORDS
from hwdemo.draws import Model, join
from hwdemo.language.words import count_targets, is_unreadable
from hwdemo.models.classifier import Classifier
from hwdemo.models.store import changed_settings, get_embedder, load
from hwdemo.record import Cancel, Comparison
from hwdemo.request import Options, Request


def load_models(request: Request) -> dict[str, Classifier]:
    texts = [join(request.premise, request.text)]
    return {
        name: load(request.task, name, request.checkpoints, request.options.settings, texts) for name in request.needed
    }


def make_plan(
    text: str,
    premise: str | None,
    label: str | None,
    attack: str,
    attacker: str,
    options: Options,
    source: Model | None,
) -> Plan:
    return Plan(
        text,
        attack,
        get_embedder(),
        label,
        options.budget,
        options.seed,
        premise=premise,
        attacker=attacker,
        attacker_draws=options.attacker_draws,
        probe=options.probe,
        thesaurus=options.thesaurus,
        source=source,
    )


def run_request(request: Request, cancel: Cancel) -> Iterator[Comparison]:
    """Yield the record as it grows. Consume the iterator from one thread."""
    text, options, models = request.text, request.options, load_models(request)
    plan = make_plan(
        text, request.premise, request.label, request.attack, request.attacker, options, models.get("orig")
    )
    start = Comparison(
        task=request.task.name,
        attack=request.attack,
        attacker=request.attacker,
        text=text,
        premise=request.premise,
        seed=options.seed,
        budget=options.budget,
        true_label=request.label,
        targets=count_targets(text, STOP_WORDS),
        unreadable=is_unreadable(text),
        runs=(),
        attacker_draws=options.attacker_draws,
        probe=options.probe,
        synonyms=options.synonyms,
        settings=options.settings,
    )
    changed = {name: changed_settings(model, options.settings) for name, model in models.items()}
    for runs in race({name: models[name] for name in request.models}, replace(plan, cancel=cancel)):
        comparison = replace(start, runs=tuple(replace(run, changed_settings=changed[run.model]) for run in runs))
        yield replace(comparison, notes=wording.notes(comparison))
