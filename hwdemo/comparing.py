"""From a checked request to its record: the one path behind the API, the command line and the page."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

from hwdemo import catalog, wording
from hwdemo.attacks.lane import Plan
from hwdemo.attacks.race import race
from hwdemo.attacks.stock import STOP_WORDS
from hwdemo.draws import SEPARATOR, Model, join
from hwdemo.errors import InputError
from hwdemo.language.words import count_targets, is_unreadable
from hwdemo.limits import MAX_PIECES, PIECE_LIMIT
from hwdemo.models.classifier import Classifier
from hwdemo.models.store import get_classifier, get_embedder
from hwdemo.record import Cancel, Comparison
from hwdemo.request import Options, Request
from hwdemo.settings import Settings, as_trained, changes
from hwdemo.tasks import Task


def load(task: Task, model: str, checkpoints: catalog.Root, settings: Settings, texts: Sequence[str]) -> Classifier:
    """The model for one run, once it is known to have room for the texts."""
    classifier = get_classifier(task, model, checkpoints)
    for text in texts:
        if (pieces := len(classifier.pieces.encode(text))) > MAX_PIECES:
            subject = "The premise and the text have" if SEPARATOR in text else "The text has"
            raise InputError(f"{subject} {pieces:,} word pieces; {PIECE_LIMIT}.")
    return classifier.for_run(changed_settings(classifier, settings))


def changed_settings(classifier: Classifier, settings: Settings) -> Settings:
    return changes(settings, as_trained(classifier.card.model, asdict(classifier.card.defence)))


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
