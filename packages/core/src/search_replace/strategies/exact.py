"""Whole lines, character for character."""

from collections.abc import Iterator

from .match import Match, Query, lies_inside, line_occurrences


def find(query: Query) -> Iterator[Match]:
    _, text, search, replace = query
    # An edit that re-indents the lines, and is in, would not leave them to be found like this.
    keeps = "\n" + search.strip("\n") in "\n" + replace
    for start in line_occurrences(text, search):
        end = start + len(search)
        yield Match(start, end, replace, keeps and lies_inside(text, start, end, replace))
