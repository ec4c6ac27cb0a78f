"""Models whose right outcomes are known."""

import hashlib
import re

import numpy as np

from hwdemo.attacks.lane import Lane, Plan

WEIGHTS = {"wonderful": 3.0, "good": 1.0, "loved": 0.6, "funny": 0.3, "dull": -0.5}


class Toy:
    """A linear keyword model, with optional noise on its logit. It logs every text that it scores."""

    labels = ("negative", "positive")

    def __init__(self, bias=-0.2, noise=0.0, ripple=0.0):
        self.bias, self.noise, self.ripple = bias, noise, ripple
        self.random = noise > 0
        self.scored = []

    def logit(self, text):
        words = re.findall(r"\w+", text.lower())
        ripple = sum(hashlib.sha256(word.encode()).digest()[0] / 255 - 0.5 for word in words)
        return self.bias + sum(WEIGHTS.get(word, 0) for word in words) + self.ripple * ripple

    def __call__(self, texts, rngs):
        self.scored += texts
        logits = np.array([self.logit(text) + self.noise * rng.normal() for text, rng in zip(texts, rngs, strict=True)])
        positive = 1 / (1 + np.exp(-logits))
        return np.stack([1 - positive, positive], axis=1)


def alike(texts):
    """An embedder to which all texts mean the same."""
    return np.ones((len(texts), 1))


def attack(model, text, name, embed=alike, **options):
    return Lane("orig", model, Plan(text, name, embed, **options)).run()
