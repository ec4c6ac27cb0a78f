"""Our hardened model beside the paper's pair on SST-2. Each line compares them on the same rows."""

from dataclasses import dataclass
from typing import Any

from hwdemo.attacks import ATTACKERS, ATTACKS
from hwdemo.experiments.reports import paper
from hwdemo.experiments.reports.measured import Cell, Measured, Scores, difference
from hwdemo.experiments.results import CLEAN
from hwdemo.experiments.summary import Estimate, accuracy
from hwdemo.models import DEFENDED, HARDENED, PLAIN

MODELS = (PLAIN, DEFENDED, HARDENED)
HEAD = ["attack", "rows", *(model.title for model in MODELS), f"{HARDENED.title} less {PLAIN.title}"]
USUAL: dict[str, dict[str, Any]] = {"no attack": {"attack": CLEAN}} | {
    title: {"attack": attack} for attack, title in paper.ATTACKS.items()
}
HELD_OUT, KNOWING, WORST = "TextFooler, with held-out synonyms", "Beam, knowing the defence", "worst case"
HARDER: dict[str, dict[str, Any]] = {
    "Beam": {"attack": "beam"},
    "Beam, keeping the meaning": {"attack": "beam", "edits": "meaning"},
    HELD_OUT: {"attack": "textfooler", "wordnet": False},
}
WHO_KNOWS = {PLAIN.name: "standard", DEFENDED.name: "averaging", HARDENED.name: "informed"}
METHOD = (
    "Accuracy in percent on SST-2’s test rows, with 95% intervals. Edits are the paper’s "
    "unless the line says otherwise. The held-out synonyms are counter-fitted neighbours, which no model has seen. "
    "An attacker who knows the defence averages REG+AS’s answers, and picks edits that the hardened model misreads. "
    "The worst case takes, for each row, the most harmful of all the attacks and attackers that were run on the "
    "model with the paper’s edits and WordNet."
)


@dataclass(frozen=True)
class Line:
    scores: dict[str, Scores]  # by model; one that was not measured is left out

    def accuracy(self, model: str) -> Estimate | None:
        return accuracy(list(self.scores[model].values())) if model in self.scores else None

    def gain(self) -> Estimate | None:
        """The hardened model's, over ORIG."""
        return difference(self.scores[HARDENED.name], self.scores[PLAIN.name]) if PLAIN.name in self.scores else None

    def columns(self) -> list[str]:
        """The text under HEAD, after the line's name."""
        accuracies, gain = [self.accuracy(model.name) for model in MODELS], self.gain()
        rows = f"{len(self.scores[HARDENED.name]):,}"
        return [
            rows,
            *(found.format() if found else "–" for found in accuracies),
            gain.format(sign="+") if gain else "–",
        ]


def lines(measured: Measured) -> dict[str, Line]:
    found = {
        name: {m.name: cell.scores() for m in MODELS if (cell := measured.find("sst2", m.name, **options))}
        for name, options in (USUAL | HARDER).items()
    }
    knowing = {model: measured.find("sst2", model, "beam", attacker=name) for model, name in WHO_KNOWS.items()}
    found[KNOWING] = {model: cell.scores() for model, cell in knowing.items() if cell}
    found[WORST] = {m.name: _worst(cells) for m in MODELS if (cells := _every_attack(measured, m.name))}
    return {name: _on_same_rows(scores) for name, scores in found.items() if HARDENED.name in scores}


def _every_attack(measured: Measured, model: str) -> list[Cell]:
    cells = (measured.find("sst2", model, attack, attacker=attacker) for attack in ATTACKS for attacker in ATTACKERS)
    return list(filter(None, cells))


def _worst(cells: list[Cell]) -> Scores:
    rows = set.intersection(*(set(cell.outcomes) for cell in cells))
    return {row: min(cell.outcomes[row].fresh_draws for cell in cells) for row in rows}


def _on_same_rows(scores: dict[str, Scores]) -> Line:
    rows = set.intersection(*map(set, scores.values()))
    return Line({model: {row: own[row] for row in rows} for model, own in scores.items()})
