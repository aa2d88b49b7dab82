"""Try the strategies in order, and judge what they find. Ambiguity is settled only here.

The first strategy that finds anything decides, and several matches are never passed to a looser
one. A line number, a heading, the file's end or a diff's order may single one of them out.
"""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from ..errors import TargetError
from ..strategies import LADDERS
from ..strategies.match import Match, Query, Strategy
from ..text.document import Document
from ..text.lines import indent_of, line_end, line_start, lines_up, nonblank_lines, terminated
from ..types import Hunk
from . import diagnose, vetoes
from .anchors import Scope, scopes
from .refusal import Refusal

_MOST_REPORTED = 10
_MOST_PLACES, _MOST_WRITTEN = 500_000, 2**26


class Located(NamedTuple):
    strategy: Strategy
    matches: list[Match]
    """One match, unless the edit is meant for each of several."""
    chosen_first: bool = False
    is_local: bool = False
    """There is one match, and it was not weighed against the look-alikes in the whole file."""
    is_enclosed: bool = False


def locate(document: Document, hunk: Hunk, *, copies: int, take_first: bool) -> Located | None:
    """Where `hunk` goes, or None. The reply holds `copies` of it, or 0 if one has applied."""
    if hunk.match == "all":
        return _everywhere(document.text.body, hunk)
    most = max(copies, _MOST_REPORTED) + 1
    located = _first_found(document, hunk, most)
    if located is None:
        return None
    strategy, matches, *_ = located
    is_weighed = len(matches) == 1 and vetoes.must_be_closest(document, hunk, strategy, matches[0])
    if not copies and document.is_changed(matches[0].end - 1, matches[0].end):
        return None  # It finds only what its twin wrote.
    if not copies and not strategy.as_sent and not matches[0].done:
        raise diagnose.unclear_fit(document, matches[0])  # Sent twice, or meant for a look-alike?
    if len(matches) == 1:
        if is_weighed and vetoes.has_closer_place(document, hunk, strategy, matches[0]):
            return None
        vetoes.refuse_second_application(document, hunk, strategy, matches[0])
        _refuse_other_block(document, hunk, matches[0])
        _refuse_own_copy(document, hunk, matches[0])
        vetoes.refuse_false_end(document, hunk, matches[0])
    elif chosen := _singled_out(document, hunk, strategy, matches):
        vetoes.refuse_second_application(document, hunk, strategy, chosen)
        matches = [chosen]
    elif len(matches) != copies or not _can_each_take_a_copy(strategy, matches):
        if not take_first:
            raise diagnose.ambiguous(document, matches[:_MOST_REPORTED], len(matches) == most)
        return Located(strategy, matches[:1], chosen_first=True)
    is_local = len(matches) == 1 and not is_weighed
    return Located(strategy, matches, is_local=is_local, is_enclosed=located.is_enclosed)


def _can_each_take_a_copy(strategy: Strategy, matches: list[Match]) -> bool:
    """Places that only look alike once lines are skipped are no twins."""
    is_apart = all(a.end <= b.start for a, b in pairwise(matches))
    return is_apart and not strategy.skips_lines


def _find(strategy: Strategy, body: str, hunk: Hunk, start: int = 0) -> Iterator[Match]:
    sides = hunk.search, hunk.replace
    search, replace = sides if strategy.raw else map(terminated, sides)
    found = strategy.find(Query(hunk.path, body[start:], search, replace))
    if not start:
        return found
    return (match._replace(start=match.start + start, end=match.end + start) for match in found)


def _first_found(document: Document, hunk: Hunk, most: int) -> Located | None:
    body = document.text.body
    within = scopes(document, hunk.anchors) if hunk.anchors else None
    for strategy in LADDERS[hunk.match]:
        if within is None:
            matches = list(islice(_find(strategy, body, hunk), most))
        else:
            matches = _in_scopes(strategy, body, hunk, within)
            if not matches and hunk.past_anchor:
                matches = _in_scopes(strategy, body, hunk, [Scope(within[0].start, len(body))])
        if matches:
            is_enclosed = within and matches[-1].start <= within[0].end <= within[-1].end < len(
                body
            )
            return Located(strategy, matches, is_enclosed=bool(is_enclosed))
    return None


def _everywhere(body: str, hunk: Hunk) -> Located | None:
    [strategy], matches = LADDERS["all"], list[Match]()
    # A few such edits in a row can double a file each time.
    most = min(_MOST_PLACES, _MOST_WRITTEN // (len(hunk.replace) + 1))
    for match in _find(strategy, body, hunk):
        if not matches or match.start >= matches[-1].end:
            matches.append(match)
        if len(matches) > most:
            raise TargetError(f"with this new text, one edit may change at most {most} places")
    return Located(strategy, matches) if matches else None


def _refuse_own_copy(document: Document, hunk: Hunk, match: Match) -> None:
    """The match is in lines that this reply added, but SEARCH may quote the file as it was."""
    if match.done or hunk.anchors or not document.is_changed(match.start, match.end):
        return
    for strategy in LADDERS[hunk.match]:
        if not (strategy.as_sent or strategy.same_lines):
            return
        if found := list(islice(_find(strategy, document.original.body, hunk), _MOST_REPORTED)):
            if any(document.was_changed(old.start, old.end) for old in found):
                return
            start = document.now_at(found[0].start)
            twin = Match(start, start + found[0].end - found[0].start, None)
            places = sorted([match, twin], key=lambda place: place.start)
            refusal = diagnose.ambiguous(document, places, more=False)
            refusal.findings["detail"] = "One of them is in lines that an earlier edit adds."
            raise refusal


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
        if hunk.anchors:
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
