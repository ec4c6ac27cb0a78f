"""HTML for the "How it works" tab, and for the verdict on a visitor's own edit."""

from collections.abc import Sequence
from statistics import fmean

from hwdemo.attacks import ATTACKS
from hwdemo.comparison.diagnostics import MIN_TARGETS, TOP, EditVerdict, RankStability
from hwdemo.core import Edit
from hwdemo.core.draws import wilson
from hwdemo.evaluation.summary import estimate
from hwdemo.models import model_spec
from hwdemo.models.inspection import Draw, Token
from hwdemo.views import markup, wording
from hwdemo.views.markup import escape
from hwdemo.views.panels import marked

SAME_ORDER = 0.7  # a rank correlation above which the defence hides little
UNRELATED = 0.3  # and one below which little of the order is left


def targets(text: str, found: RankStability) -> str:
    """The text, with the first targets numbered."""
    first = list(enumerate(found.reference[:TOP], 1))
    marks = {(t.start, t.end): f"<mark>{escape(t.word)}</mark><sup>{rank}</sup>" for rank, t in first}
    attack = ATTACKS[found.attack]
    line = f"With the defence off, {attack.title} would change “{found.reference[0].word}” first."
    return f"{marked(text, marks)}<p>{escape(line)} It ranks by {attack.score}.</p>"


def regeneration(draws: Sequence[Draw], model: str, first: int) -> str:
    """A table of what the classifier read in each draw. `first` is the index of the first draw, from 0."""
    tries, guesses = [], []
    for number, found in enumerate(draws, first + 1):
        answer = max(found.probabilities, key=found.probabilities.__getitem__)
        tokens = [token for token in found.tokens if not token.special]
        read = f"<span class='hw-sentence'>{''.join(map(_token, tokens)).strip()}</span>"
        tries.append([f"Try {number}", read, f"<b>{escape(answer)}</b> {wording.percent(found.probabilities[answer])}"])
        guesses += [
            [f"Try {number}", escape(p.original), "; ".join(f"{escape(w)} {share:.0%}" for w, share in p.alternatives)]
            for p in tokens
            if p.masked or p.regenerated != p.original
        ]
    table = markup.table(["Query", "What the classifier reads", "Its answer"], tries)
    title = model_spec(model).title
    if (restored := draws[0].restored) is not None:
        return _restoration(title, draws[0].text, restored) + table
    if not draws[0].regenerated:
        instead = " It replaces some words before the classifier reads them." if draws[0].rewritten else ""
        return f"<p>{title} runs without Mask Regeneration here, so no word is hidden.{instead}</p>{table}"
    best = markup.table(["Query", "Word piece", "Best guesses"], guesses)
    return f"{table}<details><summary>BERT’s best guesses for these pieces</summary>{best}</details>"


def _restoration(title: str, text: str, restored: Sequence[Edit]) -> str:
    how = f"<p>{title} regenerates only the words that look attacked, from their spelling and the words around them. "
    if not restored:
        return how + "It restored no word here. Put a typo in your text to see it work.</p>"
    marks = {(e.start, e.end): f"<del>{escape(e.before)}</del> <ins>{escape(e.after)}</ins>" for e in restored}
    return f"{how}It restored {wording.count(len(restored), 'word')} here:</p>{marked(text, marks)}"


def _token(token: Token) -> str:
    """One token as HTML. A WordPiece that starts with `##` continues the previous word."""
    old, new = (escape(token.removeprefix("##")) for token in (token.original, token.regenerated))
    shown = f"<del>{old}</del> <ins>{new}</ins>" if new != old else f"<mark>{old}</mark>" if token.masked else old
    return shown if token.original.startswith("##") else f" {shown}"


def hidden(found: RankStability) -> str:
    """Whether the defence hides the targets, in words."""
    repeats, words = len(found.repeats), len(found.reference)
    if repeats < found.wanted:
        return markup.finding(f"Ranked {repeats} of {found.wanted} times so far.")
    if words < MIN_TARGETS:
        return markup.finding(f"Too short to tell: the attack has {wording.count(words, 'word')} to choose from.")
    return markup.finding(_are_hidden(found)) + (
        f"<p>The first target, <b>{escape(found.reference[0].word)}</b>, stayed first in {found.stays_within(1)} and "
        f"among the first {TOP} in {found.stays_within(TOP)} of {repeats} tries; by chance it would in {1 / words:.0%} "
        f"and {TOP / words:.0%}. The two orders’ correlation is {fmean(found.correlations):.2f}, where 1 is the same "
        "order and 0 is no relation.</p>"
    )


def _are_hidden(found: RankStability) -> str:
    """Say whether the ranking is hidden. Yes and no both need evidence, and the top-ranked word counts most."""
    repeats, words, likeness = len(found.repeats), len(found.reference), estimate(found.correlations)
    assert likeness.interval
    first, top = (wilson(found.stays_within(rank), repeats) for rank in (1, TOP))
    if likeness.mean >= SAME_ORDER:
        return "No: the attacker finds much the same order with the defence on as with it off."
    if 2 * found.stays_within(1) > repeats:
        return "No: with the defence on, the attacker still finds the weakest word in most tries."
    if likeness.interval[0] > 0 or first[0] > 1 / words or top[0] > TOP / words:
        return "Partly: the defence blurs the order, but some of it shows through."
    if likeness.interval[1] < UNRELATED and first[1] < 0.5 and 2 * found.stays_within(TOP) <= repeats:
        return "Yes: with the defence on, the attacker loses the weakest word, and little of the order is left."
    return f"Cannot tell: {repeats} tries show neither that the order is hidden nor that it shows through."


def edit_verdicts(found: Sequence[EditVerdict]) -> str:
    return markup.columns(map(_edit_verdict, found))


def _edit_verdict(edit: EditVerdict) -> str:
    meters = markup.meter("Before", edit.label, edit.before) + markup.meter("Your edit", edit.answer, edit.after)
    headline = {"fooled": "Fooled", "held": "Held", "unstable": "Too close to call", "already_wrong": "Already wrong"}[
        edit.verdict
    ]
    caveat = "It counts only if your edit means the same." if edit.verdict == "fooled" else ""
    verdict = markup.verdict(edit.verdict, headline, f"{wording.asked_again(edit.wrong, edit.draws)} {caveat}")
    return markup.column(edit.model, "", f"<div class='hw-answer'>{meters}</div>{verdict}")
