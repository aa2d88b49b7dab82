"""Split a reply into edits, fenced code and prose. Its reasoning has been blanked by then.

Each format's grammar says which lines its edits take. The rest is read here, alike for all.
"""

from collections.abc import Container, Iterator, Sequence
from typing import Literal, NamedTuple

from ..types import DEFAULT_FENCE, Fence
from .fences import FenceLine, read_fence


class Segment(NamedTuple):
    kind: Literal["edit", "fence", "prose"]
    start: int
    end: int
    """The indexes of its lines. A fence has its opening and its closing line."""
    fence: FenceLine | None = None
    is_closed: bool = True


def segments(
    lines: Sequence[str], in_edits: Container[int] = (), custom: Fence = DEFAULT_FENCE
) -> Iterator[Segment]:
    """A fence around edits only wraps them, and its lines count as prose."""
    start = at = 0
    is_wrapped = False
    while at < len(lines):
        end = at + 1
        if at in in_edits:
            while end in in_edits:
                end += 1
            found = Segment("edit", at, end)
        elif (fence := read_fence(lines[at], custom)) is None:
            at = end
            continue
        elif not fence.info and (is_wrapped or at - 1 in in_edits):
            at, is_wrapped = end, False
            continue
        else:
            found = _fenced(lines, at, fence, in_edits, custom)
            if is_wrapped := not found.is_closed and found.end < len(lines):
                at = end
                continue
        if start < at:
            yield Segment("prose", start, at)
        yield found
        start = at = found.end
    if start < at:
        yield Segment("prose", start, at)


def _fenced(
    lines: Sequence[str], start: int, opening: FenceLine, in_edits: Container[int], custom: Fence
) -> Segment:
    """Up to its closing line or an edit. An inner fence of the same width shows by its language."""
    depth = 0
    for at in range(start + 1, len(lines)):
        if at in in_edits:
            return Segment("fence", start, at, opening, is_closed=False)
        fence = read_fence(lines[at], custom)
        if fence is None or len(fence.indent) > len(opening.indent):
            continue
        if fence.info and fence.mark == opening.mark:
            depth += 1
        elif fence.closes(opening):
            if not depth:
                return Segment("fence", start, at + 1, opening)
            depth -= 1
    return Segment("fence", start, len(lines), opening, is_closed=False)


def code_of(lines: Sequence[str], segment: Segment) -> list[str]:
    """The lines inside a fence, without the margin of a list item that it stands in."""
    margin = segment.fence.indent if segment.fence else ""
    inside = lines[segment.start + 1 : segment.end - segment.is_closed]
    return [line.removeprefix(margin) for line in inside]
