"""What a strategy is given and yields, and the rule that keeps an edit from applying twice."""

import re
from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from ..text.lines import has_word, lines_down, lines_up, nonblank_lines, squeeze
from .reindent.nesting import width

# Only a REPLACE made of one repeated line holds its SEARCH more often than this.
MOST_REPEATS = 64


class Query(NamedTuple):
    path: str
    text: str
    search: str
    replace: str


class Match(NamedTuple):
    start: int
    end: int
    replacement: str | None
    """None when the place is certain but the form of its new lines is not."""
    done: bool = False
    """The file already has this change."""
    guess: bool = False
    """Another reading is possible, so the edit is refused if the file then does not parse."""
    damage: str = ""
    """What had to be undone in SEARCH to find it."""


class Strategy(NamedTuple):
    name: str
    find: Callable[[Query], Iterator[Match]]
    note: str | None = None
    """The id of the note on an edit that was found this way."""
    as_sent: bool = False
    """It finds only text that stands in the file character for character."""
    same_lines: bool = False
    """It finds SEARCH's own lines, whole and with none between them."""
    raw: bool = False
    """It takes the two sides as they came, with no line break added at their ends."""
    needs_best_likeness: bool = False
    """It does not count if any other place is more like SEARCH."""
    skips_lines: bool = False
    """It passes over lines that SEARCH gives no sign of."""
    line_hint: Callable[[str], int | None] | None = None
    """Reads the number of the first line out of SEARCH itself."""


def occurrences(text: str, part: str) -> Iterator[int]:
    """Every offset of `part`, overlapping ones too."""
    offset = text.find(part)
    while offset >= 0:
        yield offset
        offset = text.find(part, offset + 1)


def line_occurrences(text: str, part: str) -> Iterator[int]:
    """Every offset where `part` starts a line."""
    if text.startswith(part):
        yield 0
    for offset in occurrences(text, "\n" + part):
        yield offset + 1


def _steps(lines: list[str]) -> list[int]:
    return [after - before for before, after in pairwise(map(width, lines))]


def shape(lines: list[str]) -> list[int]:
    """Whether each line is deeper than the one before (1), level (0) or shallower (-1)."""
    return [(step > 0) - (step < 0) for step in _steps(lines)]


def only_closes(text: str) -> bool:
    """Whether `text` has nothing but punctuation and closers, which any file is full of."""
    return all(map(_closes, nonblank_lines(text)))


def _closes(line: str) -> bool:
    return not has_word(line) or bool(re.match(r"\s*(</|[)\]}]|(end\w*|fi|done|esac)\b)", line))


def _nested_alike(found: list[str], new: list[str]) -> bool:
    """Only its exact depth tells an added closing brace from the outer one that was there."""
    steps = list(zip(new[1:], _steps(found), _steps(new), strict=True))
    scales = {a / b for _, a, b in steps if b}
    closers_agree = all(a == b or not _closes(line) for line, a, b in steps)
    return shape(found) == shape(new) and len(scales) < 2 and closers_agree


def lies_inside(text: str, start: int, end: int, new: str) -> bool:
    """Whether `new` adds lines around `text[start:end]`, and the file has them already."""
    old = text[start:end]
    if (count := new.count("\n")) <= 1 or count <= len(nonblank_lines(old)):
        return False
    old_keys, new_keys = squeeze(old), squeeze(new)
    if not old_keys or len(new_keys) <= len(old_keys):
        return False
    for offset in islice(line_occurrences(new_keys, old_keys), MOST_REPEATS):
        above = new_keys.count("\n", 0, offset)
        below = new_keys.count("\n", offset + len(old_keys))
        around = text[lines_up(text, start, above) : lines_down(text, end, below)]
        if squeeze(around) == new_keys and _nested_alike(
            nonblank_lines(around), nonblank_lines(new)
        ):
            return True
    return False
