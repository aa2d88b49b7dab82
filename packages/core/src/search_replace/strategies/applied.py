"""SEARCH is gone and REPLACE stands in the file, so distinctly that the edit is surely in.

file  def f():       SEARCH  def f():       REPLACE  def f():
          return 2               return 1                return 2
"""

import re
from collections.abc import Iterator
from itertools import islice

from ..text.lines import (
    has_word,
    lines_down,
    lines_up,
    nonblank_lines,
    normalized_lines,
    similarity,
    squeeze,
)
from . import whitespace
from .match import Match, Query, shape

_LINES_TO_BE_SURE = 3
_MOST_LINES = 20
_LONG_LINE = 30
_REWORDED = 0.8


def find(query: Query) -> Iterator[Match]:
    if not _is_distinct(query):
        return
    places = list(islice(whitespace.spans(query.text, query.replace), 2))
    if len(places) == 1 and not any(guard(query, *places[0]) for guard in GUARDS):
        yield Match(*places[0], query.replace, done=True)


def _is_distinct(query: Query) -> bool:
    """REPLACE adds a line, and has context from SEARCH or is too long to stand there by chance."""
    old = set(normalized_lines(query.search))
    new = [line for line in normalized_lines(query.replace) if has_word(line)]
    shared = [line for line in new if line in old]
    reworded = sum(map(len, new)) >= _LONG_LINE and similarity(*query[2:]) >= _REWORDED
    return len(shared) < len(new) and bool(shared or len(new) >= _LINES_TO_BE_SURE or reworded)


def _is_nested_otherwise(query: Query, start: int, end: int) -> bool:
    # The first line may have lost its indent.
    found, new = (nonblank_lines(text) for text in (query.text[start:end], query.replace))
    return shape(found)[1:] != shape(new)[1:]


def _has_removed_line_beside_it(query: Query, start: int, end: int) -> bool:
    """A line that was to go is still there, or one that SEARCH may have misquoted."""
    text, new = query.text, set(normalized_lines(query.replace))
    old = list(filter(has_word, normalized_lines(query.search)))
    removed = [line for line in old if line not in new]
    above, below = text[lines_up(text, start, 1) : start], text[end : lines_down(text, end, 1)]
    return any(
        line in removed or (edge in removed and similarity(line, edge) >= _REWORDED)
        for beside, edges in ((above, old[:1]), (below, old[-1:]))
        for line, edge in zip(normalized_lines(beside), edges, strict=False)
    )


def _has_sibling(query: Query, start: int, end: int) -> bool:
    """Another place has the kept lines too, and another value where the change goes."""
    old, new = normalized_lines(query.search), set(normalized_lines(query.replace))
    if not any(map(has_word, new.intersection(old))) or len(old) > _MOST_LINES:
        return False
    keys = (line if line in new else re.split(r"(?<=[:=(])", line)[0] for line in old)
    pattern = "".join(re.escape(key) + ("\n" if key in new else ".*+\n") for key in keys)
    return re.search(f"(?m)^{pattern}", squeeze(query.text[:start] + query.text[end:])) is not None


def _is_spaced_otherwise(query: Query, start: int, end: int) -> bool:
    """The spacing of a new line may be all that the edit is about."""
    old, new, found = (
        {line.strip() for line in nonblank_lines(text) if line.isascii()}
        for text in (query.search, query.replace, query.text[start:end])
    )
    has_tabs = ["\t" in text for text in (query.text[start:end], query.search, query.replace)]
    if has_tabs[0] == has_tabs[1] != has_tabs[2]:
        return True
    return not new - old <= found and query.text[start:end].isascii()


GUARDS = [_is_nested_otherwise, _is_spaced_otherwise, _has_removed_line_beside_it, _has_sibling]
