"""The options of an attack. Every interface makes one `AttackConfig`, which is then passed on whole."""

from collections.abc import Sequence
from dataclasses import dataclass

from hwdemo.core.checks import ATTACKER_DRAWS
from hwdemo.text.thesaurus import WORDNET, Thesaurus

PROBES = ("unk", "mask")


@dataclass(frozen=True)
class AttackConfig:
    attack: str = "pwws"  # a name in ATTACKS
    attacker: str = "standard"  # in ATTACKERS
    edits: str = "meaning"  # in EDIT_RULES
    budget: int | None = None  # the most queries to one model
    seed: int = 0
    attacker_draws: int = ATTACKER_DRAWS
    probe: str = "unk"  # the token that hides a word
    synonyms: Thesaurus | None = None  # the user's own, in the place of WordNet's
    draws: int | None = None  # fresh draws for a random model's verdict; None stops as soon as it is decided
    protect: Sequence[str] = ()  # words and phrases that must stay
    # For the audit: search if a random model is right in more than this share of draws, though most are wrong.
    search_above: float = 1.0

    @property
    def synonyms_name(self) -> str:
        """How records and results name the synonyms."""
        return self.synonyms.fingerprint if self.synonyms else WORDNET
