"""A record in plain words, for the page and the terminal."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hwdemo.attacks import ATTACKERS, ATTACKS, EDIT_RULES, AttackConfig
from hwdemo.core import TASKS, Record, Run
from hwdemo.models import model_spec

ENDINGS = {"budget": "the budget ran out", "length": "the text grew too long for the model"}
UNDECIDED = ENDINGS | {
    "language": "the text does not look like English",
    "no_target": "there was no word to attack",
    "no_edit": "the attack found no edit that it was allowed to try",
    "cancelled": "the attack was stopped",
}
UNDONE_SHOWN = 3
QUOTED = 48  # characters of a text, in a caption


class Phrases(NamedTuple):
    sign: str
    singular: str
    plural: str
    level: int | None = None  # higher is better for the model; None counts for neither side


OUTCOMES: dict[str | None, Phrases] = {
    "fooled": Phrases("✗", "was fooled", "were fooled", 1),
    "unstable": Phrases("≈", "was too close to call", "were too close to call", 2),
    "slipped": Phrases("≈", "slipped once", "slipped once", 3),
    "held": Phrases("✓", "held", "held", 4),
    "meaning_changed": Phrases("≠", "flipped only when the meaning changed", "flipped only when the meaning changed"),
    "untested": Phrases("–", "was not put to the test", "were not put to the test"),
    "undecided": Phrases("–", "was left undecided", "were left undecided"),
    "already_wrong": Phrases("–", "was wrong from the start", "were wrong from the start"),
}


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def capitalise(text: str) -> str:
    return text[:1].upper() + text[1:]


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def percent(share: float) -> str:
    """Format a probability as a percentage, never rounded to 0% or 100%."""
    return f"{share:.0%}" if 0.01 <= share <= 0.99 else f"{min(max(share, 0.001), 0.999):.1%}"


def confidence(answer: str, probabilities: Mapping[str, float]) -> str:
    """The answer's probability in words. A random model's commonest answer need not have the highest mean."""
    return percent(probabilities[answer]) if probabilities[answer] == max(probabilities.values()) else "by a close vote"


def request(record: Record) -> str:
    """Names a request: its attack, text and rules, and any option that is not at its default."""
    attack, rules = ATTACKS[record.attack].title, EDIT_RULES[record.edits].phrase
    return f"{attack} on {subject(record)}, {', '.join([rules, *options(record)])}."


def subject(record: Record) -> str:
    premise = f" after the premise “{shorten(record.premise, 2 * QUOTED)}”" if record.premise else ""
    task = TASKS[record.task].topic if record.task in TASKS else record.task
    return f"“{shorten(record.text, QUOTED)}”{premise} ({task})"


def options(record: Record) -> list[str]:
    """A phrase for each option that is not at its default."""
    attacker, default = ATTACKERS[record.attacker], AttackConfig()
    phrases = {
        f"{attacker.title} attacker": record.attacker != default.attacker,
        f"asking {record.attacker_draws} times": attacker.uses_draws
        and record.attacker_draws != default.attacker_draws,
        f"probing with [{record.probe.upper()}]": record.probe != default.probe,
        f"true label {record.true_label}": record.true_label is not None,
        f"at most {record.budget} queries": record.budget != default.budget,
        f"protecting {shorten(', '.join(record.protect), QUOTED)}": bool(record.protect),
        f"seed {record.seed}": record.seed != default.seed,
    }
    return [phrase for phrase, shown in phrases.items() if shown]


def source_title(record: Record) -> str | None:
    """The title of the model that a transfer attack searched on; None for other attackers."""
    source = ATTACKERS[record.attacker].source
    return model_spec(source).title if source else None


def changed_words(run: Run) -> int:
    return sum(not edit.article for edit in run.edits)


def headline(record: Record, run: Run) -> str:
    queries = count(run.queries, "query", "queries")
    if source := source_title(record):
        queries += f" (and {run.source_queries:,} to {source})"
    cost = f"{queries} and {count(changed_words(run), 'changed word')}"
    return {
        "already_wrong": "Already wrong before any attack",
        "fooled": f"Fooled after {cost}",
        "meaning_changed": f"Flipped after {cost}, but the meaning changed",
        "held": f"Held after {cost}",
        "unstable": f"Unstable after {cost}",
        "slipped": f"Slipped once after {queries}",
        "untested": "Not put to the test" if record.targets else "Not attacked",
        "undecided": f"Undecided: {ENDINGS.get(str(run.stop), 'stopped')} after {queries}",
    }[str(run.outcome)]


def explanation(record: Record, run: Run) -> str:
    """Why the verdict is what it is."""
    kind = str(run.outcome)
    if kind == "already_wrong":
        return f"It answers {run.answer}, and the true label is {run.label}. This counts for neither side."
    if not record.targets:
        return "The text has no word to attack."
    lucky = "The attacker saw one wrong answer and stopped, but that was luck."
    source, gave_up = source_title(record), ATTACKERS[record.attacker].gave_up
    no_text = f"The attack on {source} changed no word, so there was no text to try."
    if run.source_held:
        gave_up = f"The attack found no text that fools {source}, and its best one did not fool this model."
    cause = {
        "undecided": "The attack did not finish, so this is no win for the model.",
        "meaning_changed": "The new text says something else, so the new answer may be right.",
        "untested": no_text if run.source_queries else "The attack found no edit that it was allowed to try.",
        "slipped": "The attacker got the one wrong answer that it wanted.",
        "held": lucky if run.stop == "flip" else gave_up,
        "unstable": "Too close to call.",
        "fooled": f"Its answer went from {run.label} to {run.final_answer}.",
    }[kind]
    return f"{cause} {asked_again(run.fooled_draws, run.draws)}".strip()


def restored(run: Run) -> str:
    """Describe the words that the model restored. It is empty for a model without restoration."""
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


def undecided_causes(counts: Mapping[str, int]) -> str:
    """Say how many rows of a table were undecided, for each cause."""
    return "; ".join(f"in {count(n, 'row')}, {UNDECIDED[cause]}" for cause, n in counts.items())


def undecided_rows(title: str, counts: Mapping[str, int], tested: bool) -> list[str]:
    effect = "So its accuracy says less than it seems to." if tested else "No row was put to the test."
    return [f"{title}: {undecided_causes(counts)}. {effect}"] if counts else []
