"""What every lane of a race shares, and running its search on one model."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from threading import Event

from hwdemo.attacks.attackers import ATTACKERS
from hwdemo.attacks.recipe import Moves
from hwdemo.attacks.registry import ATTACKS
from hwdemo.attacks.state import EditState
from hwdemo.attacks.victim import Stopped, Victim
from hwdemo.core import DRAWS, Cancel, Embed, Input, Model, Target
from hwdemo.core.limits import ATTACKER_DRAWS
from hwdemo.text.thesaurus import Thesaurus


@dataclass(frozen=True)
class Plan:
    text: str
    attack: str
    embed: Embed
    label: str | None = None
    budget: int | None = None
    seed: int = 0
    draws: int = DRAWS
    cancel: Cancel = field(default_factory=Event)
    premise: str | None = None
    attacker: str = "standard"
    attacker_draws: int = ATTACKER_DRAWS
    probe: str = "unk"
    synonyms: Thesaurus | None = None
    source: Model | None = None  # for an attacker who searches on another model

    @cached_property
    def targets(self) -> list[int]:
        return ATTACKS[self.attack].targets(self.text)

    def new_state(self, model: Model, pause: Callable[[], None]) -> EditState:
        victim = Victim(model, self.seed, self.budget, pause, mask=self.probe == "mask")
        return EditState(Input(self.text, self.premise), model.labels, victim, self.targets)

    def search(self, state: EditState, label: int) -> bool:
        """Whether the attacker claims a flip away from `label`."""
        attack = ATTACKS[self.attack]
        moves = Moves(state, cache(attack.candidates(self.text, self.synonyms)), attack.constraints, self.embed)
        attacker = ATTACKERS[self.attacker](state, label, self.seed, self.attacker_draws)
        return attacker.attack(lambda asking: attack.search(asking, moves))

    def rank_targets(self, model: Model, label: int) -> tuple[Target, ...]:
        """The ranking stage alone: the search is ended at the first batch after it."""

        def pause() -> None:
            if state.ranking_queries is not None or self.cancel.is_set():
                raise Stopped("cancelled")

        state = self.new_state(model, pause)
        with suppress(Stopped):
            self.search(state, label)
        return state.ranking
