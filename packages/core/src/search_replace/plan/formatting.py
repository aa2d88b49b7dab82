"""Of a formatter's changes to a file, keep those that touch the edit."""

import re
from collections.abc import Iterator, Sequence

from ..text.lines import differences, join, split

_Stretch = tuple[int, int, int, int]


def touching(before: str, edited: str, formatted: str) -> list[tuple[int, int, str]]:
    """The lines of `edited` to replace, each as its start, its stop and its new text."""
    lines, new = split(edited), split(formatted)
    edits = [(start, stop) for _, _, start, stop in differences(split(before), lines)]
    kept = []
    for stretch in differences(lines, new):
        for start, stop, low, high in _pieces(lines, new, stretch):
            # The blank lines beside an edit belong to it too.
            reach = (
                0 if "".join((*lines[start:stop], *new[low:high])).strip() and stop > start else 1
            )
            if any(start - reach < last and first < stop + reach for first, last in edits):
                kept.append((start, stop, join(new[low:high])))
    return kept


def is_same_code(text: str, formatted: str) -> bool:
    """A command that formats in place prints a summary, or nothing, and that is not the file."""
    words = set(re.findall(r"\w+", text.lower()))
    return 2 * len(words.intersection(re.findall(r"\w+", formatted.lower()))) >= len(words)


def _pieces(old: Sequence[str], new: Sequence[str], stretch: _Stretch) -> Iterator[_Stretch]:
    """Cut where both sides start a line after the same letters, so that neighbours stay apart."""
    start, stop, low, high = stretch
    cuts = _line_starts(new, low, high)
    for letters, at in _line_starts(old, start, stop).items():
        if letters in cuts and (at, cuts[letters]) != (start, low):
            yield from _without_gap(old, new, (start, at, low, cuts[letters]))
            start, low = at, cuts[letters]
    yield from _without_gap(old, new, (start, stop, low, high))


def _without_gap(old: Sequence[str], new: Sequence[str], piece: _Stretch) -> Iterator[_Stretch]:
    """The blank lines at its end are a piece of their own, since they touch what follows too."""
    start, stop, low, high = piece
    old_gap, new_gap = stop, high
    while old_gap > start and not old[old_gap - 1].strip():
        old_gap -= 1
    while new_gap > low and not new[new_gap - 1].strip():
        new_gap -= 1
    yield start, old_gap, low, new_gap
    yield old_gap, stop, new_gap, high


def _line_starts(lines: Sequence[str], start: int, stop: int) -> dict[int, int]:
    """Each line that has letters, by a hash of all the letters before it."""
    starts, letters = {}, 0
    for at in range(start, stop):
        for index, letter in enumerate(re.findall(r"\w", lines[at].lower())):
            if index == 0:
                starts[letters] = at
            letters = hash((letters, letter))
    return starts
