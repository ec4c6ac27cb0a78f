"""What happens inside one draw of the defence, recorded from the real forward pass."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random import Generator

from hwdemo.core import Edit, Input

if TYPE_CHECKING:
    from hwdemo.models.classifier import Classifier

ALTERNATIVES = 5

Calls = list[tuple[tuple[Any, ...], Any]]  # the arguments and the result of each call


@dataclass(frozen=True)
class Token:
    original: str
    special: bool  # [CLS] or [SEP]
    regenerated: str
    masked: bool = False
    alternatives: tuple[tuple[str, float], ...] = ()  # the language model's likeliest tokens


@dataclass(frozen=True)
class Draw:
    tokens: tuple[Token, ...]
    regenerated: bool
    rewritten: bool  # the model replaces words before BERT reads them, and `tokens` are those of the new text
    text: str
    restored: tuple[Edit, ...] | None  # the words of the text that the hardened model restored
    before: np.ndarray | None  # attention [layer, head, row, column]; None when nothing is shuffled
    after: np.ndarray | None
    probabilities: dict[str, float]


def look_inside(classifier: "Classifier", text: Input, rng: Generator) -> Draw:
    own = classifier.fresh()
    network: Any = copy(own.network)  # a copy, so that no other run is recorded
    masks: Calls = []
    samples: Calls = []
    shuffles: Calls = []
    rewrites: Calls = []
    shuffler, network.ops = network.shuffler, copy(network.ops)
    network.mask = _recorded(network.mask, masks)
    network.ops.sample_columns = _recorded(network.ops.sample_columns, samples)
    network.shuffler = lambda *args: _recorded(shuffler(*args), shuffles)
    own.network, own.rewrite = network, own.rewrite and _recorded(own.rewrite, rewrites)
    probabilities = own([text], [rng])[0]

    tokenizer, read = own.tokenizer, rewrites[0][1][0] if rewrites else text
    special = (tokenizer.cls_id, tokenizer.sep_id)
    tokens = [Token(tokenizer.token(i), i in special, tokenizer.token(i)) for i in tokenizer.encode(read)]
    if samples:
        masked, ((logits, _), sampled) = masks[0][1].tolist(), samples[0]
        places = [place for place, token in enumerate(tokens) if not token.special]
        for place, row, choice in zip(places, logits, sampled.tolist(), strict=True):
            shares, best = row.softmax(dim=-1).topk(ALTERNATIVES)
            others = tuple(zip(map(tokenizer.token, best.tolist()), shares.tolist(), strict=True))
            hidden = masked[place] == tokenizer.mask_id
            tokens[place] = Token(tokens[place].original, False, tokenizer.token(choice), hidden, others)
    return Draw(
        tokens=tuple(tokens),
        regenerated=bool(samples),
        rewritten=bool(rewrites),
        text=text.text,
        restored=tuple(own.restore([text])[0]) if own.restore else None,
        before=_by_head([weights for (_, weights), _ in shuffles]),
        after=_by_head([weights for _, weights in shuffles]),
        probabilities=dict(zip(own.labels, probabilities.tolist(), strict=True)),
    )


def _recorded(function: Callable[..., Any], calls: Calls) -> Callable[..., Any]:
    def record(*args: Any) -> Any:
        calls.append((args, function(*args)))
        return calls[-1][1]

    return record


def _by_head(layers: list[Any]) -> np.ndarray | None:
    return np.stack([weights.transpose(0, 1).cpu().numpy() for weights in layers]) if layers else None
