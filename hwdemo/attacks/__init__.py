"""Attacks and their verdicts. A model is seen here only as texts -> probabilities."""

from hwdemo.attacks.attackers import ATTACKERS, Attacker
from hwdemo.attacks.lane import Lane
from hwdemo.attacks.plan import Plan
from hwdemo.attacks.recipe import Attack, Constraint, Moves
from hwdemo.attacks.registry import ATTACKS
