"""The attacks. Each is a search, a source of candidates and a list of constraints."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from zlib import crc32

from hwdemo.attacks.attackers import Search
from hwdemo.attacks.beam import beam_search
from hwdemo.attacks.constraints import PlainWords, StopWords
from hwdemo.attacks.decisions import decision_search
from hwdemo.attacks.deep import deep_search
from hwdemo.attacks.open_attack import PWWS, TextBugger, TextFooler
from hwdemo.attacks.searching import QUERIES
from hwdemo.attacks.space import Candidates, Constraint, SearchSpace
from hwdemo.core import Registry
from hwdemo.text.typos import usual_typos
from hwdemo.text.words import written

BEAM_TYPOS = 6  # typos that the beam search tries for each word


@dataclass(frozen=True, kw_only=True)
class Attack:
    name: str
    title: str
    description: str
    score: str  # tells a reader what a word's score in the ranking means
    search: Search
    candidates: Candidates
    constraints: tuple[Constraint, ...]
    probes_by_deleting: bool = False  # otherwise it hides a word to probe it
    has_button: bool = True  # on the page; a link can run any attack
    budget: int | None = None  # its default, for a search that could go on for long


def _synonyms_and_typos(space: SearchSpace, index: int) -> list[str]:
    allowed = (typo for typo in usual_typos(space.original[index]) if space.allows(index, typo))
    return [*space.synonyms(index), *islice(allowed, BEAM_TYPOS)]


def _synonyms_and_every_typo(space: SearchSpace, index: int) -> Iterable[str]:
    """The usual kinds of typo come first, and then the rest in a fixed order that mixes them."""
    others = sorted(space.typos(index), key=lambda typo: crc32(typo.encode()))
    return dict.fromkeys([*space.synonyms(index), *usual_typos(space.original[index]), *others])


def list_candidates(space: SearchSpace) -> list[dict[str, str | int | list[str]]]:
    """Each target with its synonyms and its allowed typos, written in its letter case."""
    space.find_synonyms(space.targets)
    return [
        {
            "word": word.text,
            "start": word.start,
            "end": word.end,
            "synonyms": [written(word, new) for new in space.synonyms(i)],
            "typos": [written(word, new) for new in space.typos(i)],
        }
        for i, word in ((i, space.words[i]) for i in space.targets)
    ]


_CONTENT_WORDS = (PlainWords(), StopWords())
_as_in_the_paper = partial(Attack, candidates=SearchSpace.synonyms, constraints=_CONTENT_WORDS)

ATTACKS: Registry[Attack] = Registry(
    _as_in_the_paper(
        name="textfooler",
        title="TextFooler",
        description="TextFooler hides each word to find the important ones, then swaps them for close synonyms.",
        score="how far confidence falls when the word is hidden",
        search=TextFooler.search,
    ),
    _as_in_the_paper(
        name="textbugger",
        title="TextBugger",
        description="TextBugger deletes each word to find the important ones, then puts typos in them.",
        score="the chance of another answer when the word is deleted",
        search=TextBugger.search,
        probes_by_deleting=True,
    ),
    _as_in_the_paper(
        name="pwws",
        title="PWWS",
        description="PWWS tries every synonym of every word first, then makes the most damaging swaps.",
        score="the word’s weight times the damage of its best synonym",
        search=PWWS.search,
    ),
    Attack(
        name="beam",
        title="Beam",
        description="Our own attack tries synonyms and typos on several texts at once, then drops needless edits.",
        score="how far the odds fall when the word is hidden",
        search=beam_search,
        candidates=_synonyms_and_typos,
        constraints=_CONTENT_WORDS,
        has_button=False,
    ),
    Attack(
        name="deep",
        title="Deep",
        description="Our strongest attack tries every synonym and allowed typo, in several rounds. It takes longer.",
        score="how far the odds fall when the word is hidden",
        search=deep_search,
        candidates=_synonyms_and_every_typo,
        constraints=_CONTENT_WORDS,
        budget=QUERIES,
    ),
    Attack(
        name="decisions",
        title="Decisions only",
        description="Our attack on hidden scores edits many words until the answer flips, then takes edits away.",
        score="the order of the text, since it reads no scores",
        search=decision_search,
        candidates=_synonyms_and_every_typo,
        constraints=_CONTENT_WORDS,
        has_button=False,
        budget=QUERIES,
    ),
)
