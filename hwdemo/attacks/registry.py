"""Every attack, with all that is particular to it."""

from functools import partial

from hwdemo.attacks.constraints import PlainWords, StopWords
from hwdemo.attacks.recipe import Attack
from hwdemo.core import Registry, lazy

_as_in_the_paper = partial(
    Attack, candidates=lazy("hwdemo.attacks.candidates:synonyms_for"), constraints=(PlainWords(), StopWords())
)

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
)
