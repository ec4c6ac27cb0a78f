"""The notes under a comparison: what a reader could otherwise misread."""

from dataclasses import replace

from hwdemo.attacks import ATTACKS, EDIT_RULES
from hwdemo.comparison.request import Request
from hwdemo.core import Record, Settings
from hwdemo.models import MODELS, SETTINGS, model_spec

UNREADABLE = "The models read only English, and this does not look like English, so their answers mean little."
FLAT = "They did not move until its answer did, so the attack searched blindly. That is no sign of robustness."


def changed_note(model: str, settings: Settings) -> str:
    values = {name: ("off", "on")[v] if isinstance(v, bool) else f"{v:g}" for name, v in settings.items()}
    listed = ", ".join(f"{SETTINGS[name].title} {value}" for name, value in values.items())
    return f"{model_spec(model).title} ran with settings that it was not trained with: {listed}."


def settings_notes(request: Request) -> list[str]:
    """A note for each model whose settings differ from its checkpoint's. This loads no model."""
    changed = {
        model: request.catalog.changed_settings(request.task, model, request.settings) for model in request.models
    }
    return [changed_note(model, settings) for model, settings in changed.items() if settings]


def with_notes(record: Record) -> Record:
    attack, runs, notes = ATTACKS[record.attack], record.runs, []
    if record.unreadable and any(run.model in MODELS for run in runs):  # a user's own may read any language
        notes.append(UNREADABLE)
    if not record.targets:
        own = ", and the words that you protect" if record.protect else ""
        notes.append(f"There is no word to attack: attacks leave {EDIT_RULES[record.edits].stay} alone{own}.")
    notes += [changed_note(run.model, run.changed_settings) for run in runs if run.changed_settings]
    limit = f"{attack.title}’s default budget" if attack.budget else "The server’s limit on queries"
    notes += [
        f"{limit} cut short the attack on {model_spec(run.model).title}."
        for run in runs
        if run.stop == "budget" and record.budget is None
    ]
    notes += [
        f"{model_spec(run.model).title}’s scores are flat. {FLAT}"
        for run in runs
        if run.model not in MODELS and run.stage == "done" and run.has_flat_scores
    ]
    if attack.probes_by_deleting and record.probe == "mask":
        notes.append(f"{attack.title} deletes a word to probe it, so the [MASK] probe changes nothing here.")
    if len({run.label for run in runs if run.label}) > 1:
        answers = " and ".join(f"{model_spec(run.model).title} says {run.label}" for run in runs)
        notes.append(f"The models disagree before any attack: {answers}. Each defends its own answer.")
    notes += [
        f"{model_spec(run.model).title}’s first answer was {run.steps[0].answer}, not {run.label}. "
        f"{attack.title} aims away from the first answer, so here it searched in the wrong direction."
        for run in runs
        if run.misaimed
    ]
    return replace(record, notes=tuple(notes))
