"""How often some lines stand in a text, whitespace aside, for a reply that may ask many times."""

from collections import defaultdict
from functools import cached_property
from itertools import islice

from ..matching.budget import Budget
from ..strategies import whitespace
from ..text.lines import normalized_lines

_ASKED_BEFORE_INDEXING = 16
_RARE = 64


class Quotes:
    def __init__(self, text: str) -> None:
        self._text, self._budget = text, Budget(1, len(text))
        self._counts: dict[str, int] = {}

    def count(self, search: str) -> int:
        """0, 1, or 2 for more."""
        if search not in self._counts:
            is_early = len(self._counts) < _ASKED_BEFORE_INDEXING
            self._counts[search] = self._searched(search) if is_early else self._looked_up(search)
        return self._counts[search]

    def _searched(self, search: str) -> int:
        return len(list(islice(whitespace.spans(self._text, search), 2)))

    def _looked_up(self, search: str) -> int:
        wanted = normalized_lines(search)
        if not wanted:
            return 0
        at = min(range(len(wanted)), key=lambda at: len(self._numbers[wanted[at]]))
        if len(self._numbers[wanted[at]]) > _RARE:
            self._budget.admit()
            self._budget.spend(is_quick=False)
            return self._searched(search)
        starts = (number - at for number in self._numbers[wanted[at]] if number >= at)
        return min(2, sum(self._lines[start : start + len(wanted)] == wanted for start in starts))

    @cached_property
    def _lines(self) -> list[str]:
        return normalized_lines(self._text)

    @cached_property
    def _numbers(self) -> defaultdict[str, list[int]]:
        numbers = defaultdict(list)
        for number, line in enumerate(self._lines):
            numbers[line].append(number)
        return numbers
