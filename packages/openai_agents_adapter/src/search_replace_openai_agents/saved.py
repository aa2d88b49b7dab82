"""Keep a run's state until the run ends, since the SDK's own saved state has no place for it.

Any tool may pause a run, and what resumes is a new run in the eyes of the hooks. It finds the state
again by its last edit call.
"""

import json
from collections.abc import MutableMapping
from hashlib import sha256
from typing import NamedTuple

from search_replace import Account

_MOST_RUNS = 10_000


class Saved(NamedTuple):
    state: str
    proposal: Account | None = None
    """The edits that wait for approval."""
    decision: str | None = None
    """The `Decision` that approves only a part of them."""


class Saves:
    def __init__(self, given: MutableMapping[str, str] | None) -> None:
        self._entries = {} if given is None else given
        self._is_own = given is None

    def get(self, key: str) -> Saved | None:
        return _read(self._entries.get(key))

    def take(self, key: str) -> Saved | None:
        return _read(self._entries.pop(key, None))

    def put(self, key: str, saved: Saved) -> None:
        self._entries[key] = json.dumps(saved._asdict())
        if self._is_own and len(self._entries) > _MOST_RUNS:  # Runs that never came to an end.
            self._entries.pop(next(iter(self._entries)), None)

    def key_for(self, call_id: str) -> str:
        """For a conversation that the server keeps, where a result comes without its call."""
        return next((key for key in list(self._entries) if key.rpartition(":")[0] == call_id), "")


def key_of(call_id: str, arguments: str) -> str:
    """Some servers use the same ids in every conversation."""
    return f"{call_id}:{sha256(ascii(arguments).encode()).hexdigest()[:16]}"


def _read(text: str | None) -> Saved | None:
    if text is None:
        return None
    fields = json.loads(text)
    # Release 0.2.0 stored a `Report`.
    return Saved(fields[0], fields[3]) if isinstance(fields, list) else Saved(**fields)
