"""Try the strategies in order, and judge what they find. Ambiguity is settled only here.

The first strategy that finds anything decides, and several matches are never passed to a looser
one. A line number, a heading, the file's end or a diff's order may single one of them out.
"""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from ..strategies import strategies_for
from ..strategies.match import Match, Query, Strategy
from ..text.document import Document
from ..text.lines import indent_of, line_end, line_start, lines_up, nonblank_lines, terminated
from ..types import Hunk
from . import diagnose, guards
from .anchors import Scope, scopes
from .parts import scope_of
from .refusal import Refusal

_MOST_REPORTED = 10


class Located(NamedTuple):
    strategy: Strategy
    match: Match
    took_first: bool = False


class Copies(NamedTuple):
    """How many equal hunks the reply has before this one, and after it."""

    before: int = 0
    after: int = 0


def locate(document: Document, hunk: Hunk, copies: Copies, *, take_first: bool) -> Located | None:
    """Where `hunk` goes, or None."""
    most = sum(copies) + _MOST_REPORTED + 1
    strategy, matches = _first_found(document, hunk, most)
    if copies.before:  # What an equal hunk has written is no place for this one.
        matches = [m for m in matches if not (m.done or _is_beside_change(document, hunk, m))]
        is_above = hunk.in_order and all(match.start < document.cursor for match in matches)
        if matches and (is_above or not strategy.as_sent):
            raise diagnose.unclear_fit(document, matches[0])  # Sent twice, or for a look-alike?
    if not matches:
        return None
    if len(matches) == 1:
        match = matches[0]
        if guards.has_closer_place(document, hunk, strategy, match):
            return None
        _refuse_other_block(document, hunk, match)
        _refuse_own_copy(document, hunk, match)
        guards.refuse_false_end(document, hunk, match)
    elif chosen := _singled_out(document, hunk, strategy, matches):
        match = chosen
    elif next_one := _next_for_a_copy(document, hunk, strategy, matches, copies):
        return Located(strategy, next_one)
    elif take_first:
        return Located(strategy, matches[0], took_first=True)
    else:
        rule = "many_matches" if len(matches) > _MOST_REPORTED else "several_matches"
        raise diagnose.ambiguous(document, matches[:_MOST_REPORTED], rule)
    if not copies.before:
        guards.refuse_second_application(document, hunk, strategy, match)
    return Located(strategy, match)


def _is_beside_change(document: Document, hunk: Hunk, match: Match) -> bool:
    """It lies in lines that this reply wrote, or inside the hunk's own new text."""
    before, found, _ = hunk.replace.partition(hunk.search)
    is_kept = bool(found) and document.text.body.startswith(hunk.replace, match.start - len(before))
    return is_kept or document.is_changed(match.end - 1, match.end)


def _next_for_a_copy(
    document: Document, hunk: Hunk, strategy: Strategy, matches: list[Match], copies: Copies
) -> Match | None:
    """Equal hunks of a diff each take the next place. Equal blocks do if they are as many."""
    overlap = any(a.end > b.start for a, b in pairwise(matches))
    if not any(copies) or overlap or strategy.skips_lines:
        return None
    later = [match for match in matches if match.start >= document.cursor or not hunk.in_order]
    return later[0] if later and (hunk.in_order or len(later) == copies.after + 1) else None


def _find(strategy: Strategy, body: str, hunk: Hunk, start: int = 0) -> Iterator[Match]:
    sides = hunk.search, hunk.replace
    search, replace = sides if strategy.raw else map(terminated, sides)
    found = strategy.find(Query(hunk.path, body[start:], search, replace))
    if not start:
        return found
    return (match._replace(start=match.start + start, end=match.end + start) for match in found)


def _first_found(document: Document, hunk: Hunk, most: int) -> tuple[Strategy, list[Match]]:
    body = document.text.body
    within = scopes(document, hunk.anchors) if hunk.anchors else None
    start, end = scope_of(document, hunk.path, hunk.symbol)
    for strategy in strategies_for(hunk):
        if within is None:
            matches = list(islice(_find(strategy, body[:end], hunk, start), most))
        else:
            matches = _in_scopes(strategy, body, hunk, within)
            if not matches and hunk.past_anchor:
                matches = _in_scopes(strategy, body, hunk, [Scope(within[0].start, len(body))])
        if matches:
            break
    return strategy, matches


def _refuse_own_copy(document: Document, hunk: Hunk, match: Match) -> None:
    """The match is in lines that this reply added, but SEARCH may quote the file as it was."""
    if match.done or hunk.anchors or hunk.symbol or not document.is_changed(match.start, match.end):
        return
    for strategy in strategies_for(hunk):
        if not (strategy.as_sent or strategy.same_lines):
            return
        if found := list(islice(_find(strategy, document.original.body, hunk), _MOST_REPORTED)):
            if any(document.was_changed(old.start, old.end) for old in found):
                return
            start = document.now_at(found[0].start)
            original = Match(start, start + found[0].end - found[0].start, None)
            places = sorted([match, original], key=lambda place: place.start)
            raise diagnose.ambiguous(document, places, "match_in_new_lines")


def _in_scopes(strategy: Strategy, body: str, hunk: Hunk, within: list[Scope]) -> list[Match]:
    """The matches that start in an anchor's block or on the line after it, or span the anchor."""
    matches: set[Match] = set()
    for scope in within:
        above = lines_up(body, scope.start, hunk.search.count("\n"))
        found = list(islice(_find(strategy, body, hunk, above), 2 * _MOST_REPORTED))
        inside = [match for match in found if _is_in(scope, match)]
        if body[above : scope.start].lstrip().startswith(("@", "#[")):
            # The anchor's own decorator may be meant, as well as the next function's.
            matches.update(match for match in found if match.end == scope.start)
        at_anchor = [match for match in inside if match.start <= line_end(body, scope.start)]
        matches.update(at_anchor if len(at_anchor) == 1 else inside)
    return sorted(matches, key=lambda match: match.start)


def _is_in(scope: Scope, match: Match) -> bool:
    return match.end > scope.start and match.start <= scope.end


def under_heading(document: Document, hunk: Hunk) -> list[Scope]:
    """The blocks that a diff's `@@` heading names. It may name none, and is then passed over."""
    try:
        return scopes(document, (hunk.heading,)) if hunk.heading else []
    except Refusal:
        return []


def _refuse_other_block(document: Document, hunk: Hunk, match: Match) -> None:
    """Catch lines that lie wholly inside another function than the one that the heading names."""
    if not hunk.heading or hunk.line == document.old_line_number(match.start):
        return
    body, named = document.text.body, under_heading(document, hunk)
    if not named or any(_is_in(scope, match) for scope in named):
        return
    depth = len(indent_of(body[named[0].start : line_end(body, named[0].start)]))
    if all(len(indent_of(x)) > depth for x in nonblank_lines(body[match.start : match.end])):
        raise diagnose.outside_anchor(document, hunk.heading, named[0].start)


def _has_depth(body: str, match: Match, hunk: Hunk) -> bool:
    """Whether the match is indented as SEARCH is."""
    found, sent = (nonblank_lines(x)[:1] for x in (body[match.start : match.end], hunk.search))
    return list(map(indent_of, found)) == list(map(indent_of, sent))


def _singled_out(
    document: Document, hunk: Hunk, strategy: Strategy, matches: list[Match]
) -> Match | None:
    body = document.text.body

    def first_two(start: int) -> list[Match]:
        if hunk.anchors or hunk.symbol:
            return [match for match in matches if match.start >= start][:2]
        return list(islice(_find(strategy, body, hunk, start), 2))

    named = under_heading(document, hunk)
    under = _in_scopes(strategy, body, hunk, named)
    line = hunk.line or (strategy.line_hint and strategy.line_hint(hunk.search))
    if line and (start := document.old_line_now_at(line)) is not None:
        on_line = [match for match in first_two(start) if line_start(body, match.start) == start]
        if len(on_line) == 1:
            # A number and a heading that point at different matches prove neither.
            agree = not under or any(_is_in(scope, on_line[0]) for scope in named)
            # Nor do a number and the indentation.
            depths = {match.start: _has_depth(body, match, hunk) for match in (*matches, *on_line)}
            agree = agree and (depths[on_line[0].start] or not any(depths.values()))
            return on_line[0] if agree else None
    if hunk.at_end:
        for match in first_two(lines_up(body, len(body), hunk.search.count("\n"))):
            if not body[match.end :].strip():
                # The added lines may end as their context does, with a brace.
                adds = hunk.replace.startswith(hunk.search) and hunk.replace != hunk.search
                return match._replace(done=True) if adds and body.endswith(hunk.replace) else match
    if len(under) == 1:
        return under[0]
    if hunk.in_order and document.cursor and len(later := first_two(document.cursor)) == 1:
        return later[0]
    return None
