"""A record in plain words, for the page and the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hwdemo.attacks import ATTACKERS, ATTACKS, EDIT_RULES
from hwdemo.comparison import Request
from hwdemo.core import TASKS, Comparison, Run
from hwdemo.models import looks

ENDINGS = {"budget": "the budget ran out", "length": "the text grew too long for the model"}
UNDONE_SHOWN = 3
QUOTED = 48  # characters of a text, in a caption


class Outcome(NamedTuple):
    sign: str
    singular: str
    plural: str
    level: int | None = None  # higher is better for the model; None counts for neither side


OUTCOMES = {
    "fooled": Outcome("✗", "was fooled", "were fooled", 1),
    "unstable": Outcome("≈", "was too close to call", "were too close to call", 2),
    "slipped": Outcome("≈", "slipped once", "slipped once", 3),
    "held": Outcome("✓", "held", "held", 4),
    "meaning_changed": Outcome("≠", "flipped only when the meaning changed", "flipped only when the meaning changed"),
    "untested": Outcome("–", "was not put to the test", "were not put to the test"),
    "undecided": Outcome("–", "was left undecided", "were left undecided"),
    "already_wrong": Outcome("–", "was wrong from the start", "were wrong from the start"),
}


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def capitalise(text: str) -> str:
    return text[:1].upper() + text[1:]


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def percent(share: float) -> str:
    """Never rounds to a certainty that the model did not give."""
    return f"{share:.0%}" if 0.01 <= share <= 0.99 else f"{min(max(share, 0.001), 0.999):.1%}"


def confidence(answer: str, probabilities: Mapping[str, float]) -> str:
    """A random model's commonest answer need not have the highest mean probability."""
    return percent(probabilities[answer]) if probabilities[answer] == max(probabilities.values()) else "by a close vote"


def request(asked: Comparison | Request) -> str:
    """Names a request: its attack, text and rules, and any option that is not at its default."""
    attack, rules = ATTACKS[asked.attack].title, EDIT_RULES[asked.edits].phrase
    return f"{attack} on {subject(asked)}, {', '.join([rules, *options(asked)])}."


def subject(asked: Comparison | Request) -> str:
    premise = f" after the premise “{shorten(asked.premise, 2 * QUOTED)}”" if asked.premise else ""
    task = TASKS[asked.task].topic if asked.task in TASKS else asked.task
    return f"“{shorten(asked.text, QUOTED)}”{premise} ({task})"


def options(asked: Comparison | Request) -> list[str]:
    values: dict[str, Any] = vars(asked) | ({"label": asked.true_label} if isinstance(asked, Comparison) else {})
    attacker = ATTACKERS[asked.attacker]
    phrases = {
        "attacker": f"{attacker.title} attacker",
        "attacker_draws": f"asking {asked.attacker_draws} times" if attacker.uses_draws else "",
        "probe": f"probing with [{asked.probe.upper()}]",
        "label": f"true label {values['label']}",
        "budget": f"at most {asked.budget} queries",
        "seed": f"seed {asked.seed}",
    }
    return [phrase for name, phrase in phrases.items() if phrase and values[name] != Request.model_fields[name].default]


def outcome(comparison: Comparison, run: Run) -> str:
    """The verdict, unless that would credit the model for no real attack, or the attack for another text."""
    if run.verdict in ("fooled", "already_wrong"):
        return "meaning_changed" if run.verdict == "fooled" and run.meaning_kept is False else run.verdict
    if not run.verdict or run.undecided(comparison.targets):
        return "undecided" if comparison.targets else "untested"
    if not ATTACKERS[comparison.attacker].searches:
        return "slipped" if run.stop == "flip" and run.verdict == "held" else run.verdict
    tried = run.edits or run.source_queries or any(step.kind == "candidate" for step in run.steps)
    return run.verdict if tried and not _source_held(comparison, run) else "untested"


def _source_held(comparison: Comparison, run: Run) -> bool:
    """A record that lacks the field can still show it, in the source's own run."""
    source = ATTACKERS[comparison.attacker].source
    return run.source_held or any(other.model == source and other.verdict == "held" for other in comparison.runs)


def source_title(comparison: Comparison) -> str | None:
    """Of the model that the attacker searched on, if that is another one."""
    source = ATTACKERS[comparison.attacker].source
    return looks(source).title if source else None


def changed_words(run: Run) -> int:
    return sum(not edit.article for edit in run.edits)


def headline(comparison: Comparison, run: Run) -> str:
    queries = count(run.queries, "query", "queries")
    if source := source_title(comparison):
        queries += f" (and {run.source_queries:,} to {source})"
    cost = f"{queries} and {count(changed_words(run), 'changed word')}"
    return {
        "already_wrong": "Already wrong before any attack",
        "fooled": f"Fooled after {cost}",
        "meaning_changed": f"Flipped after {cost}, but the meaning changed",
        "held": f"Held after {cost}",
        "unstable": f"Unstable after {cost}",
        "slipped": f"Slipped once after {queries}",
        "untested": "Not put to the test" if comparison.targets else "Not attacked",
        "undecided": f"Undecided: {ENDINGS.get(str(run.stop), 'stopped')} after {queries}",
    }[outcome(comparison, run)]


def explanation(comparison: Comparison, run: Run) -> str:
    """Why the verdict is what it is."""
    kind = outcome(comparison, run)
    if kind == "already_wrong":
        return f"It answers {run.answer}, and the true label is {run.label}. This counts for neither side."
    if not comparison.targets:
        return "The text has no word to attack."
    lucky = "The attacker saw one wrong answer and stopped, but that was luck."
    no_text = f"The attack found no text that fools {source_title(comparison)}, so it had none to try."
    cause = {
        "undecided": "The attack did not finish, so this is no win for the model.",
        "meaning_changed": "The new text says something else, so the new answer may be right.",
        "untested": no_text if run.source_queries else "The attack found no edit that it was allowed to try.",
        "slipped": "The attacker got the one wrong answer that it wanted.",
        "held": lucky if run.stop == "flip" else ATTACKERS[comparison.attacker].gave_up,
        "unstable": "Too close to call.",
        "fooled": f"Its answer went from {run.label} to {run.final_answer}.",
    }[kind]
    return f"{cause} {asked_again(run.fooled_draws, run.draws)}".strip()


def restored(run: Run) -> str:
    """Empty for a model that restores nothing."""
    if run.restored is None:
        return ""
    tried = ", ".join(f"{edit.after} → {edit.before}" for edit in run.undone[:UNDONE_SHOWN])
    ending = ", …" if run.undone[UNDONE_SHOWN:] else "."
    final = ", ".join(dict.fromkeys(f"{edit.before} → {edit.after}" for edit in run.restored))
    sentences = [f"It undid {count(len(run.undone), 'edit')} that the attack tried: {tried}{ending}"] if tried else []
    sentences += [f"In the final text it reads {final}."] if final else []
    return " ".join(sentences) or "It restored no word."


def asked_again(wrong: int, draws: int) -> str:
    return f"Asked {draws} more times, it was wrong in {wrong}." if draws > 1 else ""


def undecided_rows(title: str, counts: Mapping[str, int]) -> list[str]:
    """For a model's score over a table. Such rows count by the answers to their text as it stood."""
    causes = ENDINGS | {"no_target": "there was no word to attack"}
    return [
        f"{title}: in {count(n, 'row')}, {causes[cause]}, which flatters its accuracy." for cause, n in counts.items()
    ]
