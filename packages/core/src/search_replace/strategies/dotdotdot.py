"""Paired `...` lines stand for lines that stay. The segments between them come in order.

SEARCH  def f():        REPLACE  def f(x):
            ...                      ...
            return 1                 return x
"""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from ..text.lines import indent_of, nonblank_lines, normalized_lines
from . import whitespace
from .match import Match, Query
from .reindent.nesting import opens_block

_DOTS = r"(?m)^([ \t]*(?:(?:\.\.\.|\u2026)[ \t]*|(?:#|//) ?\.\.\..*))\n"
_MOST_PLACES = 200


def find(query: Query) -> Iterator[Match]:
    _, text, search, replace = query
    old, new = re.split(_DOTS, search), re.split(_DOTS, replace)
    if len(old) == 1 or old[1::2] != new[1::2]:
        return
    places: list[list[Match]] = []
    for before, after in zip(old[::2], new[::2], strict=True):
        if not before.strip():
            if after.strip():
                return  # Nothing says where in the gap these lines go.
            continue
        segment = query._replace(search=before, replace=after)
        found = list(islice(whitespace.find_exact_first(segment), _MOST_PLACES))
        if not 0 < len(found) < _MOST_PLACES:
            return
        places.append(found)
    earliest, latest = _chain(places, backwards=False), _chain(places, backwards=True)
    if earliest and not any(_leaves_block(text, *pair) for pair in pairwise(earliest)):
        spliced = _spliced(text, earliest)
        # A segment at the margin cannot show that the model's tabs are the file's spaces.
        keeps_tabs = (
            "\n\t" in (spliced.replacement or "") and "\n\t" in search and "\n\t" not in text
        )
        yield (
            spliced._replace(replacement=None)
            if keeps_tabs or _moves_a_header(old, new)
            else spliced
        )
        # Any other reading lies between these two, so if they change the same lines, all do.
        if others := [match for match in _changing(text, latest) if match not in earliest]:
            yield others[0]._replace(replacement=None)


def _moves_a_header(old: list[str], new: list[str]) -> bool:
    """The line above a gap goes elsewhere, and the lines of the gap were meant to go with it."""
    sides = zip(old[:-1:2], new[:-1:2], strict=True)
    headers = [[normalized_lines(segment)[-1:] for segment in pair] for pair in sides]
    replaced = {line for before, after in headers if before != after for line in before}
    return any(before != after and replaced.intersection(after) for before, after in headers)


def _leaves_block(text: str, above: Match, below: Match) -> bool:
    """Whether `...` leaves its block, and reaches into the body of a later one."""
    last = nonblank_lines(text[above.start : above.end])[-1]
    first = nonblank_lines(text[below.start : below.end])[0]
    gap = text[above.end : below.start]
    is_header = last.rstrip().endswith((":", "{")) and len(indent_of(first)) > len(indent_of(last))
    # Otherwise a later block may well be meant, unless a nearer place starts the same.
    if not is_header and first.strip() not in map(str.strip, gap.split("\n")):
        return False
    depth = min(len(indent_of(last)) + opens_block(last), len(indent_of(first))) - 1
    if depth < 0:
        return False
    next_header = rf"(?m)^[ \t]{{0,{depth}}}(?!el(se|s?if)|except|finally|catch|rescue)\w"
    return re.search(next_header, gap) is not None


def _chain(places: list[list[Match]], *, backwards: bool) -> list[Match]:
    """One place for each segment, in order, each as early (or as late) as it can be."""
    chain: list[Match] = []
    direction = -1 if backwards else 1
    for found in places[::direction]:
        for match in found[::direction]:
            if not chain or (
                match.end <= chain[-1].start if backwards else match.start >= chain[-1].end
            ):
                chain.append(match)
                break
        else:
            return []
    return chain[::direction]


def _changing(text: str, chain: list[Match]) -> list[Match]:
    return [match for match in chain if match.replacement != text[match.start : match.end]]


def _spliced(text: str, chain: list[Match]) -> Match:
    start, end = chain[0].start, chain[-1].end
    pieces, offset = [], start
    for match in chain:
        if match.done:
            continue
        if match.replacement is None:
            return Match(start, end, None)
        pieces += [text[offset : match.start], match.replacement]
        offset = match.end
    replacement = "".join([*pieces, text[offset:end]])
    return Match(start, end, replacement, done=replacement == text[start:end], guess=True)
