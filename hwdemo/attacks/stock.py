"""OpenAttack's three loops, unchanged, with our tokenizer, victim, synonyms and similarity.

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

from hwdemo.attacks.search import Draft, Search
from hwdemo.attacks.tactics import Tactic
from hwdemo.draws import UNKNOWN, Embed
from hwdemo.language.grammar import Tag, tag_words
from hwdemo.language.synonyms import synonyms
from hwdemo.language.thesaurus import Thesaurus
from hwdemo.language.words import is_target


@contextmanager
def private_open_attack() -> Iterator[None]:
    """Import OpenAttack in here to get a copy that cannot download. The user's own `import OpenAttack` is untouched.

    The copy has an empty list of downloads. The real list fails to import on Python 3.12, and
    registers top-level modules such as `test`.
    """

    def take_modules() -> dict[str, ModuleType]:
        return {name: sys.modules.pop(name) for name in list(sys.modules) if name.split(".")[0] == "OpenAttack"}

    theirs, downloads = take_modules(), ModuleType("OpenAttack.data")
    vars(downloads)["data_list"] = []
    sys.modules[downloads.__name__] = downloads
    try:
        yield
    finally:
        take_modules()
        sys.modules.update(theirs)


with private_open_attack():
    from OpenAttack import Classifier, DataManager
    from OpenAttack.attack_assist.filter_words.english import ENGLISH_FILTER_WORDS
    from OpenAttack.attack_assist.goal import ClassifierGoal
    from OpenAttack.attackers import PWWSAttacker, TextBuggerAttacker, TextFoolerAttacker
    from OpenAttack.tags import TAG_English

DataManager.setAutoDownload(False)

STOP_WORDS = frozenset(ENGLISH_FILTER_WORDS)
# MiniLM's cosine below which TextFooler rejects a candidate; docs/method.md gives the reason.
SIMILARITY_THRESHOLD = 0.5


class Token(str):
    """A word's key, or a synonym for it, that knows the word's number."""

    number: int

    def __new__(cls, key: str, number: int) -> "Token":
        token = super().__new__(cls, key)
        token.number = number
        return token


class Language:
    """OpenAttack's tokenizer and substitute, for one text."""

    TAGS = frozenset({TAG_English})

    def __init__(self, search: Search, thesaurus: Thesaurus | None) -> None:
        self.search, self.thesaurus = search, thesaurus
        self.drafted: list[Draft] = []
        self._synonyms: dict[int, list[Token]] = {}
        ends = [word.start for word in search.words[1:]] + [len(search.text)]
        self._gaps = [search.text[word.end : end] for word, end in zip(search.words, ends, strict=True)]

    @cached_property
    def _tags(self) -> list[Tag]:
        return tag_words([word.key for word in self.search.words], self._gaps)

    def tokenize(self, draft: Draft, pos_tagging: bool = True) -> list[Any]:
        tokens = [Token(draft.keys[i], i) for i in draft.span]
        if not pos_tagging:
            return tokens
        tags = tag_words(tokens, [self._gaps[i] for i in draft.span])
        return [(token, tag.pos) for token, tag in zip(tokens, tags, strict=True)]

    def detokenize(self, tokens: Sequence[Any]) -> Draft:
        """The loops pass every word, every word but one (a deletion), or a window of words."""
        count = len(self.search.words)
        if len(tokens) == count:
            draft = self.search.draft(tokens)
        else:
            present = {token.number: token for token in tokens}
            keys = [present.get(i, "") for i in range(count)]
            span = range(min(present, default=0), max(present, default=0) + 1)
            draft = self.search.draft(keys, span if len(tokens) < count - 1 else None)
            draft.span = span
        self.drafted.append(draft)
        return draft

    def __call__(self, token: Token, pos: str | None) -> list[tuple[Token, float]]:
        """The user's synonyms as they are, or WordNet's for the word's own tag, which also knows its inflection."""
        number, word = token.number, self.search.words[token.number]
        if number not in self._synonyms:
            if not is_target(word, ()):
                found = []
            elif self.thesaurus:
                found = self.thesaurus.entries.get(word.key, [])
            else:
                found = synonyms(word.key, self._tags[number])
            self._synonyms[number] = [Token(other, number) for other in found]
        return [(other, 1.0) for other in self._synonyms[number]]


class StockVictim(Classifier):
    def __init__(self, tactic: Tactic) -> None:
        self.tactic = tactic
        self.answers: list[np.ndarray] = []  # the probabilities that the loop was given
        self.aim_first = False

    def get_prob(self, input_: list[Draft]) -> np.ndarray:
        answers = self.tactic.score(input_)
        if self.aim_first and not self.answers:  # TextFooler flees from whichever label leads in its first answer
            leader, label = answers[0].argmax(), self.tactic.label
            answers[0, [leader, label]] = answers[0, [label, leader]]
        self.answers += list(answers)
        return answers

    def get_pred(self, input_: list[Draft]) -> np.ndarray:
        """The loops call this only to check one text whose edits they have kept."""
        self.tactic.search.keep(input_[0].keys)
        return np.array([self.tactic.check(input_[0])])


class Similarity:
    """TextFooler scores one pair at a time, but drafts all of a word's windows first: embed those together."""

    def __init__(self, language: Language, embed: Embed) -> None:
        self.language, self.embed = language, embed
        self.vectors: dict[str, np.ndarray] = {}

    def calc_score(self, first: Draft, second: Draft) -> float:
        if first not in self.vectors or second not in self.vectors:
            drafted = self.language.drafted
            since = max(i for i, draft in enumerate(drafted) if draft is second)
            texts = list(dict.fromkeys([first, *drafted[since:]]))
            self.vectors = dict(zip(texts, self.embed(texts), strict=True))
        return float(self.vectors[first] @ self.vectors[second])


class Candidates(list[Token]):
    """TextFooler iterates over a word's synonyms to try them, and indexes them only to keep one."""

    search: Search

    def __getitem__(self, index: Any) -> Any:
        token = super().__getitem__(index)
        self.search.keep(self.search.variant(token.number, token).keys)
        return token


class TextFooler(TextFoolerAttacker):
    def __init__(self, language: Language, victim: StockVictim, embed: Embed) -> None:
        """OpenAttack's defaults. Its own constructor would load TensorFlow."""
        self.search, self.tokenizer, self.substitute = language.search, language, language
        self.filter_words, self.token_unk = language.search.protected, UNKNOWN
        self.sim_predictor = Similarity(language, embed)
        self.import_score_threshold, self.sim_score_threshold, self.sim_score_window = -1, SIMILARITY_THRESHOLD, 15
        self.order: list[int] = []
        words = range(len(self.search.words))
        self.answers = victim.answers
        victim.tactic.expect([self.search.draft(self.search.kept), *(self.search.variant(i, UNKNOWN) for i in words)])
        victim.aim_first = victim.tactic.aims

    @cached_property
    def scores(self) -> np.ndarray:
        """The importance scores, which are a local variable of the loop."""
        first, probes = self.answers[0], np.array(self.answers[1:])
        aim, answers = first.argmax(), probes.argmax(axis=1)
        return first[aim] - probes[:, aim] + (answers != aim) * (probes.max(axis=1) - first[answers])

    def get_neighbours(self, word: Token, pos: str) -> Candidates:
        """Called once for each target, most wanted first."""
        self.order.append(word.number)
        self.search.rank(self.order, self.scores.tolist())
        candidates = Candidates(super().get_neighbours(word, pos))
        candidates.search = self.search
        return candidates


class PWWS(PWWSAttacker):
    def __init__(self, language: Language) -> None:
        super().__init__(language, language, UNKNOWN, language.search.protected)
        self.search = language.search
        self.gains: list[float] = []

    def get_saliency(self, clsf: StockVictim, sent: list[Token], goal: ClassifierGoal) -> np.ndarray:
        whole = self.search.draft(sent)
        expected = [*(self.search.variant(token.number, UNKNOWN) for token in sent), whole] if clsf.tactic.ranks else []
        for token in sent:
            if others := self.substitute(token, None):
                expected += [*(self.search.variant(token.number, other) for other, _ in others), whole]
        clsf.tactic.expect(expected)
        self.saliency = super().get_saliency(clsf, sent, goal) if clsf.tactic.ranks else np.zeros(len(sent))
        return self.saliency

    def get_wstar(self, clsf: StockVictim, sent: list[Token], idx: int, pos: str, goal: ClassifierGoal) -> Any:
        best, gain = super().get_wstar(clsf, sent, idx, pos, goal)
        if best != sent[idx] and not clsf.tactic.ranks:  # the synonym is paid for, but its place is made up
            gain = clsf.tactic.rng.random()
        self.gains.append(gain)
        if idx == len(sent) - 1:  # the loop now sorts by H, a local variable
            weights = np.exp(self.saliency - self.saliency.max())
            scores = (weights / weights.sum() * self.gains).tolist()
            self.search.rank(sorted(range(len(sent)), key=lambda i: -scores[i]), scores)
        return best, gain


class TextBugger(TextBuggerAttacker):
    def __init__(self, language: Language, tactic: Tactic, seed: int) -> None:
        super().__init__(True, language, language, language.search.protected)
        self.search, self.tactic = language.search, tactic
        # These methods draw from the module `random`. Run their own code with this run's generator.
        scope = {"random": random.Random(seed)}
        for name in ("bug_insert", "bug_delete", "bug_swap", "bug_sub_C"):
            setattr(self, name, MethodType(FunctionType(getattr(TextBuggerAttacker, name).__code__, scope), self))

    def get_word_importances(self, sentence_tokens: list[Token], clsf: StockVictim, goal: ClassifierGoal) -> list[int]:
        self.tactic.expect(self.search.variant(token.number, "") for token in sentence_tokens)
        order = super().get_word_importances(sentence_tokens, clsf, goal)
        self.search.rank(order, [1 - answer[goal.target] for answer in clsf.answers])
        return order

    def generateBugs(self, word: Token, *args: Any) -> dict[str, str]:
        bugs = super().generateBugs(word, *args)
        self.tactic.expect(self.search.variant(word.number, bug) for bug in bugs.values())
        return bugs


def run_attack(attack: str, tactic: Tactic, embed: Embed, seed: int, thesaurus: Thesaurus | None = None) -> bool:
    """Run one stock loop with fresh objects. Returns whether it claims a flip away from the tactic's label."""
    search, victim = tactic.search, StockVictim(tactic)
    language = Language(search, thesaurus)
    attackers: dict[str, Callable[[], Any]] = {
        "textfooler": lambda: TextFooler(language, victim, embed),
        "textbugger": lambda: TextBugger(language, tactic, seed),
        "pwws": lambda: PWWS(language),
    }
    goal = ClassifierGoal(tactic.label, targeted=False)
    return attackers[attack]().attack(victim, search.draft(search.kept), goal) is not None
