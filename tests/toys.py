"""Models whose right outcomes are known."""

import hashlib
import re

import numpy as np

from hwdemo.attacks import Attack, Lane, Plan
from hwdemo.attacks.constraints import StopWords

UNKNOWN = "␣"
WEIGHTS = {"wonderful": 3.0, "good": 1.0, "loved": 0.6, "funny": 0.3, "dull": -0.5}


class Toy:
    """A linear keyword model, with optional noise on its logit. It logs every text that it scores."""

    labels = ("negative", "positive")

    def __init__(self, bias=-0.2, noise=0.0, ripple=0.0):
        self.bias, self.noise, self.ripple = bias, noise, ripple
        self.random = noise > 0
        self.scored, self.inputs = [], []

    def logit(self, text):
        words = re.findall(r"\w+", text.lower())
        ripple = sum(hashlib.sha256(word.encode()).digest()[0] / 255 - 0.5 for word in words)
        return self.bias + sum(WEIGHTS.get(word, 0) for word in words) + self.ripple * ripple

    def __call__(self, inputs, rngs):
        texts = [text.fill(UNKNOWN) for text in inputs]
        self.inputs += inputs
        self.scored += texts
        logits = np.array([self.logit(text) + self.noise * rng.normal() for text, rng in zip(texts, rngs, strict=True)])
        positive = 1 / (1 + np.exp(-logits))
        return np.stack([1 - positive, positive], axis=1)


class Alike:
    """Helpers to which all texts mean the same, and whose language model guesses these words."""

    def __init__(self, guesses=()):
        self.guesses = list(guesses)

    def embed(self, texts):
        return np.ones((len(texts), 1))

    def guess(self, gaps, count):
        return [self.guesses] * len(gaps)

    def entail(self, pairs):
        return np.ones(len(pairs))


alike = Alike()


def attack(model, text, name, helpers=alike, **options):
    return Lane("orig", model, Plan(text, name, helpers, **options)).run()


def swap_all(attacker, moves):
    """Changes every target in one query, then undoes each edit that it does not need."""
    state = attacker.state
    state.rank(moves.targets, [1.0] * len(state.words))
    keys = [(moves.candidates(i) if i in moves.targets else [])[:1] or [key] for i, key in enumerate(state.kept)]
    attacker.score([keys := [key for (key,) in keys]])
    state.keep(keys)
    if not attacker.flips(state.kept):
        return False
    for index in moves.targets:
        if attacker.flips(undone := state.variant(index, moves.original[index])):
            state.keep(undone)
    return True


SWAP_ALL = Attack(
    name="swap_all",
    title="Swap all",
    description="Swaps every word at once.",
    score="the same for every word",
    search=swap_all,
    candidates=lambda moves, index: ["plain"],
    constraints=(StopWords(),),
)


def rebuild(text, edits):
    parts, done = [], 0
    for edit in edits:
        assert done <= edit.start and text[edit.start : edit.end] == edit.before != edit.after
        parts += [text[done : edit.start], edit.after]
        done = edit.end
    return "".join(parts) + text[done:]
