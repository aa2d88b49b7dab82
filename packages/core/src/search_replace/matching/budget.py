"""A limit on the searches of a whole file, whose cost is the edits times the file's size."""

from ..errors import TargetError

_MOST_CHARACTERS_READ = 30_000_000
_ALWAYS_ALLOWED = 64
_FAIR_SAMPLE = 16
_QUICK_SEARCHES_FOR_ONE = 10


class TooManySearches(TargetError):
    """A `Budget` is spent."""


def _most_searches(size: int) -> int:
    return max(_ALWAYS_ALLOWED, _MOST_CHARACTERS_READ // (size + 1))


class Budget:
    """For one reply's hunks in one file."""

    def __init__(self, hunks: int, size: int, *, are_all_slow: bool = False) -> None:
        self._hunks, self._begun, self._slow, self._quick = hunks, 0, 0, 0
        self._most = _most_searches(size)
        self._is_exceeded = are_all_slow and hunks > self._most

    def admit(self) -> None:
        """Refuse this hunk and all later ones, if the rate so far would pass the limit."""
        self._begun += 1
        spent = self._slow + self._quick / _QUICK_SEARCHES_FOR_ONE
        if spent > _FAIR_SAMPLE and spent * max(1, self._hunks / self._begun) > self._most:
            self._is_exceeded = True
        if self._is_exceeded:
            raise TooManySearches(
                "too many of these edits need a pass over the whole file, which is large. "
                f"Send at most {self._most} at once"
            )

    def note_size(self, size: int) -> None:
        """A file that its edits have made larger allows fewer searches."""
        self._most = min(self._most, _most_searches(size))

    def spend(self, *, is_quick: bool) -> None:
        self._quick += is_quick
        self._slow += not is_quick
