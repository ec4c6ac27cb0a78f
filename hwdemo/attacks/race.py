"""Advance several attacks together, on one thread."""

from collections.abc import Iterator, Mapping

from greenlet import getcurrent, greenlet

from hwdemo.attacks.lane import Lane
from hwdemo.attacks.plan import Plan
from hwdemo.core import Model, Run


def race(models: Mapping[str, Model], plan: Plan) -> Iterator[tuple[Run, ...]]:
    """Yield every lane's state after each batch; the last yield is the result.

    Searches are plain blocking functions, so each runs in a greenlet that yields before
    every batch. Greenlets belong to a thread: consume the iterator from one.
    """
    lanes = [Lane(name, model, plan, _switch_to_race) for name, model in models.items()]
    runners = [greenlet(lane.run) for lane in lanes]
    runs = [lane.snapshot() for lane in lanes]
    try:
        yield tuple(runs)
        while waiting := [i for i in range(len(lanes)) if not runners[i].dead]:
            # Whoever has asked least goes next, but a finished attack gets its verdict at once.
            turn = min(
                waiting,
                key=lambda i: (runs[i].stage not in ("reading", "judging"), runs[i].queries + runs[i].source_queries),
            )
            runners[turn].parent = getcurrent()
            runners[turn].switch()
            runs[turn] = lanes[turn].snapshot()
            yield tuple(runs)
    finally:
        # Each runner refers to its thread's main greenlet. If a reference cycle keeps that past
        # the end of the thread, the garbage collector can crash on it.
        runners.clear()


def _switch_to_race() -> None:
    if parent := getcurrent().parent:
        parent.switch()
