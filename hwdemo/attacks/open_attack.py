"""OpenAttack's TextFooler, PWWS and TextBugger as searches.

Their `attack()` loops run unchanged. The subclasses wrap the methods that those loops call, in order to record the
ranking and the kept edits, and to announce the next queries so that they can be batched.
"""

import random
from collections import deque
from collections.abc import Callable, Sequence
from functools import cached_property
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from hwdemo.attacks.attackers import Attacker
from hwdemo.attacks.open_attack_import import ClassifierGoal, PWWSAttacker, TextBuggerAttacker, TextFoolerAttacker
from hwdemo.attacks.space import DELETED, HIDDEN, SearchSpace, Version
from hwdemo.attacks.state import AttackState
from hwdemo.core import ConstraintModels, apply_edits
from hwdemo.text.grammar import tag_words
from hwdemo.text.words import Word, edits_for, gaps_after

BUG_TRIES = 8  # attempts that TextBugger gets to draw an allowed typo of each kind
# MiniLM's cosine below which TextFooler rejects a candidate; docs/method.md gives the reason.
SIMILARITY_THRESHOLD = 0.5


class Token(str):
    """A word or its replacement, which knows its position in the text."""

    position: int

    def __new__(cls, word: str, position: int) -> "Token":
        token = super().__new__(cls, word)
        token.position = position
        return token


class Draft(str):
    """A text that an OpenAttack loop has built. It carries its `Version`, so we never have to parse it."""

    version: tuple[str, ...]
    span: range  # the indices of the words that it contains

    def lower(self) -> "Draft":
        """The loops lower-case their input, which would spoil [MASK] and offsets. A version is lower case already."""
        return self


class TextAdapter:
    """Plays the parts of OpenAttack's tokenizer, its source of synonyms and its list of stop words, for one text."""

    def __init__(self, state: AttackState) -> None:
        self.space, self.state = state.space, state
        self.refused: set[int] = set()  # words that the loop believes it has changed, against the rules
        self.drafted: list[Draft] = []
        self._gaps = gaps_after(self.space.text, self.state.words)

    def tokenize(self, draft: Draft, pos_tagging: bool = True) -> list[Any]:
        tokens = [Token(draft.version[i], i) for i in draft.span]
        if not pos_tagging:
            return tokens
        tags = tag_words(tokens, [self._gaps[i] for i in draft.span])
        return [(token, tag.pos) for token, tag in zip(tokens, tags, strict=True)]

    def detokenize(self, tokens: Sequence[Any]) -> Draft:
        """The loops pass every word, every word but one (a deletion), or a window of words."""
        text, words = self.space.text, self.state.words
        present = dict(enumerate(tokens)) if len(tokens) == len(words) else {token.position: token for token in tokens}
        present |= {i: self.space.original[i] for i in self.refused & present.keys()}
        version = tuple(present.get(i, DELETED) for i in range(len(words)))
        span, shown = range(min(present, default=0), max(present, default=0) + 1), version
        if len(tokens) < len(words) - 1:
            start, end = words[span[0]].start, words[span[-1]].end
            text, shown = text[start:end], version[span.start : span.stop]
            words = [Word(words[i].start - start, words[i].end - start, words[i].text) for i in span]
        draft = Draft(apply_edits(text, edits_for(words, shown)))
        draft.version, draft.span = version, span
        self.drafted.append(draft)
        return draft

    def __call__(self, token: Token, pos: str | None) -> list[tuple[Token, float]]:
        room = self.space.has_room(self.state.kept, token.position)
        return [(Token(other, token.position), 1.0) for other in self.space.candidates(token.position) if room]

    def keep(self, version: Version) -> bool:
        """Try to keep a version. OpenAttack cannot undo an edit, so a refused one is removed from its later texts."""
        if not (kept := self.state.keep(version)):
            self.refused |= set(self.space.changed(version)) - set(self.space.changed(self.state.kept))
        return kept

    def __contains__(self, token: Token) -> bool:
        return token.position not in self.space.targets


class Loop:
    """The base of the three attacks. It also acts as OpenAttack's victim model, with `get_prob` and `get_pred`."""

    attack: Callable[..., Any]

    def __init__(self, attacker: Attacker, space: SearchSpace) -> None:
        """OpenAttack's own constructors are skipped, since they would load TensorFlow and NLTK's data."""
        self.attacker, self.space, self.state = attacker, space, attacker.state
        self.tokenizer = self.substitute = self.filter_words = TextAdapter(self.state)
        self.token_unk = HIDDEN
        self.answers: list[np.ndarray] = []  # the probabilities that the loop was given

    @classmethod
    def search(cls, attacker: Attacker, space: SearchSpace) -> bool:
        loop, goal = cls(attacker, space), ClassifierGoal(attacker.label, targeted=False)
        return loop.attack(loop, loop.tokenizer.detokenize(space.original), goal) is not None

    def get_prob(self, input_: list[Draft]) -> np.ndarray:
        answers = self.attacker.score([draft.version for draft in input_])
        self.answers += list(answers)
        return answers

    def get_pred(self, input_: list[Draft]) -> np.ndarray:
        """The loops call this only to check one text whose edits they have kept. -1 is any other label."""
        if not self.tokenizer.keep(version := input_[0].version):
            return np.array([self.attacker.label])
        # A batch of one would leave a core idle. Near the length limit, a guess could change where the attack stops.
        if self.state.model.parallel and (likely := self.likely_next()) and self.state.fits(likely, 0.5):
            self.attacker.expect([version, likely])
        return np.array([-1 if self.attacker.flips(version) else self.attacker.label])

    def likely_next(self) -> Version | None:
        """The query that will follow a check of the kept text, if that is known."""
        return None


class Similarity:
    """TextFooler's similarity check. It asks for one pair at a time, but a word's drafts are embedded as one batch."""

    def __init__(self, adapter: TextAdapter, constraint_models: ConstraintModels) -> None:
        self.adapter, self.embed = adapter, constraint_models.embed
        self.vectors: dict[str, np.ndarray] = {}

    def calc_score(self, first: Draft, second: Draft) -> float:
        if first not in self.vectors or second not in self.vectors:
            drafted = self.adapter.drafted
            since = max(i for i, draft in enumerate(drafted) if draft is second)
            texts = list(dict.fromkeys([first, *drafted[since:]]))
            self.vectors = dict(zip(texts, self.embed(texts), strict=True))
        return float(self.vectors[first] @ self.vectors[second])


class Neighbours(list[Token]):
    """A word's synonyms. TextFooler indexes this list only for the one that it chooses, so indexing keeps that edit."""

    adapter: TextAdapter

    def __getitem__(self, index: Any) -> Any:
        token = super().__getitem__(index)
        self.adapter.keep(self.adapter.state.variant(token.position, token))
        return token


class TextFooler(Loop, TextFoolerAttacker):
    def __init__(self, attacker: Attacker, space: SearchSpace) -> None:
        super().__init__(attacker, space)
        self.sim_predictor = Similarity(self.tokenizer, space.constraint_models)
        self.import_score_threshold, self.sim_score_threshold, self.sim_score_window = -1, SIMILARITY_THRESHOLD, 15
        self.order: list[int] = []
        attacker.expect([self.state.kept, *(self.state.variant(i, HIDDEN) for i in range(len(self.state.words)))])

    def get_prob(self, input_: list[Draft]) -> np.ndarray:
        first, answers = not self.answers, super().get_prob(input_)
        # The loop attacks the label that is predicted in its first query. For a random model, that may be wrong.
        if first and (leader := answers[0].argmax()) != (label := self.attacker.label):
            if self.attacker.knows:
                answers[0, [leader, label]] = answers[0, [label, leader]]
            else:
                self.state.update(misaimed=True)
        return answers

    @cached_property
    def scores(self) -> np.ndarray:
        """The importance scores, recomputed because the loop holds them in a local variable."""
        first, probes = self.answers[0], np.array(self.answers[1:])
        aim, answers = first.argmax(), probes.argmax(axis=1)
        return first[aim] - probes[:, aim] + (answers != aim) * (probes.max(axis=1) - first[answers])

    def get_neighbours(self, word: Token, pos: str) -> Neighbours:
        """The loop calls this once for each target word, most important first."""
        self.space.find_synonyms(self.space.targets)
        self.order.append(word.position)
        self.state.rank(self.order, self.scores.tolist())
        neighbours = Neighbours(super().get_neighbours(word, pos))
        neighbours.adapter = self.tokenizer
        return neighbours


class PWWS(Loop, PWWSAttacker):
    def get_saliency(self, clsf: Loop, sent: list[Token], goal: ClassifierGoal) -> np.ndarray:
        state, indices = self.state, range(len(sent))
        self.saliency = np.zeros(len(sent))
        if self.attacker.ranks:
            self.attacker.expect([*(state.variant(i, HIDDEN) for i in indices), state.kept])
            self.saliency = super().get_saliency(clsf, sent, goal)
        self.space.find_synonyms(indices)
        expected = []
        for i in indices:
            if others := self.space.candidates(i):
                expected += [*(state.variant(i, other) for other in others), state.kept]
        self.attacker.expect(expected)
        self.gains: list[float] = []
        self.best: list[str] = []
        return self.saliency

    def get_wstar(self, clsf: Loop, sent: list[Token], idx: int, pos: str, goal: ClassifierGoal) -> Any:
        best, gain = super().get_wstar(clsf, sent, idx, pos, goal)
        if best != sent[idx] and not self.attacker.ranks:
            gain = self.attacker.rng.random()  # query for the best synonym as usual, but rank the word at random
        self.gains.append(gain)
        self.best.append(best)
        if idx == len(sent) - 1:  # the loop now sorts by H, a local variable
            weights = np.exp(self.saliency - self.saliency.max())
            scores = (weights / weights.sum() * self.gains).tolist()
            self.state.rank(order := sorted(range(len(sent)), key=lambda i: -scores[i]), scores)
            self.unchecked = deque(i for i in order if i in self.space.targets)
        return best, gain

    def get_pred(self, input_: list[Draft]) -> np.ndarray:
        self.unchecked.popleft()
        return super().get_pred(input_)

    def likely_next(self) -> Version | None:
        return next((self.state.variant(i, self.best[i]) for i in self.unchecked), None)


class TextBugger(Loop, TextBuggerAttacker):
    blackbox, glove_vectors = True, None

    def __init__(self, attacker: Attacker, space: SearchSpace) -> None:
        super().__init__(attacker, space)
        self.bugs: dict[int, dict[str, str]] = {}
        # These methods draw from the module `random`. Run their own code with this run's generator.
        scope = {"random": random.Random(attacker.seed)}
        for name in ("bug_insert", "bug_delete", "bug_swap", "bug_sub_C"):
            setattr(self, name, MethodType(FunctionType(getattr(TextBuggerAttacker, name).__code__, scope), self))

    def get_word_importances(self, sentence_tokens: list[Token], clsf: Loop, goal: ClassifierGoal) -> list[int]:
        self.attacker.expect(self.state.variant(token.position, DELETED) for token in sentence_tokens)
        order = super().get_word_importances(sentence_tokens, clsf, goal)
        self.state.rank(order, [1 - answer[goal.target] for answer in self.answers])
        self.unedited = deque(sentence_tokens[i] for i in order if i in self.space.targets)
        return order

    def generateBugs(self, word: Token, *args: Any) -> dict[str, str]:
        bugs = self.bugs_of(self.unedited.popleft())
        self.attacker.expect(self.state.variant(word.position, bug) for bug in bugs.values())
        return bugs

    def likely_next(self) -> Version | None:
        bugs = self.bugs_of(self.unedited[0]).values() if self.unedited else ()
        return next((self.state.variant(self.unedited[0].position, bug) for bug in bugs), None)

    def bugs_of(self, word: Token) -> dict[str, str]:
        """One random typo of each kind. Where the rules forbid one, another of that kind is drawn."""
        if word.position not in self.bugs:
            bugs: dict[str, str] = {}
            for _ in range(BUG_TRIES if self.space.has_room(self.state.kept, word.position) else 0):
                drawn = super().generateBugs(word, self.glove_vectors)
                bugs = {kind: bug for kind, bug in drawn.items() if self.space.allows(word.position, bug)} | bugs
                if len(bugs) == len(drawn):
                    break
            self.bugs[word.position] = bugs
        return self.bugs[word.position]
