"""The edits that a parser has read, as the prose between them is compared with them."""

from collections.abc import Iterable
from functools import cached_property

from ..text.endings import Endings
from ..text.lines import normalized_lines
from ..types import Edit, as_block


class ReadEdits:
    """A reply may have as many passages as edits, so each fact is worked out once."""

    def __init__(self, edits: Iterable[Edit] = ()) -> None:
        self._edits = list(edits)

    @cached_property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(edit.path for edit in self._edits))

    def has_file(self, name: str) -> bool:
        """Whether `name` is one of the paths, with or without its folders."""
        return bool(self._endings.paths_for(name))

    @cached_property
    def _endings(self) -> Endings:
        return Endings(self.paths)

    @cached_property
    def lines(self) -> set[str]:
        """Those that the edits quote or write."""
        sides = (f"{block.original}\n{block.updated}" for block in map(as_block, self._edits))
        return {line for text in sides for line in normalized_lines(text)}
