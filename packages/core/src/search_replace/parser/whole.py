"""Whole-file listings: a name, then the file's complete text in a fence.

A listing replaces the file, so one that may have been cut short is refused.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..errors import MissingFilenameError, ParseError
from ..lines import join, split, with_lf
from ..types import DEFAULT_FENCE, Edit, Fence, Hunk, Parsed, WriteFile
from .fences import FenceLine, read_fence, shell_note
from .names import mentioned_files, name_above
from .reasoning import without_reasoning
from .scanner import ANY_DIALECT, scan

_PROSE_FILES = (".md", ".mdx", ".markdown", ".rst", ".txt")


class _Listing(NamedTuple):
    fence: FenceLine
    start: int
    end: int | None


def parse(reply: str, fence: Fence = DEFAULT_FENCE) -> Parsed:
    def fenced_lines(lines: list[str]) -> set[int]:
        return {i for item in _listings(lines, fence) for i in range(item.start, item.end or 0)}

    lines = without_reasoning(split(with_lf(reply)), fenced_lines)
    files: dict[str, Edit] = {}
    notes, nameless = [], []
    previous: tuple[str, _Listing] | None = None
    done = 0
    for listing in _listings(lines, fence):
        where = f"Line {listing.start + 1}"
        if listing.end is None:
            raise ParseError(f"{where}: this listing is cut off. Expected {listing.fence.closer}")
        prose = lines[done : listing.start + 1]
        files |= _withdrawals(prose)
        path = name_above(prose, fence)
        if previous and _may_continue(*previous, listing, prose, named=path is not None):
            raise ParseError(
                f"{where}: this fence may belong to the text of {previous[0]}. "
                "Put a file that holds fences inside a longer fence (````)."
            )
        body = [
            x.removeprefix(listing.fence.indent) for x in lines[listing.start + 1 : listing.end]
        ]
        if path is not None:
            _refuse_other_formats(path, listing, body)
            edit = WriteFile(path, join(body), overwrite=True)
            if files.setdefault(path, edit) != edit:
                raise ParseError(f"{where}: {path} is listed twice. List each file once.")
        elif listing.fence.is_shell:
            notes.append(shell_note("".join(body[:1])))
        else:
            notes.append(f"{where}: a code block with no file name was passed over.")
            nameless += [where] if mentioned_files(prose) - _base_names(files) else []
        previous, done = (path, listing) if path else None, listing.end + 1
    files |= _withdrawals(lines[done:])
    if files and nameless:
        raise MissingFilenameError(
            f"{nameless[0]}: No filename provided before this listing. "
            "Put the path alone on the line above the fence."
        )
    return Parsed(list(files.values()), tuple(notes), "whole")


def _base_names(files: dict[str, Edit]) -> set[str]:
    return {path.rpartition("/")[2] for path in files}


def _listings(lines: list[str], custom: Fence) -> Iterator[_Listing]:
    """Each outermost fence. An inner one of the same width shows itself by its language tag."""
    fences = ((i, fence) for i, line in enumerate(lines) if (fence := read_fence(line, custom)))
    for start, opening in fences:
        depth, end = 0, None
        for index, fence in fences:
            if len(fence.indent) > len(opening.indent):
                continue
            if fence.info and fence.mark == opening.mark:
                depth += 1
            elif fence.closes(opening):
                if not depth:
                    end = index
                    break
                depth -= 1
        yield _Listing(opening, start, end)


def _may_continue(
    path: str, before: _Listing, listing: _Listing, prose: list[str], *, named: bool
) -> bool:
    """Whether what closed `before` may have opened a bare inner fence, which `listing` closes."""
    if listing.fence.info or listing.fence.mark != before.fence.mark:
        return False
    touches = bool(prose[0].strip())
    if path.lower().endswith(_PROSE_FILES):
        return touches or not named
    return touches and not named and not prose[0].rstrip().endswith(":")


def _refuse_other_formats(path: str, listing: _Listing, body: list[str]) -> None:
    is_diff = listing.fence.info == "diff" and not path.endswith((".diff", ".patch"))
    if is_diff or any(marker.kind == "open" for marker in scan(body[:1], ANY_DIALECT)):
        raise ParseError(
            f"Line {listing.start + 1}: this is a partial edit. Send the complete text of {path}."
        )


def _withdrawals(prose: list[str]) -> dict[str, Edit]:
    """A listing cannot say "no change", so a `WITHDRAW path` line does."""
    found = (re.fullmatch(r"`?WITHDRAW ([^`]+)`?", line.strip()) for line in prose)
    return {match[1]: Hunk(match[1], "\n", "\n") for match in found if match}
