"""The threads of one process take turns in the order they came, and sleep until theirs."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Event, Lock
from time import monotonic

from ...threads import wait_for


@dataclass
class _Queue:
    waiting: deque[Event] = field(default_factory=deque)
    """The first has the turn."""
    since: float = field(default_factory=monotonic)
    """When it got the turn."""


_queues: dict[tuple[int, str], _Queue] = {}
_changing = Lock()


@contextmanager
def turn(name: str, timeout: float) -> Iterator[None]:
    """Raises `TimeoutError` if one turn lasts that long. A long queue that moves is no error."""
    key, mine, came = (os.getpid(), name), Event(), monotonic()  # A forked child starts afresh.
    with _changing:
        queue = _queues.setdefault(key, _Queue())
        queue.waiting.append(mine)
        queue.waiting[0].set()
    try:
        while not wait_for(mine, max(came, queue.since) + timeout - monotonic()):
            if monotonic() >= max(came, queue.since) + timeout:
                raise TimeoutError
        yield
    finally:
        with _changing:
            if queue.waiting[0] is mine:
                queue.since = monotonic()
            queue.waiting.remove(mine)
            if queue.waiting:
                queue.waiting[0].set()
            else:
                del _queues[key]
