"""SEARCH matches once a known damage is undone, which shows that the new text has it too."""

import re
from collections.abc import Callable, Iterator
from itertools import chain

from ..checks.damage import DAMAGES
from ..text.lines import terminated
from . import literal, whitespace
from .match import Match, Query


def find(query: Query) -> Iterator[Match]:
    return _undone(query, whitespace.find_exact_first)


def find_string(query: Query) -> Iterator[Match]:
    return _undone(query, literal.find, _find_lines)


def _find_lines(query: Query) -> Iterator[Match]:
    search, replace = terminated(query.search), terminated(query.replace)
    return whitespace.find(query._replace(search=search, replace=replace))


def _undone(query: Query, *finders: Callable[[Query], Iterator[Match]]) -> Iterator[Match]:
    for name, trace, _, undo, only_if_foreign in DAMAGES:
        if undo is None or not re.search(trace, query.search):
            continue
        if only_if_foreign and re.search(trace, query.text):
            continue
        search, replace = undo(query.search, query.search), undo(query.replace, query.search)
        if search is None or search == query.search or not search.strip():
            continue
        for finder in finders:
            matches = finder(query._replace(search=search, replace=replace or ""))
            if first := next(matches, None):
                for match in chain([first], matches):
                    fitted = None if replace is None else match.replacement
                    yield match._replace(replacement=fitted, guess=True, damage=name)
                return
