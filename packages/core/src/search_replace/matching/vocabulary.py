"""Which pieces of a file hold a word, or a word that starts or ends in a given way."""

from bisect import bisect_left, insort
from collections.abc import Set
from string import ascii_letters, digits
from typing import NamedTuple

from ..text.lines import common_length, common_length_at_end

_LETTERS = f"{ascii_letters}{digits}_"
_ONLY_LETTERS = bytes(byte if chr(byte) in _LETTERS else ord(" ") for byte in range(256))
_MOST_COMPLETIONS = 16
_NOWHERE: Set[int] = frozenset()


def _words(text: str) -> list[str]:
    """The runs of ASCII letters. This is several times faster than a regular expression."""
    return text.encode("ascii", "replace").translate(_ONLY_LETTERS).decode().split()


class Clue(NamedTuple):
    """A part of a text, and all the pieces that may hold it."""

    word: str
    holders: Set[int]


class Vocabulary:
    """It never forgets, so a piece that it names may have lost the word."""

    def __init__(self) -> None:
        self._texts: dict[int, str] = {}
        self._holders: dict[str, set[int]] = {}
        self._sorted: dict[int, list[str]] = {}
        """The words spelled forwards (1) and backwards (-1), once either is needed."""

    def update(self, piece: int, text: str) -> None:
        """Take in what a piece holds now. Only the words that have changed are read."""
        old, self._texts[piece] = self._texts.get(piece, ""), text
        head, tail = common_length(old, text), common_length_at_end(old, text)
        low = len(text[:head].rstrip(_LETTERS))
        high = len(text) - len(text[max(head, len(text) - tail) :].lstrip(_LETTERS))
        for word in set(_words(text[low:high])):
            if word in self._holders:
                self._holders[word].add(piece)
                continue
            self._holders[word] = {piece}
            for step, words in self._sorted.items():
                insort(words, word[::step])

    def rarest(self, text: str, *, is_substring: bool = False) -> Clue | None:
        """The best clue to where `text` stands. A substring may start and end inside words."""
        # An accent may be written in two ways, so only plain lines are evidence.
        lines = text if text.isascii() else "\n".join(filter(str.isascii, text.split("\n")))
        words = _words(lines)
        head = is_substring and bool(words) and lines.startswith(words[0])
        tail = is_substring and bool(words) and lines.endswith(words[-1])
        best = None
        for word in words[head : len(words) - tail]:
            holders = self._holders.get(word, _NOWHERE)
            if best is None or len(holders) < len(best[1]):
                best = word, holders
        for is_cut, at, step in ((head, 0, -1), (tail, -1, 1)):
            if is_cut and lines != words[0] and (best is None or len(best[1]) > 1):
                clue = self._completed(words[at], step)
                if clue and (best is None or len(clue.holders) < len(best[1])):
                    best = clue
        return best and Clue(*best)

    def _completed(self, part: str, step: int) -> Clue | None:
        """For the words that start with `part`, or end with it. None if they are many."""
        if step not in self._sorted:
            self._sorted[step] = sorted(word[::step] for word in self._holders)
        words, start = self._sorted[step], part[::step]
        low, high = bisect_left(words, start), bisect_left(words, start + "~")
        if high - low > _MOST_COMPLETIONS:
            return None
        holders = [self._holders[word[::step]] for word in words[low:high]]
        is_rare = sum(map(len, holders)) <= _MOST_COMPLETIONS
        return Clue(part, set().union(*holders)) if is_rare else None
