"""Stored rows are reused exactly as long as the code that decided them stays the same."""

import ast
from dataclasses import replace
from pathlib import Path

import pytest
from toys import SWAP_ALL, swap_all

from hwdemo.attacks import ATTACKS, Constraint
from hwdemo.attacks.synonyms import FITTED
from hwdemo.core.files import PACKAGE
from hwdemo.evaluation import code_digest, revisions
from hwdemo.evaluation.migration import migrate_setup


def test_the_list_of_revisions_is_that_of_this_code():
    listed = {name: digest for name, (_, digest) in revisions.listed().items()}
    assert revisions.every_digest() == listed, (
        "Run python scripts/record_revisions.py, and name any part whose outcomes changed."
    )


@pytest.mark.parametrize(
    ("file", "old", "new", "parts"),
    [
        ("attacks/beam.py", "WIDTH = 3", "WIDTH = 2", {"attack beam"}),
        ("attacks/beam.py", "beam[best] < 0", "beam[best] <= 0", {"attack beam"}),
        ("text/typos.py", '{"o": "0"', '{"o": "e"', {"attack beam", "attack deep", "attack decisions"}),
        ("attacks/open_attack.py", "BUG_TRIES = 8", "BUG_TRIES = 9", {"attack textbugger"}),
        ("attacks/open_attack.py", "THRESHOLD = 0.5", "THRESHOLD = 0.8", {"attack textfooler"}),
        ("attacks/synonyms.py", "GUESSES = 300", "GUESSES = 30", {"edits meaning"}),
        ("attacks/informed.py", "TYPOS = 128", "TYPOS = 1", {"attacker informed", "attacker two_slips"}),
        ("attacks/attackers.py", "NAGS = 100", "NAGS = 10", {"attacker nagging"}),
        ("text/restoration.py", "UNSURE = 0.1", "UNSURE = 0.2", {"model hardened"}),
        ("text/readings.py", "NAME = 300", "NAME = 30", {"model hardened"}),
        ("models/rewriters.py", "len(words) // 4", "len(words) // 3", {"model rse"}),
        ("models/baselines.py", "SPAN = 0.1", "SPAN = 0.2", {"model hiddencut"}),
        ("models/auxiliary.py", "TOKENS = 1536", "TOKENS = 512", {"attacking", "model hardened"}),
        ("attacks/verdict.py", "low > 0.5", "low > 0.6", {"attacking"}),
        ("training/objectives.py", "CLEAN_WEIGHT = 0.4", "CLEAN_WEIGHT = 0.5", set()),
        ("attacks/searching.py", "One edit always stays.", "One edit stays.", set()),
        ("attacks/beam.py", "WIDTH = 3", "UNUSED = 1  # a remark\nWIDTH = 3", set()),
        ("attacks/beam.py", "space: SearchSpace) -> bool:", "space: object) -> int:", set()),
        ("attacks/attackers.py", "The model never slipped.", "It never slipped.", set()),
        ("views/wording.py", "QUOTED = 48", "QUOTED = 50", set()),
    ],
)
def test_an_edit_changes_the_parts_that_it_decides_and_no_other(monkeypatch, file, old, new, parts):
    before = {name: digest for name, (_, digest) in revisions.listed().items()}
    parse, source = code_digest._parse, (PACKAGE / file).read_text(encoding="utf-8")
    assert old in source
    edited = ast.parse(source.replace(old, new))
    monkeypatch.setattr(code_digest, "_parse", lambda path: edited if Path(path) == PACKAGE / file else parse(path))
    assert {name for name, digest in revisions.every_digest().items() if digest != before[name]} == parts


def test_other_weights_of_the_synonym_scorer_are_other_rules(monkeypatch):
    monkeypatch.setitem(FITTED.weights, "distance", -9.0)
    assert revisions.every_digest()["edits meaning"] != revisions.listed()["edits meaning"][1]


def test_edited_code_is_known_by_its_digest_and_listed_code_by_its_revision():
    beam = ATTACKS["beam"]
    assert revisions.numbered({"attack beam": (beam,)}) == {"attack beam": revisions.listed()["attack beam"][0]}
    edited = replace(beam, constraints=())
    assert revisions.numbered({"attack beam": (edited,)}) == {"attack beam": code_digest.code_digest(edited)}


WORDS, UNUSED = ["a"], 1


def offering(limit):
    return lambda moves, index: (word for word in WORDS[:limit])


class Banning(Constraint):
    def __init__(self, *words):
        self.words = set(words)


def test_a_users_own_attack_is_covered_with_the_values_that_it_uses(monkeypatch):
    def digest(limit=1, banned="x"):
        return code_digest.code_digest(replace(SWAP_ALL, candidates=offering(limit), constraints=(Banning(banned),)))

    first = digest()
    monkeypatch.setitem(globals(), "UNUSED", 2)
    assert digest() == first and len({first, digest(limit=2), digest(banned="y")}) == 3
    monkeypatch.setitem(globals(), "WORDS", ["b"])
    assert digest() != first
    assert code_digest.code_digest(offering) != code_digest.code_digest(swap_all)
    with_no_source = eval("lambda moves, i: []")
    assert code_digest.code_digest(with_no_source) != code_digest.code_digest(with_no_source)


@pytest.mark.parametrize(
    ("stored", "revision"),
    [({}, 1), ({"budget": 9}, 1), ({"similarity_threshold": 0.8}, 0), ({"attack": "beam", "budget": 9}, 0)],
)
def test_a_set_up_without_revisions_gets_the_first_only_if_that_measures_the_same(stored, revision):
    fields = migrate_setup({"model": "noise", "attack": "pwws", "attacker": "transfer"} | stored, attacked=True)
    assert set(fields["code"].values()) == {revision} and {"model orig", "edits paper"} < fields["code"].keys()
