"""The one-click follow-ups that suit a race's outcome."""

from collections.abc import Collection, Iterator, Sequence

from hwdemo.attacks import ATTACKERS, ATTACKS
from hwdemo.attacks.attackers import Averaging
from hwdemo.attacks.informed import Informed
from hwdemo.attacks.rules import MEANING, PAPER
from hwdemo.core import Record
from hwdemo.core.checks import MAX_COLUMNS
from hwdemo.models import HARDENED
from hwdemo.web.components import button

TYPOS, STRONGEST = ATTACKS["textbugger"], ATTACKS["deep"]
SEEDS = 10


def next_steps(records: Sequence[Record], shown: Record, served: Collection[str]) -> str:
    """The buttons for follow-ups, as HTML. `served` lists the models that the server has for the task."""
    steps = [button(text, "run", changes) for text, changes in list(_changes(shown))[:2]]
    models = [run.model for run in shown.runs]
    if shown.targets and HARDENED.name in served and HARDENED.name not in models and len(models) < MAX_COLUMNS:
        steps.insert(0, button(f"Add {HARDENED.in_prose}", "run", {"models": [*models, HARDENED.name]}))
    if len(records) == 1 and shown.targets:
        steps.append(button(f"{SEEDS} more seeds", "ask", "seeds"))
    edited = next((run for run in shown.runs if run.edits), shown.runs[0]).final_text
    return f"<p class='hw-steps'><b>Next:</b> {' '.join(steps)} {button('Edit it yourself', 'edit', edited)}</p>"


def _changes(record: Record) -> Iterator[tuple[str, dict[str, str]]]:
    """Changes to the controls, the most telling first."""
    if not record.targets:
        return
    outcomes = [run.outcome for run in record.runs]
    random_survivor = any(run.draws > 1 and run.verdict != "fooled" for run in record.runs)
    if record.edits != MEANING.name:
        yield "Keep the meaning", {"edits": MEANING.name}
    if "fooled" in outcomes and random_survivor and not ATTACKERS[record.attacker].knows:
        yield "An attacker who knows", {"attacker": Averaging.name}
    restorer_held = any(run.restored is not None and run.outcome == "held" for run in record.runs)
    if restorer_held and record.attacker != Informed.name:
        yield "An attacker who knows the restoration", {"attack": STRONGEST.name, "attacker": Informed.name}
    if record.attack not in (TYPOS.name, STRONGEST.name):
        yield "Try typos", {"attack": TYPOS.name}
    if record.edits != PAPER.name:
        yield "The paper’s edits", {"edits": PAPER.name}
    if record.attack != STRONGEST.name:
        yield "A stronger attack", {"attack": STRONGEST.name}
