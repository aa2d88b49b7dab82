"""Whole lines, character for character."""

from collections.abc import Iterator

from .match import Match, lies_inside, line_occurrences


def find(text: str, search: str, replace: str) -> Iterator[Match]:
    for start in line_occurrences(text, search):
        end = start + len(search)
        yield Match(start, end, replace, lies_inside(text, start, end, replace))
