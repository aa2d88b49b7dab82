"""SEARCH leaves out some of the file's lines, and the change is clear of what it left out.

    file    def f(a):           SEARCH  def f(a):       REPLACE  def f(a):
                "Doc."                      return a                 return -a
                return a

The lines in a gap stay. A place that any of the guards below objects to is not a match.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from ..text.lexing import is_prose
from ..text.lines import (
    Run,
    align,
    has_word,
    indent_of,
    join,
    lines_down,
    nonblank_lines,
    normalized_lines,
    split,
)
from . import whitespace
from .match import Match, Query
from .reindent.merging import reindent

_MOST_SKIPPED = 40
_MOST_STARTS = 100
_STARTS_A_SECTION = r"\[.*\]\s*|##+ .*|---\s*|FROM \S+(?: (?:AS|as) \S+)?\s*"
_COMMENT = r'(?s)(?:(?:#|//|--|/\*|\* |\*/|\*(?=\n))[^\n]*\n|r?"""(?:(?!""").)*"""\n)++'


class _Place(NamedTuple):
    old: list[str]
    new: list[str]
    found: list[str]
    """SEARCH, REPLACE and the file's lines from the first quoted to the last, all normalized."""
    as_written: list[str]
    """`found` as the file has it."""
    places: list[int]
    """Where in `found` each line of `old` is."""
    changes: list[Run]
    in_prose: bool

    @property
    def gaps(self) -> dict[int, list[str]]:
        """What the file has just above each SEARCH line that follows a gap."""
        pairs = enumerate(pairwise(self.places), 1)
        return {i: self.found[a + 1 : b] for i, (a, b) in pairs if b > a + 1}


def find(query: Query) -> Iterator[Match]:
    _, text, search, replace = query
    old, new = normalized_lines(search), normalized_lines(replace)
    if sum(map(has_word, old)) < 2:
        return
    reach = len(old) + _MOST_SKIPPED
    low, high = whitespace.narrow(text, join(old), reach)
    starts = [low + at for at, _ in islice(whitespace.spans(text[low:high], old[0]), _MOST_STARTS)]
    if not 0 < len(starts) < _MOST_STARTS:
        return
    runs = align(nonblank_lines(search), nonblank_lines(replace))
    changes = [run for run in runs if not run.same]
    for start in starts if changes else ():
        window = split(text[start : lines_down(text, start, 2 * reach, skip_blank=False)])
        filled = [index for index, line in enumerate(window) if line.strip()]
        found = normalized_lines(join(window))
        places = _in_order(old, found)
        if places is None:
            continue
        as_written = [window[index] for index in filled]
        place = _Place(
            old, new, found[: places[-1] + 1], as_written, places, changes, is_prose(query.path)
        )
        if any(guard(place) for guard in GUARDS):
            continue
        quoted = [filled[at] for at in places]
        end = lines_down(text, start, quoted[-1] + 1, skip_blank=False)
        wide_start, end = whitespace.with_blank_edges(text, start, end, search)
        above = text.count("\n", wide_start, start)
        fitted = reindent(text, wide_start, end, search, replace, [above + at for at in quoted])
        stay = Counter(line for gap in place.gaps.values() for line in gap)
        is_whole = stay <= Counter(normalized_lines(fitted.text or ""))
        yield Match(wide_start, end, fitted.text if is_whole else None, guess=True)


def _in_order(wanted: list[str], found: list[str]) -> list[int] | None:
    """The earliest place in `found` for each of `wanted`."""
    places = [-1]
    for key in wanted:
        try:
            places.append(found.index(key, places[-1] + 1))
        except ValueError:
            return None
    return places[1:]


def _has_second_reading(place: _Place) -> bool:
    """Reading from the bottom up puts a change at other lines."""
    upwards = _in_order(place.old[::-1], place.found[::-1]) or []
    latest = [len(place.found) - 1 - at for at in reversed(upwards)]
    return any(place.places[i] != latest[i] for run in place.changes for i in run.old)


def _inserts_at_an_edge(place: _Place) -> bool:
    """At a gap or an end of SEARCH, only one side says where new lines go."""
    edges = {0, len(place.places), *place.gaps}
    return any(not run.old and run.old.start in edges for run in place.changes)


def _changes_across_a_gap(place: _Place) -> bool:
    gaps = place.gaps
    return any(i in gaps for run in place.changes for i in run.old[1:])


def _rewrites_a_skipped_line(place: _Place) -> bool:
    """REPLACE has a line of a gap, which would then stand twice."""
    left_out = {line for gap in place.gaps.values() for line in gap if has_word(line)}
    return any(place.new[j] in left_out for run in place.changes for j in run.new)


def _changes_beside_skipped_code(place: _Place) -> bool:
    """Code right beside the change may be the newer version of it. A comment cannot be."""
    code = {i for i, gap in place.gaps.items() if not re.fullmatch(_COMMENT, join(gap))}
    return any(run.old.start in code or run.old.stop in code for run in place.changes if run.old)


def _grows_above_a_gap(place: _Place) -> bool:
    """The added lines could go on either side of the gap."""
    gaps = place.gaps
    return any(run.old.stop in gaps and len(run.new) > len(run.old) > 0 for run in place.changes)


def _leaves_its_scope(place: _Place) -> bool:
    """A gap runs into the next function or section, whose lines only look the same."""
    lines = place.as_written
    return any(
        len(indent_of(line)) < len(indent_of(lines[below]))
        or re.fullmatch(r"#+ .*" if place.in_prose else _STARTS_A_SECTION, line)
        for above, below in pairwise(place.places)
        for line in lines[above + 1 : below]
    )


GUARDS = [
    _has_second_reading,
    _inserts_at_an_edge,
    _changes_across_a_gap,
    _rewrites_a_skipped_line,
    _changes_beside_skipped_code,
    _grows_above_a_gap,
    _leaves_its_scope,
]
