"""Lines pasted from a file viewer, with its line numbers still in front."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ..text.lines import indent_of, join, nonblank_lines, split
from . import whitespace
from .match import Match

_SEPARATORS = (r"\t", "\u2192", r" *[|\u2502] ?", r": ?", r" ")


def find(text: str, search: str, replace: str) -> Iterator[Match]:
    gutter = _gutter(search)
    if gutter is None:
        return
    old, new = (join([_bare(gutter, line) for line in split(side)]) for side in (search, replace))
    if not old.strip():
        return
    unnumbered = [line for line in nonblank_lines(replace) if not gutter.match(line)]
    numbered = [
        _bare(gutter, line) for line in nonblank_lines(search + replace) if gutter.match(line)
    ]
    # Among numbered lines, one with no number may have been padded to line up with them.
    certain = len(unnumbered) == len(nonblank_lines(replace)) or (
        set(map(indent_of, unnumbered)) <= set(map(indent_of, numbered))
        and not any(re.match(r"\s*[\d+]*\s*[|\u2502\u2192]", line) for line in unnumbered)
    )
    # A number far from those of SEARCH is the line's own, as in `404: "gone"`.
    first, reach = first_number(search) or 0, (search + replace).count("\n")
    numbers = [int(found[1]) for found in map(gutter.match, nonblank_lines(replace)) if found]
    certain = certain and all(abs(number - first) <= reach for number in numbers)
    for match in whitespace.find_exact_first(text, old, new):
        yield match if certain else match._replace(replacement=None)


def first_number(search: str) -> int | None:
    gutter = _gutter(search)
    found = gutter and gutter.match(search)
    return int(found[1]) if found else None


def only_in(replace: str, search: str) -> bool:
    """Whether REPLACE is numbered as a viewer would do it, although SEARCH is not."""
    if not replace.lstrip()[:1].isdigit() or "|" in search or re.search(r"(?m)^ *\d", search):
        return False
    return all(re.match(r" *\d+( \||\u2192)", line) for line in nonblank_lines(replace))


def _gutter(search: str) -> re.Pattern[str] | None:
    """The form of gutter that every line has, with numbers that count up by one."""
    if not search.lstrip()[:1].isdigit():
        return None
    for separator in _SEPARATORS:
        gutter = re.compile(rf" *(\d{{1,9}})(?:{separator}|$)")
        found = [(i, gutter.match(line)) for i, line in enumerate(split(search)) if line.strip()]
        numbers = [(i, int(match[1])) for i, match in found if match]
        if len(numbers) == len(found) and all(
            0 < b[1] - a[1] <= b[0] - a[0] for a, b in pairwise(numbers)
        ):
            # "3 retries" is far likelier to be a misquoted line than a numbered one.
            return None if separator == " " and len(numbers) < 2 else gutter
    return None


def _bare(gutter: re.Pattern[str], line: str) -> str:
    found = gutter.match(line)
    return line[found.end() :] if found else line
