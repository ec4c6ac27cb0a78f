"""A record in plain words, for the page and the terminal."""

from collections.abc import Mapping

from hwdemo.attacks import ATTACKERS
from hwdemo.core import Comparison, Run
from hwdemo.models import MODELS


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    """Never rounds to a certainty that the model did not give."""
    return f"{share:.0%}" if 0.01 <= share <= 0.99 else f"{min(max(share, 0.001), 0.999):.1%}"


def outcome(comparison: Comparison, run: Run) -> str:
    """The verdict, unless that would credit the model for an unfinished attack, or the attack for another text."""
    if run.verdict == "fooled" and run.meaning_kept is False:
        return "meaning_changed"
    return run.verdict if run.verdict and not run.undecided(comparison.targets) else "undecided"


def source_title(comparison: Comparison) -> str | None:
    """Of the model that the attacker searched on, if that is another one."""
    source = ATTACKERS[comparison.attacker].source
    return MODELS[source].title if source else None


def headline(comparison: Comparison, run: Run) -> str:
    queries = count(run.queries, "query", "queries")
    if source := source_title(comparison):
        queries += f" (and {run.source_queries:,} to {source})"
    cost = f"{queries} and {count(sum(not edit.article for edit in run.edits), 'changed word')}"
    match outcome(comparison, run):
        case "already_wrong":
            return "Already wrong before any attack"
        case "fooled":
            return f"Fooled after {cost}"
        case "meaning_changed":
            return f"Flipped after {cost}, but the meaning changed"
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
    parts, tried = [], run.edits or run.source_queries or any(step.kind == "candidate" for step in run.steps)
    if kind == "undecided":
        parts.append("The attack did not finish, so this is no win for the model.")
    elif kind == "meaning_changed":
        parts.append("An entailment model finds that the new text says something else, so the new answer may be right.")
    elif kind == "held" and run.stop == "flip":
        parts.append("The attacker saw a flip and stopped, but that draw was luck.")
    elif kind == "held" and ATTACKERS[comparison.attacker].searches and not tried:
        parts.append("The attack found no edit that it was allowed to try.")
    elif kind == "held":
        parts.append(ATTACKERS[comparison.attacker].gave_up)
    elif kind == "unstable":
        parts.append("Too close to call.")
    if run.draws > 1:
        parts.append(f"Asked afresh, it was fooled in {run.fooled_draws} of {run.draws} draws.")
    elif run.verdict == "fooled":
        parts.append(f"Its answer went from {run.label} to {run.final_answer}.")
    return " ".join(parts)


def undecided_rows(title: str, counts: Mapping[str, int]) -> list[str]:
    """For a model's score over a table. Such rows count by the answers to their text as it stood."""
    causes = {"budget": "the budget ran out before the attack did", "no_target": "there was no word to attack"}
    return [
        f"{title}: in {count(n, 'row')}, {causes[cause]}, which flatters its accuracy." for cause, n in counts.items()
    ]
