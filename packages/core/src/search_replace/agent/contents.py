"""One flow's recent files by fingerprint, to make diffs from."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from ..text.codec import fingerprint

_MOST_BYTES = 64 * 2**20


@dataclass
class Memory:
    """Serves all the roots of a flow, within one limit."""

    files: OrderedDict[tuple[Hashable, str], bytes] = field(default_factory=OrderedDict)
    size: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


class Contents(NamedTuple):
    """It finds only the files of its own root."""

    memory: Memory
    root: Hashable = None

    def remember(self, data: bytes | None) -> str:
        name, memory = fingerprint(data), self.memory
        with memory.lock:
            if data is not None:
                memory.size += len(data) - len(memory.files.pop((self.root, name), b""))
                memory.files[self.root, name] = data
            while memory.size > _MOST_BYTES:
                memory.size -= len(memory.files.popitem(last=False)[1])
        return name

    def get(self, name: str) -> bytes | None:
        return self.memory.files.get((self.root, name))
