"""Let the file decide which `=======` line of a block is the divider, and which are content."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import islice

from ..strategies import whitespace
from ..text.lines import join, lines_down, split
from ..types import Hunk
from .refusal import Refusal

_MOST_DIVIDERS = 100


def settle(body: str, hunk: Hunk, divider: str) -> Hunk:
    """`hunk`, which the parser split at the first candidate, split at the certain one."""
    lines = [*split(hunk.search), divider, *split(hunk.replace)]
    rows = [index for index, line in enumerate(lines) if line.rstrip() == divider]
    for tried, row in enumerate(rows):
        if tried == _MOST_DIVIDERS:
            raise Refusal("unclear_divider")
        if not _row_follows(body, lines[:row], lines[row + 1 :]):
            break
    old, new = lines[:row], lines[row + 1 :]
    appends = not old and body and len(rows) > 2
    later = [index - row - 1 for index in rows if index > row]
    if appends or not all(map(_row_is_content(new, old, divider), later)):
        raise Refusal("unclear_divider")
    return replace(hunk, search=join(old), replace=join(new), divider=None)


def _row_follows(body: str, above: list[str], below: list[str]) -> bool:
    """Whether the file has a row of `=` right after these lines, so that SEARCH goes on."""
    if not any(map(str.strip, above)):
        return any(whitespace.spans(body, join(["=======", *below[:1]])))
    return any(
        re.fullmatch(r"\s*={3,}\s*", body[end : lines_down(body, end, 1)])
        for _, end in islice(whitespace.spans(body, join(above)), _MOST_DIVIDERS)
    )


def _row_is_content(new: list[str], old: list[str], divider: str) -> Callable[[int], bool]:
    """Tells whether a row makes sense in the new text: by a title, or in a merge conflict."""

    def is_title(index: int) -> bool:
        line = new[index].rstrip() if 0 <= index < len(new) else ""
        capital = line[:1].isalnum() and not line[:1].islower()
        fits = len(line) == len(divider) or (capital and len(line) < len(divider))
        return fits and not re.search(r"^\s|[=;(){}:]", line)

    had_row = any(re.fullmatch(r"={3,}", line) for line in old)
    opened = next((i for i, line in enumerate(new) if line.startswith("<<<<<<< ")), len(new))
    closed = max((i for i, line in enumerate(new) if line.startswith(">>>>>>> ")), default=0)

    def is_content(at: int) -> bool:
        overlines = is_title(at + 1) and new[at + 2 : at + 3] == [divider]
        starts_section = at < 2 or not new[at - 2].strip() or new[at - 2] == divider
        underlines = is_title(at - 1) and starts_section and (at < len(new) - 1 or had_row)
        return underlines or overlines or opened < at < closed

    return is_content
