"""Climb the ladder of strategies, and judge what they find. Ambiguity is settled only here.

The first rung that finds anything decides. Several matches are never passed to a looser rung.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise
from typing import NamedTuple

from ..strategies import LADDERS, gutter, whitespace
from ..strategies.match import Match, Strategy, line_occurrences
from ..text.document import Document
from ..text.lines import added_lines, has_word, indent_of, line_end, line_start, lines_up
from ..types import Hunk
from . import diagnose
from .anchors import Scope, scopes
from .refusal import Refusal

_MOST_REPORTED = 10


class Located(NamedTuple):
    rung: str
    matches: list[Match]
    """One match, unless the edit is meant for each of several."""
    chosen_first: bool = False


def locate(document: Document, hunk: Hunk, *, copies: int, take_first: bool) -> Located | None:
    """Where `hunk` goes, or None. The reply holds `copies` of it, or 0 if one has landed."""
    body = document.text.body
    if hunk.match == "all":
        return _everywhere(body, hunk)
    most = max(copies, _MOST_REPORTED) + 1
    rung, matches = _climb(document, hunk, most)
    if not matches:
        return None
    if not copies and rung != "exact" and not matches[0].done:
        raise diagnose.unclear_fit(document, matches[0])  # Sent twice, or meant for a look-alike?
    if len(matches) == 1:
        _refuse_second_landing(document, hunk, rung, matches[0])
    elif chosen := _singled_out(document, hunk, rung, matches):
        matches = [chosen]
    elif len(matches) != copies or any(a.end > b.start for a, b in pairwise(matches)):
        if not take_first:
            raise diagnose.ambiguous(document, matches[:_MOST_REPORTED], len(matches) == most)
        return Located(rung, matches[:1], chosen_first=True)
    return Located(rung, matches)


def _find(strategy: Strategy, body: str, hunk: Hunk, start: int) -> Iterator[Match]:
    for match in strategy(body[start:], hunk.search, hunk.replace):
        yield match._replace(start=match.start + start, end=match.end + start)


def _climb(document: Document, hunk: Hunk, most: int) -> tuple[str, list[Match]]:
    body = document.text.body
    within = scopes(document, hunk.anchors) if hunk.anchors else None
    for rung, strategy in LADDERS[hunk.match].items():
        if within is None:
            matches = list(islice(strategy(body, hunk.search, hunk.replace), most))
        else:
            matches = _in_scopes(strategy, body, hunk, within)
        if matches:
            return rung, matches
    return "", []


def _everywhere(body: str, hunk: Hunk) -> Located | None:
    matches: list[Match] = []
    for match in LADDERS["all"]["exact"](body, hunk.search, hunk.replace):
        if not matches or match.start >= matches[-1].end:
            matches.append(match)
    return Located("exact", matches) if matches else None


def _in_scopes(strategy: Strategy, body: str, hunk: Hunk, within: list[Scope]) -> list[Match]:
    """The matches that start in an anchor's block or on the line after it, or span the anchor."""
    matches: set[Match] = set()
    for scope in within:
        above = lines_up(body, scope.start, hunk.search.count("\n") - 1)
        found = islice(_find(strategy, body, hunk, above), 2 * _MOST_REPORTED)
        inside = [match for match in found if match.end > scope.start and match.start <= scope.end]
        at_anchor = [match for match in inside if match.start <= line_end(body, scope.start)]
        matches.update(at_anchor if len(at_anchor) == 1 else inside)
    return sorted(matches, key=lambda match: match.start)


def _singled_out(document: Document, hunk: Hunk, rung: str, matches: list[Match]) -> Match | None:
    """The match that a line number, a heading, the end of the file or a diff's order points at."""
    body, strategy = document.text.body, LADDERS[hunk.match][rung]

    def first_two(start: int) -> list[Match]:
        if hunk.anchors:
            return [match for match in matches if match.start >= start][:2]
        return list(islice(_find(strategy, body, hunk, start), 2))

    line = hunk.line or (gutter.first_number(hunk.search) if rung == "gutter" else None)
    if line and (start := document.old_line_now_at(line)) is not None:
        on_line = [match for match in first_two(start) if line_start(body, match.start) == start]
        if len(on_line) == 1:
            return on_line[0]
    if hunk.at_end:
        for match in first_two(lines_up(body, len(body), hunk.search.count("\n"))):
            if not body[match.end :].strip():
                return match
    if hunk.heading:
        with suppress(Refusal):
            under = _in_scopes(strategy, body, hunk, scopes(document, (hunk.heading,)))
            if len(under) == 1:
                return under[0]
    if hunk.in_order and document.cursor and len(later := first_two(document.cursor)) == 1:
        return later[0]
    return None


def _refuse_second_landing(document: Document, hunk: Hunk, rung: str, match: Match) -> None:
    """Catch an edit that is in already, and now finds a look-alike of the lines it replaced."""
    body = document.text.body
    same_depth = rung == "whitespace" and indent_of(hunk.search) == indent_of(
        body[match.start : match.end]
    )
    if match.done or ((rung == "exact" or same_depth) and hunk.line is None):
        return
    if not any(map(has_word, added_lines(hunk.search, hunk.replace))):
        return
    if rung in ("exact", "whitespace"):
        places = line_occurrences(body, hunk.replace)
    else:
        places = (start for start, _ in whitespace.spans(body, hunk.replace))
    for start in islice(places, _MOST_REPORTED):
        if line_start(body, match.start) <= start < match.end:
            continue
        if hunk.line is not None:
            here, there = (
                abs(document.old_line_number(at) - hunk.line) for at in (match.start, start)
            )
            if here <= there:
                continue
        raise diagnose.perhaps_applied(document, start, match)
