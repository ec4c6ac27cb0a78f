"""Every attack, with all that is particular to it."""

from functools import partial

from hwdemo.attacks.beam import beam_search
from hwdemo.attacks.constraints import PlainWords, StopWords
from hwdemo.attacks.recipe import Attack
from hwdemo.core import Registry, lazy

_CONTENT_WORDS = (PlainWords(), StopWords())
_as_in_the_paper = partial(Attack, candidates=lazy("hwdemo.attacks.candidates:synonyms"), constraints=_CONTENT_WORDS)

ATTACKS: Registry[Attack] = Registry(
    _as_in_the_paper(
        name="textfooler",
        title="TextFooler",
        description="TextFooler hides each word to find the important ones, then swaps them for close synonyms.",
        score="how far confidence falls when the word is hidden",
        search=lazy("hwdemo.attacks.open_attack:TextFooler.search"),
        flees_first_draw=True,
    ),
    _as_in_the_paper(
        name="textbugger",
        title="TextBugger",
        description="TextBugger deletes each word to find the important ones, then puts typos in them.",
        score="the chance of another answer when the word is deleted",
        search=lazy("hwdemo.attacks.open_attack:TextBugger.search"),
        probes_by_deleting=True,
    ),
    _as_in_the_paper(
        name="pwws",
        title="PWWS",
        description="PWWS tries every synonym of every word first, then makes the most damaging swaps.",
        score="the word’s weight times the damage of its best synonym",
        search=lazy("hwdemo.attacks.open_attack:PWWS.search"),
    ),
    Attack(
        name="beam",
        title="Beam",
        description="Our own attack tries synonyms and typos on several texts at once, then drops needless edits.",
        score="how far the odds fall when the word is hidden",
        search=beam_search,
        candidates=lazy("hwdemo.attacks.candidates:synonyms_and_typos"),
        constraints=_CONTENT_WORDS,
    ),
)
