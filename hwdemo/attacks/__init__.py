"""Attacks and their verdicts. They see a model only as texts in, probabilities out."""

from hwdemo.attacks import informed  # registers its attackers
from hwdemo.attacks.attackers import ATTACKERS, Attacker
from hwdemo.attacks.config import AttackConfig
from hwdemo.attacks.recipes import ATTACKS, Attack
from hwdemo.attacks.rules import EDIT_RULES
from hwdemo.attacks.space import DELETED, HIDDEN, Constraint, SearchSpace
