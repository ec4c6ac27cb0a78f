"""Attacks and their verdicts. A model is seen here only as texts -> probabilities."""

from hwdemo.attacks.attackers import ATTACKERS, Attacker
from hwdemo.attacks.constraints import Constraint
from hwdemo.attacks.lane import Lane
from hwdemo.attacks.moves import Moves
from hwdemo.attacks.plan import Plan
from hwdemo.attacks.recipe import Attack
from hwdemo.attacks.registry import ATTACKS
from hwdemo.attacks.rules import EDIT_RULES
