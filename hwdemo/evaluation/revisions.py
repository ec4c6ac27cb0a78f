"""Which code measured a stored row. A row is reused only under the same revision of every part that decided it.

revisions.json numbers the revisions of hwdemo's own parts, so that a release which only rearranges code still resumes.
Code that it does not list, such as an edited beam search or a user's own attack, is known by its digest.
"""

import json
from collections import ChainMap
from functools import cache
from importlib.metadata import version
from itertools import product, starmap
from pathlib import Path

from hwdemo.attacks import ATTACKERS, ATTACKS, EDIT_RULES
from hwdemo.core import digest
from hwdemo.evaluation.code_digest import code_digest
from hwdemo.evaluation.scoring import attack_row, clean_shares
from hwdemo.models import MODELS
from hwdemo.models.baselines import NETWORKS
from hwdemo.models.classifier import Classifier
from hwdemo.models.constraint_models import constraint_models
from hwdemo.models.loading import load_classifier
from hwdemo.models.outside import from_function
from hwdemo.text.lexicon import SYNONYM_TABLE, WORD_TABLE

LISTED = Path(__file__).with_name("revisions.json")
WORD_LIBRARIES = ("HanTa", "lemminflect", "OpenAttack")

Parts = dict[str, tuple[object, ...]]  # a part's name -> the objects from which `code_digest` starts


def of_model(name: str, kind: type = Classifier) -> Parts:
    """The parts that decide a model's answers, and their score with no attack. `kind` is the model's class."""
    words = digest(repr([version(library) for library in WORD_LIBRARIES]).encode(), [WORD_TABLE, SYNONYM_TABLE])
    code = (MODELS[name], load_classifier, NETWORKS.get(name)) if kind is Classifier else (kind, from_function)
    return {"words": (words.encode(),), "scoring": (clean_shares,), f"model {name}": code}


def of_attack(attack: str, attacker: str, edits: str) -> Parts:
    return {
        "attacking": (attack_row, constraint_models),
        f"attack {attack}": (ATTACKS[attack],),
        f"attacker {attacker}": (ATTACKERS[attacker],),
        f"edits {edits}": (EDIT_RULES[edits],),
    }


def every_digest() -> dict[str, str]:
    found = [*starmap(of_attack, product(ATTACKS, ATTACKERS, EDIT_RULES)), *map(of_model, MODELS)]
    return {name: code_digest(*roots) for name, roots in ChainMap(*found).items()}


@cache
def listed() -> dict[str, tuple[int, str]]:
    """Each part's revision, and the digest of its code."""
    return {name: tuple(entry) for name, entry in json.loads(LISTED.read_bytes()).items()}


def numbered(parts: Parts) -> dict[str, int | str]:
    """Each part's revision or, if its code is not the listed one, its digest."""
    known = {(name, found): revision for name, (revision, found) in listed().items()}
    digests = {name: code_digest(*roots) for name, roots in parts.items()}
    return {name: known.get((name, found), found) for name, found in digests.items()}
