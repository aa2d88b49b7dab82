"""Whole lines, character for character."""

from collections.abc import Iterator

from .match import Match, Query, lies_inside, line_occurrences


def find(query: Query) -> Iterator[Match]:
    _, text, search, replace = query
    for start in line_occurrences(text, search):
        end = start + len(search)
        yield Match(start, end, replace, lies_inside(text, start, end, replace))
