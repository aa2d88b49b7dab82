"""Every occurrence of a string, for `replace_all`. `whole_word` decides about longer words."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import NamedTuple

from ..strategies import literal
from ..strategies.match import Match, Query
from ..strategies.words import is_hyphenated, is_inside_name
from ..text.document import Document
from ..types import Hunk
from ..words import Fact, say
from .parts import scope_of
from .refusal import Refusal

_MOST_NAMED = 10
_LONGEST_MARGIN = 200


class Occurrences(NamedTuple):
    document: Document
    whole: list[Match]
    inside: list[Match]
    """Those that are part of a longer word."""


def occurrences(document: Document, hunk: Hunk) -> Occurrences:
    body, found, done = document.text.body, Occurrences(document, [], []), 0
    start, end = scope_of(document, hunk.path, hunk.symbol)
    query, margins = Query(hunk.path, body[:end], hunk.search, hunk.replace), set[str]()
    for match in literal.substrings(query):
        if match.end <= start or match.start < done:
            continue
        if not match.done and "\n" in hunk.search + hunk.replace:
            match = literal.as_sent(query, match)
        if not match.done and "\n" in hunk.replace.strip() and "\n" not in hunk.search.strip():
            margin = body[max(0, match.start - _LONGEST_MARGIN) : match.start].rpartition("\n")[2]
            margins.update(() if margin.strip() else [margin])
            # The lines that it adds cannot fit at two depths.
            match = match._replace(replacement=None) if len(margins) > 1 else match
        is_inside = is_inside_name(hunk.path, body, match.start, match.end)
        is_inside |= bool(hunk.whole_word) and is_hyphenated(
            hunk.path, body, match.start, match.end
        )
        (found.inside if is_inside else found.whole).append(match)
        done = match.end
    return found


def refuse_mixed(hunk: Hunk, files: Mapping[str, Occurrences]) -> None:
    """Neither default is right: `load` may or may not be meant in `test_load`."""
    whole = {path: (f.document, f.whole) for path, f in files.items() if f.whole}
    inside = {path: (f.document, f.inside) for path, f in files.items() if f.inside}
    if hunk.whole_word is None and whole and inside:
        lists = (
            "; ".join(
                f"{_lines(*found)} of {path}" if path != hunk.path else _lines(*found)
                for path, found in islice(side.items(), _MOST_NAMED)
            )
            for side in (whole, inside)
        )
        raise Refusal("inside_longer_words", *lists)


def chosen(hunk: Hunk, found: Occurrences) -> list[Match]:
    if hunk.whole_word or not found.inside:
        return found.whole
    return sorted(found.whole + found.inside, key=lambda match: match.start)


def account(hunk: Hunk, found: Occurrences, replaced: list[Match]) -> Fact:
    count = f"{len(replaced)} occurrence" + ("" if len(replaced) == 1 else "s")
    left = [match for match in chosen(hunk, found) if match.done]
    left += found.inside if hunk.whole_word else []
    lines = _lines(found.document, replaced)
    if left:
        return say("replaced_words", count, lines, _lines(found.document, left))
    return say("replaced_all", count, lines)


def _lines(document: Document, matches: Iterable[Match]) -> str:
    first = list(islice(matches, _MOST_NAMED + 1))
    numbers = sorted({document.old_line_number(match.start) for match in first[:_MOST_NAMED]})
    listed = ", ".join(map(str, numbers)) + (" and more" if first[_MOST_NAMED:] else "")
    return f"line {listed}" if len(numbers) == 1 else f"lines {listed}"
