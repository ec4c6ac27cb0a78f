"""The docs' tables. Each stands between `<!-- NAME -->` and `<!-- end -->`, and scripts/report.py rewrites it."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from more_itertools import map_reduce

from hwdemo.attacks import EDIT_RULES
from hwdemo.core import TASKS, Task
from hwdemo.evaluation.results import CLEAN
from hwdemo.evaluation.summary import RULES, accuracy
from hwdemo.findings import attackers, audits, paper
from hwdemo.findings.paper import ATTACKS
from hwdemo.findings.stored import SHIPPED, Cell, StoredResults, difference
from hwdemo.models import DEFENDED, HARDENED, MODELS, PLAIN, Catalog, read_card

NOT_MEASURED = "not measured"
COLUMNS = {CLEAN: "no attack", **ATTACKS}
MAIN = [model.title for model in (PLAIN, DEFENDED, HARDENED)]
_BLOCK = re.compile(r"(<!-- (?!end)(\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, ["---"] * len(head), *rows))


def _beside(ours: str, theirs: float | None) -> str:
    return f"{ours} [{theirs}]" if theirs else ours


def _accuracy(cell: Cell | None) -> str:
    """With no interval, and beside the paper's figure if it has one."""
    if not cell:
        return NOT_MEASURED
    theirs = paper.accuracy(cell.setup.task, cell.setup.model, cell.setup.attack)
    return _beside(f"{cell.result.accuracy().mean:.1f}", theirs)


def _headline(stored: StoredResults) -> str:
    def row(task: str, title: str) -> list[str]:
        mark = " (ours)" if title == HARDENED.title else ""
        clean, *attacked = (stored.lineup(task, attack).get(title) for attack in COLUMNS)
        rows = {row for cell in attacked if cell for row in cell.row_results}  # `on` refuses an attack that lacks some
        cells = [clean, *(cell and cell.on(rows) for cell in attacked)]
        return [f"{TASKS[task].title}, {title}{mark}", *map(_accuracy, cells)]

    return table(["data set and model", *COLUMNS.values()], (row(task, title) for task in TASKS for title in MAIN))


def _baselines(stored: StoredResults) -> str:
    lineups, held_out = [stored.lineup("sst2", a) for a in COLUMNS], stored.lineup("sst2", "textfooler", wordnet=False)

    def row(title: str) -> list[str]:
        last = f"{held_out[title].result.accuracy().mean:.1f}" if title in held_out else ""
        return [title, *(_accuracy(cells.get(title)) for cells in lineups), last]

    rows = map(row, lineups[0])
    return table(["model", *COLUMNS.values(), "TextFooler, held-out synonyms"], rows)


def _audit(stored: StoredResults) -> str:
    return table(audits.HEAD, audits.table(stored))


def _slips(stored: StoredResults) -> str:
    """Hardened against two slips a word, beside its audit on the same rows."""
    two = stored.find("sst2", HARDENED.name, "deep", attacker="two_slips", edits="meaning")
    if not two:
        return NOT_MEASURED
    one = audits.lines(stored)[HARDENED.name].robust.on(two.row_results)
    line = [str(two.result.n), *(cell.result.accuracy().format() for cell in (one, two))]
    return table(["rows", "under the audit, with one slip a word", "under Deep, with two"], [line])


def _other_rules(stored: StoredResults) -> str:
    results = [stored.lineup("sst2", attack)[DEFENDED.title].result for attack in ATTACKS]
    others = (rule for rule in RULES if rule != "fresh_draws")
    rows = ([f"`{rule}`", *(result.accuracy(rule).format() for result in results)] for rule in others)
    return table([DEFENDED.title, *ATTACKS.values()], rows)


def _costs(stored: StoredResults) -> str:
    def row(attack: str, title: str, cell: Cell) -> list[str]:
        won, theirs = cell.result.successes, partial(paper.cost, "sst2", cell.setup.model, attack)
        costs = (_beside(won[kind].format(), theirs(kind)) for kind in paper.COSTS)
        return [ATTACKS[attack], title, str(won["queries"].n), *costs]

    rows = (row(a, m.title, stored.lineup("sst2", a)[m.title]) for a in ATTACKS for m in (PLAIN, DEFENDED))
    return table(["attack", "model", "successes", *paper.COSTS.values()], rows)


def _attackers(stored: StoredResults) -> str:
    """REG+AS's leads under TextFooler. ORIG is not random, so it meets only the standard attacker."""
    plain = stored.lineup("sst2", "textfooler")[PLAIN.title].scores()

    def row(line: attackers.Line) -> list[str]:
        leads = (difference(line.scores[0], plain), line.difference)
        queries = line.cells[0].result.queries
        return [f"`{line.name}`", *(lead.format(sign="+") for lead in leads), f"{queries.mean:.0f}" if queries else ""]

    lines = (line for name, line in attackers.lines(stored, "textfooler").items() if name not in attackers.VARIANTS)
    return table(["attacker", "lead over ORIG", "lead over Noise", "mean queries"], map(row, lines))


def _checkpoints(_: StoredResults) -> str:
    catalog = Catalog()

    def row(task: Task) -> list[str]:
        cards = [read_card(catalog.find(task, model)) for model in catalog.models(task)]
        trained = (card for card in cards if "steps" in card.training)
        by_steps = map_reduce(trained, lambda card: card.training["steps"], lambda card: MODELS[card.model].title)
        steps = "; ".join(f"{', '.join(titles)}: {count:,}" for count, titles in by_steps.items())
        return [task.title, f"{cards[0].data['train']['rows']:,}", steps]

    return table(["task", "training rows", "steps"], map(row, catalog.tasks()))


def _meaning(stored: StoredResults) -> str:
    def cells(model: str) -> list[Cell | None]:
        return [stored.published("sst2", model, attack, edits="meaning") for attack in ATTACKS]

    rows = (
        [MODELS[model].title, *(cell.result.accuracy().format() if cell else NOT_MEASURED for cell in cells(model))]
        for model in (PLAIN.name, *attackers.PAIR)
    )
    return table(["model", *ATTACKS.values()], rows)


def _failing(_: StoredResults) -> str:
    cells = [StoredResults(SHIPPED / "rechecked").find("sst2", "orig", attack) for attack in ATTACKS]
    shares = [cell and cell.result.meaning_changed for cell in cells]
    return table(list(ATTACKS.values()), [[f"{s.format()} of {s.n}" if s else NOT_MEASURED for s in shares]])


def _judged(_: StoredResults) -> str:
    judged = [json.loads(line) for line in (SHIPPED / "judgements.jsonl").read_text().splitlines()]

    def row(edits: str) -> list[str]:
        own = [case for case in judged if case["edits"] == edits]
        swaps = [case["keeps_label"] and case["acceptable"] for case in own if case["swaps_only"]]
        shares = (accuracy([case["keeps_label"] for case in own]), accuracy(swaps))
        return [f"`{edits}`", *(f"{share.format(0)} of {share.n}" for share in shares)]

    head = ["edits", "successes that keep the true label", "word-swap successes that keep it and read as English"]
    return table(head, map(row, EDIT_RULES))


BLOCKS: dict[str, Callable[[StoredResults], str]] = {
    "headline": _headline,
    "audit": _audit,
    "slips": _slips,
    "rules": _other_rules,
    "baselines": _baselines,
    "costs": _costs,
    "attackers": _attackers,
    "meaning": _meaning,
    "failing": _failing,
    "judged": _judged,
    "checkpoints": _checkpoints,
}


def refresh(document: str, stored: StoredResults) -> str:
    return _BLOCK.sub(lambda block: f"{block[1]}\n{BLOCKS[block[2]](stored)}\n{block[3]}", document)
