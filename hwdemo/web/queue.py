"""A bounded queue for the models."""

from collections import Counter
from dataclasses import dataclass
from threading import Condition

from hwdemo.core import Cancel, HwdemoError
from hwdemo.core.limits import MOST_WAITING

AT_ONCE = 4  # runs that share the cores, batch by batch
EACH_VISITOR = 2  # of those, so that nobody takes them all
BUSY = "The demo is busy and its queue is full. Please try again in a minute."


@dataclass(eq=False)
class Ticket:
    visitor: object


class Queue:
    """First come, first served. Nobody is served until it opens."""

    def __init__(self, most_waiting: int = MOST_WAITING) -> None:
        self.most_waiting, self.is_open = most_waiting, False
        self._waiting: list[Ticket] = []
        self._served: list[Ticket] = []
        self._changed = Condition()

    def open(self) -> None:
        with self._changed:
            self.is_open = True
            self._call_next()

    def join(self, visitor: object) -> Ticket:
        with self._changed:
            self._waiting.append(ticket := Ticket(visitor))
            self._call_next()
            if len(self._waiting) > self.most_waiting:
                self._waiting.remove(ticket)
                raise HwdemoError(BUSY)
        return ticket

    def rejoin(self, ticket: Ticket) -> None:
        """From being served to the back of the queue. Whoever was first takes its place, so there is room."""
        with self._changed:
            self._served.remove(ticket)
            self._waiting.append(ticket)
            self._call_next()

    def place(self, ticket: Ticket) -> int:
        """From 1; 0 once it has left the queue."""
        with self._changed:
            return self._waiting.index(ticket) + 1 if ticket in self._waiting else 0

    def wait(self, ticket: Ticket, cancel: Cancel) -> bool:
        """Whether its turn came."""
        with self._changed:
            while ticket in self._waiting and not cancel.is_set():
                self._changed.wait(0.1)
            return ticket in self._served

    def leave(self, ticket: Ticket) -> None:
        with self._changed:
            (self._served if ticket in self._served else self._waiting).remove(ticket)
            self._call_next()

    def _call_next(self) -> None:
        for ticket in list(self._waiting):
            held = Counter(other.visitor for other in self._served)
            if self.is_open and len(self._served) < AT_ONCE and held[ticket.visitor] < EACH_VISITOR:
                self._waiting.remove(ticket)
                self._served.append(ticket)
        self._changed.notify_all()
