"""SEARCH leaves out some of the file's lines, and the change is clear of what it left out."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise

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
from .match import Match
from .reindent.merging import reindent

_MOST_SKIPPED = 40
_MOST_STARTS = 100
_COMMENT = r'(?s)(?:(?:#|//|--|/\*|\* |\*/|\*(?=\n))[^\n]*\n|r?"""(?:(?!""").)*"""\n)+'


def find(text: str, search: str, replace: str) -> Iterator[Match]:
    old, new = normalized_lines(search), normalized_lines(replace)
    if sum(map(has_word, old)) < 2:
        return
    reach = len(old) + _MOST_SKIPPED
    low, high = whitespace.narrow(text, join(old), reach)
    starts = [low + at for at, _ in islice(whitespace.spans(text[low:high], old[0]), _MOST_STARTS)]
    if len(starts) == _MOST_STARTS:
        return
    changes = [
        run for run in align(nonblank_lines(search), nonblank_lines(replace)) if not run.same
    ]
    for start in starts:
        window = split(text[start : lines_down(text, start, 2 * reach, skip_blank=False)])
        filled = [index for index, line in enumerate(window) if line.strip()]
        found = normalized_lines(join(window))
        places = _in_order(old, found)
        if places is None:
            continue
        found = found[: places[-1] + 1]
        if not _clear(changes, places, found, new) or not _settled(changes, places, old, found):
            continue
        if _leaves_its_scope(places, [window[index] for index in filled]):
            continue
        quoted = [filled[place] for place in places]
        end = lines_down(text, start, quoted[-1] + 1, skip_blank=False)
        wide_start, end = whitespace.with_blank_edges(text, start, end, search)
        above = text.count("\n", wide_start, start)
        fitted = reindent(text, wide_start, end, search, replace, [above + at for at in quoted])
        left_out = Counter(window[at] for at in filled[: places[-1]] if at not in quoted)
        if fitted is None or left_out <= Counter(split(fitted)):
            yield Match(wide_start, end, fitted)


def _in_order(wanted: list[str], found: list[str]) -> list[int] | None:
    """The earliest place in `found` for each of `wanted`."""
    places = [-1]
    for key in wanted:
        try:
            places.append(found.index(key, places[-1] + 1))
        except ValueError:
            return None
    return places[1:]


def _settled(changes: list[Run], places: list[int], old: list[str], found: list[str]) -> bool:
    """Whether reading from the bottom up puts each change at the same lines."""
    latest = [len(found) - 1 - place for place in _in_order(old[::-1], found[::-1]) or []][::-1]
    return all(places[i] == latest[i] for run in changes for i in run.old or [run.old.start])


def _clear(changes: list[Run], places: list[int], found: list[str], new: list[str]) -> bool:
    # gaps[i] is what the file has between SEARCH lines i - 1 and i.
    gaps = {i: found[a + 1 : b] for i, (a, b) in enumerate(pairwise(places), 1) if b > a + 1}
    left_out = {key for gap in gaps.values() for key in gap if has_word(key)}
    for run in changes:
        first, last = run.old.start, run.old.stop
        if not run.old and (first in gaps or first in (0, len(places))):
            return False
        if any(i in gaps for i in run.old[1:]) or not left_out.isdisjoint(new[j] for j in run.new):
            return False
        # Code right beside the change may be the newer version of it; a comment cannot be.
        if any(i in gaps and not re.fullmatch(_COMMENT, join(gaps[i])) for i in (first, last)):
            return False
        if last in gaps and len(run.new) > len(run.old):
            return False
    return bool(changes)


def _leaves_its_scope(places: list[int], lines: list[str]) -> bool:
    """Whether a gap runs into the next function or section, whose lines only look the same."""
    for above, below in pairwise(places):
        depth = len(indent_of(lines[below]))
        for line in lines[above + 1 : below]:
            if len(indent_of(line)) < depth or re.fullmatch(r"\[.*\]\s*|##+ .*", line):
                return True
    return False
