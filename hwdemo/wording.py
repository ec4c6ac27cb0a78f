"""A record in plain words, for the page and the terminal."""

from hwdemo.record import Comparison, Run
from hwdemo.settings import Settings, describe
from hwdemo.tasks import MODELS

GAVE_UP = {"nagging": "The model never slipped.", "transfer": "The text made for ORIG did not fool it."}


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    """Never rounds to a certainty that the model did not give."""
    return f"{share:.0%}" if 0.01 <= share <= 0.99 else f"{min(max(share, 0.001), 0.999):.1%}"


def outcome(comparison: Comparison, run: Run) -> str:
    """The verdict, or `undecided` where it would credit the model for an attack that did not run its course."""
    if run.verdict == "already_wrong":
        return run.verdict
    if not comparison.targets or (run.stop in ("budget", "cancelled") and run.verdict != "fooled"):
        return "undecided"
    return run.verdict or "undecided"


def headline(comparison: Comparison, run: Run) -> str:
    queries = count(run.queries, "query", "queries")
    if comparison.attacker == "transfer":
        queries += f" (and {run.source_queries:,} to ORIG)"
    cost = f"{queries} and {count(len(run.edits), 'changed word')}"
    match outcome(comparison, run):
        case "already_wrong":
            return "Already wrong before any attack"
        case "fooled":
            return f"Fooled after {cost}"
        case "held":
            return f"Held after {cost}"
        case "unstable":
            return f"Unstable after {cost}"
    if not comparison.targets:
        return "Not attacked"
    return f"Undecided: {'the budget ran out' if run.stop == 'budget' else 'stopped'} after {queries}"


def explanation(comparison: Comparison, run: Run) -> str:
    """Why the verdict is what it is."""
    kind = outcome(comparison, run)
    if kind == "already_wrong":
        return f"It answers {run.answer}, and the true label is {run.label}. This counts for neither side."
    if not comparison.targets:
        return "The text has no word to attack."
    parts = []
    if kind == "undecided":
        parts.append("The attack did not finish, so this is no win for the model.")
    elif kind == "held" and run.stop == "flip":
        parts.append("The attacker saw a flip and stopped, but that draw was luck.")
    elif kind == "held":
        parts.append(GAVE_UP.get(comparison.attacker, "The attack ran out of words to change."))
    elif kind == "unstable":
        parts.append("Too close to call.")
    if run.draws > 1:
        parts.append(f"Asked afresh, it was fooled in {run.fooled_draws} of {run.draws} draws.")
    elif kind == "fooled":
        parts.append(f"Its answer went from {run.label} to {run.final_answer}.")
    return " ".join(parts)


def changed(model: str, settings: Settings) -> str:
    return f"{MODELS[model]} ran with settings that it was not trained with: {describe(settings)}."


def notes(comparison: Comparison) -> tuple[str, ...]:
    """What a reader must know to read this comparison rightly."""
    found = []
    if comparison.unreadable:
        found.append("The model reads English and could not read this text, so its answers mean little.")
    if not comparison.targets:
        found.append("There is no word to attack: attacks leave stop words, numbers, symbols and other scripts alone.")
    runs = comparison.runs
    found += [changed(run.model, run.changed_settings) for run in runs if run.changed_settings]
    found += [
        f"The server’s limit on queries cut short the attack on {MODELS[run.model]}."
        for run in runs
        if run.stop == "budget" and comparison.budget is None
    ]
    if (comparison.attack, comparison.probe) == ("textbugger", "mask"):
        found.append("TextBugger deletes a word to probe it, so the [MASK] probe changes nothing here.")
    if len({run.label for run in runs if run.label}) > 1:
        answers = " and ".join(f"{MODELS[run.model]} says {run.label}" for run in runs)
        found.append(f"The models disagree before any attack: {answers}. Each defends its own answer.")
    found += [
        f"{MODELS[run.model]}’s first draw was {run.steps[0].answer}, not {run.label}. TextFooler aims away from "
        "its first draw, so here it searched in the wrong direction."
        for run in runs
        if run.misaimed
    ]
    return tuple(found)
