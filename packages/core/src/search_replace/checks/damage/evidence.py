"""The new text of an edit in its setting, and how strongly it can show a damage."""

import re
from enum import IntEnum
from typing import NamedTuple

from ...text.lines import split


class Evidence(IntEnum):
    NONE = 0
    SIGN = 1
    PROOF = 2


class NewText(NamedTuple):
    """What an edit would write over `old`, in a file that holds `file`."""

    path: str
    file: str
    old: str
    new: str

    def added_with(self, pattern: str) -> list[str]:
        """The lines that hold `pattern` and are not kept from `old`."""
        kept = set(split(self.old))
        return [x for x in split(self.new) if x not in kept and re.search(pattern, x)]

    def file_lacks(self, pattern: str) -> bool:
        return re.search(pattern, self.file) is None
