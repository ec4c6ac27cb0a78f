"""The findings that the Results tab opens with. Their answers and figures come from the stored results."""

from collections.abc import Iterable

from hwdemo.evaluation.summary import Estimate
from hwdemo.findings import attackers, audits
from hwdemo.findings.paper import ATTACKS
from hwdemo.findings.stored import StoredResults, difference
from hwdemo.models import DEFENDED, HARDENED, MODELS, PLAIN


def findings(stored: StoredResults) -> dict[str, str]:
    """Each finding's heading, mapped to its evidence."""
    plain, defended, noisy, hardened = (
        [stored.lineup("sst2", attack)[MODELS[model].title] for attack in ATTACKS]
        for model in (PLAIN.name, *attackers.PAIR, HARDENED.name)
    )
    gains, leads = (
        [difference(a.scores(), b.scores()) for a, b in zip(defended, other, strict=True)] for other in (plain, noisy)
    )
    audited = {model: line.robust for model, line in audits.lines(stored).items()}
    robust = {model: f"{cell.result.fresh_draws:.0f}%" for model, cell in audited.items()}
    left, restored = (
        [difference(audited[better.name].scores(), audited[worse.name].scores())]
        for better, worse in ((DEFENDED, PLAIN), (HARDENED, DEFENDED))
    )
    kept, lost, noise = (_span(cell.result.accuracy() for cell in cells) for cells in (defended, plain, noisy))
    return {
        f"Does the paper’s gain reproduce? {_answer(gains)}": (
            f"Under its three attacks, the defended BERT stays right on {kept} of film reviews, "
            f"and the plain one on {lost}."
        ),
        f"Is the defence better than plain noise? {_answer(leads)}": (
            f"The plain BERT with random noise on its scores stays right on {noise}. It has just enough noise to lose "
            f"as much as {DEFENDED.title} when nobody attacks."
        ),
        f"Does any gain survive our strongest attacks? {_answer(left, 'Some of it.')}": (
            f"In our audit, whose edits keep the meaning, the defended BERT stays right on {robust[DEFENDED.name]}, "
            f"the plain one on {robust[PLAIN.name]}, and the one with noise on {robust['noise']}."
        ),
        f"Does restoring words work better? {_answer(restored, otherwise='That is not shown.')}": (
            "Our hardened BERT, which is not the paper’s, undoes likely swaps and typos from their context, and has no "
            "randomness. It stays right on "
            f"{_span(cell.result.accuracy() for cell in hardened)} under the paper’s attacks, and on "
            f"{robust[HARDENED.name]} in the audit, where an attacker also knows how it works."
        ),
    }


def _answer(differences: list[Estimate], yes: str = "Yes.", otherwise: str = "No.") -> str:
    above = [bool(found.interval and found.interval[0] > 0) for found in differences]
    return yes if all(above) else "In part." if any(above) else otherwise


def _span(accuracies: Iterable[Estimate]) -> str:
    means = [accuracy.mean for accuracy in accuracies]
    return f"{min(means):.0f} to {max(means):.0f}%"
