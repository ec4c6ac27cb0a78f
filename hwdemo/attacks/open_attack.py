"""OpenAttack's three loops, unchanged, adapted to our `Search` protocol.

This is the only file that imports OpenAttack. The subclasses leave `attack()` alone: they wrap its
helpers, to see the ranking and the kept edits and to tell the victim what will be asked next.
"""

import random
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from hwdemo.attacks.attackers import Attacker
from hwdemo.attacks.moves import DELETED, HIDDEN, Keys, Moves
from hwdemo.attacks.state import EditState
from hwdemo.core import Helpers, apply_edits
from hwdemo.text.grammar import tag_words
from hwdemo.text.words import Word, edits_for, gaps_after

# Parts of OpenAttack that the three loops never reach. They would import transformers and NLTK, which takes seconds.
UNUSED = (
    "attack_eval attack_assist.substitute attack_assist.substitute.word metric text_process.tokenizer "
    "victim.classifiers.transformers attackers.bae attackers.bert_attack attackers.fd attackers.gan attackers.genetic "
    "attackers.hotflip attackers.pso attackers.scpn attackers.uat attackers.viper attackers.deepwordbug"
)


class _Unused(ModuleType):
    """Stands in for a module. Whatever is imported from it is None."""

    def __getattr__(self, name: str) -> None:
        if name.startswith("__"):
            raise AttributeError(name)


@contextmanager
def private_open_attack(unused: str = "") -> Iterator[None]:
    """Import OpenAttack in here to get a copy that cannot download. The user's own `import OpenAttack` is untouched.

    The copy has an empty list of downloads. The real list fails to import on Python 3.12, and
    registers top-level modules such as `test`.
    """

    def take_modules() -> dict[str, ModuleType]:
        return {name: sys.modules.pop(name) for name in list(sys.modules) if name.split(".")[0] == "OpenAttack"}

    theirs, downloads = take_modules(), ModuleType("OpenAttack.data")
    vars(downloads)["data_list"] = []
    for module in (downloads, *(_Unused(f"OpenAttack.{name}") for name in unused.split())):
        sys.modules[module.__name__] = module
    try:
        yield
    finally:
        take_modules()
        sys.modules.update(theirs)


with private_open_attack(UNUSED):
    from OpenAttack import DataManager
    from OpenAttack.attack_assist.filter_words.english import ENGLISH_FILTER_WORDS
    from OpenAttack.attack_assist.goal import ClassifierGoal
    from OpenAttack.attackers import PWWSAttacker, TextBuggerAttacker, TextFoolerAttacker

DataManager.setAutoDownload(False)

STOP_WORDS = frozenset(ENGLISH_FILTER_WORDS)
BUG_TRIES = 8  # how often TextBugger may draw a typo of one kind before the rules allow it
# MiniLM's cosine below which TextFooler rejects a candidate; docs/method.md gives the reason.
SIMILARITY_THRESHOLD = 0.5


class Token(str):
    """A word's key, or a synonym for it, that knows the word's number."""

    number: int

    def __new__(cls, key: str, number: int) -> "Token":
        token = super().__new__(cls, key)
        token.number = number
        return token


class Draft(str):
    """A text that remembers which key stands in each word's place, so nothing is found by searching."""

    keys: tuple[str, ...]
    span: range  # the words that it shows

    def lower(self) -> "Draft":
        """The loops lower-case their input, which would spoil [MASK] and offsets. Keys are lower case."""
        return self


class Language:
    """OpenAttack's tokenizer, substitute and list of words to leave alone, for one text."""

    def __init__(self, state: EditState) -> None:
        self.moves, self.state = state.moves, state
        self.refused: set[int] = set()  # words that the loop believes it has changed, against the rules
        self.drafted: list[Draft] = []
        self._gaps = gaps_after(self.state.source.text, self.state.words)

    def tokenize(self, draft: Draft, pos_tagging: bool = True) -> list[Any]:
        tokens = [Token(draft.keys[i], i) for i in draft.span]
        if not pos_tagging:
            return tokens
        tags = tag_words(tokens, [self._gaps[i] for i in draft.span])
        return [(token, tag.pos) for token, tag in zip(tokens, tags, strict=True)]

    def detokenize(self, tokens: Sequence[Any]) -> Draft:
        """The loops pass every word, every word but one (a deletion), or a window of words."""
        text, words = self.state.source.text, self.state.words
        present = dict(enumerate(tokens)) if len(tokens) == len(words) else {token.number: token for token in tokens}
        present |= {i: self.moves.original[i] for i in self.refused & present.keys()}
        keys = tuple(present.get(i, DELETED) for i in range(len(words)))
        span, shown = range(min(present, default=0), max(present, default=0) + 1), keys
        if len(tokens) < len(words) - 1:
            start, end = words[span[0]].start, words[span[-1]].end
            text, shown = text[start:end], keys[span.start : span.stop]
            words = [Word(words[i].start - start, words[i].end - start, words[i].text) for i in span]
        draft = Draft(apply_edits(text, edits_for(words, shown)))
        draft.keys, draft.span = keys, span
        self.drafted.append(draft)
        return draft

    def __call__(self, token: Token, pos: str | None) -> list[tuple[Token, float]]:
        room = self.moves.has_room(self.state.kept, token.number)
        return [(Token(other, token.number), 1.0) for other in self.moves.candidates(token.number) if room]

    def keep(self, keys: Keys) -> bool:
        """A loop cannot take an edit back. So one that is refused is left out of all its later texts."""
        if not (kept := self.state.keep(keys)):
            self.refused |= set(self.moves.changed(keys)) - set(self.moves.changed(self.state.kept))
        return kept

    def __contains__(self, token: Token) -> bool:
        return token.number not in self.moves.targets


class Loop:
    """What the three have in common. Each is also its own loop's victim."""

    attack: Callable[..., Any]

    def __init__(self, attacker: Attacker, moves: Moves) -> None:
        """OpenAttack's own constructors would load TensorFlow and NLTK's data."""
        self.attacker, self.moves, self.state = attacker, moves, attacker.state
        self.tokenizer = self.substitute = self.filter_words = Language(self.state)
        self.token_unk = HIDDEN
        self.answers: list[np.ndarray] = []  # the probabilities that the loop was given

    @classmethod
    def search(cls, attacker: Attacker, moves: Moves) -> bool:
        loop, goal = cls(attacker, moves), ClassifierGoal(attacker.label, targeted=False)
        return loop.attack(loop, loop.tokenizer.detokenize(moves.original), goal) is not None

    def get_prob(self, input_: list[Draft]) -> np.ndarray:
        answers = self.attacker.score([draft.keys for draft in input_])
        self.answers += list(answers)
        return answers

    def get_pred(self, input_: list[Draft]) -> np.ndarray:
        """The loops call this only to check one text whose edits they have kept. -1 is any other label."""
        flipped = self.tokenizer.keep(keys := input_[0].keys) and self.attacker.flips(keys)
        return np.array([-1 if flipped else self.attacker.label])


class Similarity:
    """TextFooler scores one pair at a time, but drafts all of a word's windows first: embed those together."""

    def __init__(self, language: Language, helpers: Helpers) -> None:
        self.language, self.embed = language, helpers.embed
        self.vectors: dict[str, np.ndarray] = {}

    def calc_score(self, first: Draft, second: Draft) -> float:
        if first not in self.vectors or second not in self.vectors:
            drafted = self.language.drafted
            since = max(i for i, draft in enumerate(drafted) if draft is second)
            texts = list(dict.fromkeys([first, *drafted[since:]]))
            self.vectors = dict(zip(texts, self.embed(texts), strict=True))
        return float(self.vectors[first] @ self.vectors[second])


class Neighbours(list[Token]):
    """TextFooler iterates over a word's synonyms to try them, and indexes them only to keep one."""

    language: Language

    def __getitem__(self, index: Any) -> Any:
        token = super().__getitem__(index)
        self.language.keep(self.language.state.variant(token.number, token))
        return token


class TextFooler(Loop, TextFoolerAttacker):
    def __init__(self, attacker: Attacker, moves: Moves) -> None:
        super().__init__(attacker, moves)
        self.sim_predictor = Similarity(self.tokenizer, moves.helpers)
        self.import_score_threshold, self.sim_score_threshold, self.sim_score_window = -1, SIMILARITY_THRESHOLD, 15
        self.order: list[int] = []
        attacker.expect([self.state.kept, *(self.state.variant(i, HIDDEN) for i in range(len(self.state.words)))])

    def get_prob(self, input_: list[Draft]) -> np.ndarray:
        first, answers = not self.answers, super().get_prob(input_)
        if first and self.attacker.knows:  # the loop flees from whichever label leads in its first answer
            leader, label = answers[0].argmax(), self.attacker.label
            answers[0, [leader, label]] = answers[0, [label, leader]]
        return answers

    @cached_property
    def scores(self) -> np.ndarray:
        """The importance scores, which are a local variable of the loop."""
        first, probes = self.answers[0], np.array(self.answers[1:])
        aim, answers = first.argmax(), probes.argmax(axis=1)
        return first[aim] - probes[:, aim] + (answers != aim) * (probes.max(axis=1) - first[answers])

    def get_neighbours(self, word: Token, pos: str) -> Neighbours:
        """Called once for each target, most wanted first."""
        self.order.append(word.number)
        self.state.rank(self.order, self.scores.tolist())
        neighbours = Neighbours(super().get_neighbours(word, pos))
        neighbours.language = self.tokenizer
        return neighbours


class PWWS(Loop, PWWSAttacker):
    def get_saliency(self, clsf: Loop, sent: list[Token], goal: ClassifierGoal) -> np.ndarray:
        state, ranks = self.state, self.attacker.ranks
        expected = [*(state.variant(i, HIDDEN) for i in range(len(sent))), state.kept] if ranks else []
        for i in range(len(sent)):
            if others := self.moves.candidates(i):
                expected += [*(state.variant(i, other) for other in others), state.kept]
        self.attacker.expect(expected)
        self.saliency = super().get_saliency(clsf, sent, goal) if ranks else np.zeros(len(sent))
        self.gains: list[float] = []
        return self.saliency

    def get_wstar(self, clsf: Loop, sent: list[Token], idx: int, pos: str, goal: ClassifierGoal) -> Any:
        best, gain = super().get_wstar(clsf, sent, idx, pos, goal)
        if best != sent[idx] and not self.attacker.ranks:
            gain = self.attacker.rng.random()  # query for the best synonym as usual, but rank the word at random
        self.gains.append(gain)
        if idx == len(sent) - 1:  # the loop now sorts by H, a local variable
            weights = np.exp(self.saliency - self.saliency.max())
            scores = (weights / weights.sum() * self.gains).tolist()
            self.state.rank(sorted(range(len(sent)), key=lambda i: -scores[i]), scores)
        return best, gain


class TextBugger(Loop, TextBuggerAttacker):
    blackbox, glove_vectors = True, None

    def __init__(self, attacker: Attacker, moves: Moves) -> None:
        super().__init__(attacker, moves)
        # These methods draw from the module `random`. Run their own code with this run's generator.
        scope = {"random": random.Random(attacker.seed)}
        for name in ("bug_insert", "bug_delete", "bug_swap", "bug_sub_C"):
            setattr(self, name, MethodType(FunctionType(getattr(TextBuggerAttacker, name).__code__, scope), self))

    def get_word_importances(self, sentence_tokens: list[Token], clsf: Loop, goal: ClassifierGoal) -> list[int]:
        self.attacker.expect(self.state.variant(token.number, DELETED) for token in sentence_tokens)
        order = super().get_word_importances(sentence_tokens, clsf, goal)
        self.state.rank(order, [1 - answer[goal.target] for answer in self.answers])
        return order

    def generateBugs(self, word: Token, *args: Any) -> dict[str, str]:
        """Where the rules forbid a random bug, another of its kind is drawn."""
        bugs: dict[str, str] = {}
        for _ in range(BUG_TRIES if self.moves.has_room(self.state.kept, word.number) else 0):
            drawn = super().generateBugs(word, *args)
            bugs = {kind: bug for kind, bug in drawn.items() if self.moves.allows(word.number, bug)} | bugs
            if len(bugs) == len(drawn):
                break
        self.attacker.expect(self.state.variant(word.number, bug) for bug in bugs.values())
        return bugs
