"""Advance several attacks together, on one thread."""

from collections.abc import Iterator, Mapping

from greenlet import getcurrent, greenlet

from hwdemo.attacks.lane import Lane, Plan
from hwdemo.draws import Model
from hwdemo.record import Run


def race(models: Mapping[str, Model], plan: Plan) -> Iterator[tuple[Run, ...]]:
    """Yield every lane's state after each batch; the last yield is the result.

    The stock loops are plain blocking functions, so each runs in a greenlet that gives way before
    every batch. Greenlets belong to a thread: consume the iterator from one.
    """
    lanes = [Lane(name, model, plan, _give_way) for name, model in models.items()]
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


def _give_way() -> None:
    if parent := getcurrent().parent:
        parent.switch()
