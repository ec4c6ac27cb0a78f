"""The lab's findings, as HTML."""

from collections.abc import Sequence

from hwdemo.attacks import ATTACKS
from hwdemo.core.diagnostics import REPEATS, TOP, Draw, Piece, Spread, Tally
from hwdemo.models import MODELS
from hwdemo.views import wording
from hwdemo.views.panels import column, escape, meter, table


def draw(found: Draw, model: str, number: int) -> str:
    answer = max(found.probabilities, key=found.probabilities.__getitem__)
    verdict = f"<div class='hw-answer'>{meter(f'Draw {number + 1} answers', answer, found.probabilities[answer])}</div>"
    body = (
        _regeneration(found)
        if found.regenerated
        else "<p>Mask Regeneration is off, so BERT reads the text as it is.</p>"
    )
    return column(model, "", f"{verdict}<h3>Mask Regeneration</h3>{body}")


def _regeneration(found: Draw) -> str:
    pieces = [piece for piece in found.pieces if not piece.special]
    names = "<li class='hw-faint'><span>original</span><span>masked</span><span>regenerated</span></li>"
    guesses = [
        [escape(p.original), ", ".join(f"{escape(word)} {share:.0%}" for word, share in p.alternatives), _result(p)]
        for p in pieces
        if p.masked or p.regenerated != p.original
    ]
    head = ["Piece", "The language model’s best guesses", "Drawn"]
    rest = table(head, guesses) if guesses else "<p>This draw masked no piece and changed none.</p>"
    return f"<ol class='hw-pieces'>{names}{''.join(map(_piece, pieces))}</ol>{rest}"


def _piece(piece: Piece) -> str:
    masked = "<mark>[MASK]</mark>" if piece.masked else escape(piece.original)
    return f"<li><span>{escape(piece.original)}</span><span>{masked}</span><span>{_result(piece)}</span></li>"


def _result(piece: Piece) -> str:
    return escape(piece.original) if piece.regenerated == piece.original else f"<ins>{escape(piece.regenerated)}</ins>"


def spread(found: Spread) -> str:
    repeats, correlation = len(found.repeats), found.correlation
    sentences = [
        f"{ATTACKS[found.attack].title} has ranked the words on {MODELS[found.model].title}",
        f"{repeats} of {REPEATS} times.",
        f"ORIG’s first target, <b>{escape(found.reference[0].word)}</b>, stayed among the first {TOP} in "
        f"<b>{found.stays_on_top} of {repeats}</b>; by chance it would in {min(1, TOP / len(found.reference)):.0%}.",
    ]
    if correlation is not None:
        sentences.append(
            f"The rank correlation with ORIG’s order is <b>{correlation:.2f}</b> on average: 1 is the same order, "
            "and 0 is no relation."
        )
    return f"<p class='hw-finding' role='status'>{' '.join(sentences)}</p>"


def tallies(found: Sequence[Tally]) -> str:
    return f"<div class='hw-race'>{''.join(map(_tally, found))}</div>"


def _tally(tally: Tally) -> str:
    draws = sum(tally.votes.values())
    rows = [
        [escape(label), *([f"{votes} of {draws}"] if draws > 1 else []), wording.percent(tally.probabilities[label])]
        for label, votes in sorted(tally.votes.items(), key=lambda item: -item[1])
    ]
    head = ["Answer", "Draws", "Mean probability"] if draws > 1 else ["Answer", "Probability"]
    return column(tally.model, wording.count(draws, "fresh draw") if draws > 1 else "not random", table(head, rows))
