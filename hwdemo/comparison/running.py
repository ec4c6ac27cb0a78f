"""From a checked request to its record: the one path behind the API, the command line and the page."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace

from hwdemo.attacks import ATTACKERS, ATTACKS, AttackConfig, SearchSpace
from hwdemo.attacks.race import race
from hwdemo.attacks.running import run_attack, search_space
from hwdemo.attacks.state import AttackState, Progress
from hwdemo.comparison.notes import with_notes
from hwdemo.comparison.request import Request, make_request
from hwdemo.core import TASKS, Cancel, Input, InputError, Model, Record, Run, Task, at_index
from hwdemo.core.checks import describe_limit
from hwdemo.models import Catalog
from hwdemo.text.english import is_latin, is_unreadable


def run_request(request: Request, cancel: Cancel) -> Generator[Record, None, None]:
    """Race the models, and yield the record as it grows."""
    models, space = load_models(request), space_for(request)
    record = empty_record(request, space)
    start = {run.model: replace(run, changed_settings=models[run.model].changed_settings) for run in record.runs}
    for runs in race(start, lambda name, progress: attack_model(request, name, models, space, cancel, progress)):
        yield with_notes(replace(record, runs=runs))


def attack_model(
    request: Request,
    name: str,
    models: Mapping[str, Model],
    space: SearchSpace,
    cancel: Cancel,
    progress: Progress | None = None,
) -> Run:
    """One run of a request. `models` also holds any model that the attacker searches on."""
    source = ATTACKERS[request.config.attacker].source
    config = replace(request.config, budget=request.config.budget or ATTACKS[request.config.attack].budget)
    state = AttackState(name, models[name], space, config, models[source] if source else None, progress)
    return run_attack(state, request.label, cancel)


def load_models(request: Request) -> dict[str, Model]:
    models = request.catalog.load_together(request.task, request.needed, request.settings)
    for model in models.values():
        check_length([Input(request.text, request.premise)], model, request.catalog)
    return models


def check_length(inputs: Sequence[Input], model: Model, catalog: Catalog) -> None:
    if not model.max_tokens:
        return
    limit = min(model.max_tokens, catalog.text_limit.tokens or model.max_tokens)
    for index, text in enumerate(inputs):
        if (tokens := model.count_tokens(text)) > limit:
            subject = "The text has" if text.premise is None else "The premise and the text have"
            with at_index(index, len(inputs)):
                raise InputError(f"{subject} {tokens:,} word pieces; {describe_limit(limit)}.")


def space_for(request: Request) -> SearchSpace:
    return search_space(Input(request.text, request.premise), request.config, request.catalog.constraint_models())


def empty_record(request: Request, space: SearchSpace) -> Record:
    return request.to_record(len(space.targets), unreadable(request.task, request))


def unreadable(task: Task, asked: Request | Input) -> bool:
    """Whether the text is unreadable: not English for the paper's tasks, or not in Latin letters for any other."""
    texts = [asked.text, *filter(None, [asked.premise])]
    return any(map(is_unreadable, texts)) if task.name in TASKS else not all(map(is_latin, texts))


def warm_up_request(catalog: Catalog, task: Task, models: Sequence[str]) -> Request:
    """A small comparison that loads and compiles all that a real one needs."""
    text = "a good actor played"
    config = AttackConfig("textfooler", budget=8)
    return make_request(text, config, catalog, task.name, models, premise=text if task.pair else None)
