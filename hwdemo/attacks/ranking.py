"""An attack's first stage alone."""

from contextlib import suppress

from hwdemo.attacks.lane import Plan
from hwdemo.attacks.victim import Stopped
from hwdemo.draws import Model
from hwdemo.record import Target


def rank_targets(model: Model, plan: Plan, label: int) -> tuple[Target, ...]:
    """The stock loop, ended at the first batch after its ranking."""

    def pause() -> None:
        if search.ranking_queries is not None or plan.cancel.is_set():
            raise Stopped("cancelled")

    search = plan.search(model, pause)
    with suppress(Stopped):
        plan.run_loop(search, label)
    return search.ranking
