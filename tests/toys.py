"""Models whose right outcomes are known."""

import hashlib
import re
from dataclasses import dataclass, field
from threading import Event

import numpy as np

from hwdemo.attacks import Attack, AttackConfig
from hwdemo.attacks.constraints import StopWords
from hwdemo.comparison import Request, load_models, run_request
from hwdemo.comparison.running import attack_model, space_for
from hwdemo.core import TASKS, Model
from hwdemo.core.draws import AnswerCache
from hwdemo.models import Catalog

UNKNOWN = "␣"
WEIGHTS = {"wonderful": 3.0, "good": 1.0, "loved": 0.6, "funny": 0.3, "dull": -0.5}


class Toy(Model):
    """A linear keyword model, with optional noise on its logit. It logs every text that it scores."""

    def __init__(self, bias=-0.2, noise=0.0, ripple=0.0):
        self.bias, self.noise, self.ripple = bias, noise, ripple
        super().__init__(("negative", "positive"), random=noise > 0)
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
    """Constraint models to which all texts mean the same, and whose language model guesses these words."""

    def __init__(self, guesses=()):
        self.guesses = list(guesses)

    def embed(self, texts):
        return np.ones((len(texts), 1))

    def guess(self, gaps, count):
        return [dict.fromkeys(self.guesses, -1.0)] * len(gaps)

    def entail(self, pairs):
        return np.ones(len(pairs))


alike = Alike()


@dataclass(frozen=True, eq=False)
class ToyCatalog(Catalog):
    toys: dict = field(default_factory=dict)
    checkers: object = alike

    def load(self, task, model, settings=None):
        return self.toys[model]

    def constraint_models(self):
        return self.checkers


def toy_request(toys, text, attack, checkers=alike, source=None, label=None, edits="paper", **options):
    """A request for these models, by name. A transfer attack searches on `source`."""
    catalog = ToyCatalog(toys={"orig": source} | toys, checkers=checkers)
    return Request(text, TASKS["sst2"], tuple(toys), AttackConfig(attack, edits=edits, **options), catalog, label=label)


def attack(model, text, name, checkers=alike, **options):
    """The run, made in this thread."""
    request = toy_request({"toy": model}, text, name, checkers, **options)
    return attack_model(request, "toy", load_models(request), space_for(request), Event())


def race(toys, text, name, cancel=None, **options):
    """The runs after each batch."""
    return (record.runs for record in run_request(toy_request(toys, text, name, **options), cancel or Event()))


def space_of(text, name, checkers=alike, **options):
    return space_for(toy_request({}, text, name, checkers, **options))


class Remembering(Model):
    """Passes each draw of a text on to a toy only once, as our own models do."""

    def __init__(self, toy):
        super().__init__(toy.labels, toy.random)
        self.toy, self.cache = toy, AnswerCache(toy.random)

    def __call__(self, inputs, rngs):
        return self.cache.get(self.toy, inputs, rngs)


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
