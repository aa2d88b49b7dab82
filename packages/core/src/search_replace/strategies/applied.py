"""SEARCH is gone and REPLACE stands in the file, so distinctly that the edit is surely in."""

from collections.abc import Iterator
from itertools import islice

from ..text.lines import has_word, lines_down, lines_up, nonblank_lines, normalized_lines
from . import whitespace
from .match import Match, shape

_LINES_TO_BE_SURE = 3


def find(text: str, search: str, replace: str) -> Iterator[Match]:
    old = set(normalized_lines(search))
    new = [key for key in normalized_lines(replace) if has_word(key)]
    shared = [key for key in new if key in old]
    if len(shared) == len(new) or not (shared or len(new) >= _LINES_TO_BE_SURE):
        return
    places = list(islice(whitespace.spans(text, replace), 2))
    if len(places) != 1:
        return
    start, end = places[0]
    removed = set(filter(has_word, old.difference(new)))
    beside = normalized_lines(
        text[lines_up(text, start, 1) : start] + text[end : lines_down(text, end, 1)]
    )
    # The first line may have lost its indent. A line that was to go, still there, means not done.
    if shape(nonblank_lines(text[start:end]))[1:] == shape(nonblank_lines(replace))[
        1:
    ] and removed.isdisjoint(beside):
        yield Match(start, end, replace, done=True)
