"""Whole-file listings: a name, then the file's complete text in a fence.

A listing replaces the file, so one that may have been cut short is refused.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ..errors import MissingFilenameError, ParseError
from ..text.lines import join, split, with_lf
from ..types import DEFAULT_FENCE, Edit, Fence, Hunk, Parsed, WriteFile
from .fences import FenceLine, read_fence, shell_note
from .names import mentions_other_file, name_above, read_name
from .reasoning import without_reasoning
from .scanner import ANY_DIALECT, scan

_LINES_ABOVE = 4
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
    done = 0
    for listing, following in pairwise([*_listings(lines, fence), None]):
        assert listing
        where = f"Line {listing.start + 1}"
        if listing.end is None:
            raise ParseError(f"{where}: this listing is cut off. Expected {listing.fence.closer}")
        prose = lines[done : listing.start + 1]
        files |= _withdrawals(prose)
        path = name_above(prose, fence)
        if path and listing.fence.mark == "```" and _may_continue(path, listing, lines, following):
            raise ParseError(
                f"Line {listing.end + 1}: this fence may belong to the text of {path}. "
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
            meant = mentions_other_file(
                [*prose[-_LINES_ABOVE:], *filter(read_name, body[:1])], files
            )
            nameless += [where] if meant else []
        done = listing.end + 1
    files |= _withdrawals(lines[done:])
    if files and nameless:
        raise MissingFilenameError(
            f"{nameless[0]}: No filename provided before this listing. "
            "Put the path alone on the line above the fence."
        )
    return Parsed(list(files.values()), tuple(notes), "whole")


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
    path: str, listing: _Listing, lines: list[str], following: _Listing | None
) -> bool:
    """Whether what closed `listing` may instead have opened a bare fence inside the file."""
    end = listing.end or 0
    below = "".join(lines[end + 1 : end + 2]).strip()
    touches, is_prose = bool(below), path.lower().endswith(_PROSE_FILES)
    if following is None:
        return touches and (is_prose or lines[end - 1].rstrip().endswith(":"))
    if following.fence.info or following.fence.mark != listing.fence.mark:
        return False
    if not re.search(r"[./]|file$", name_above(lines[end + 1 : following.start + 1]) or ""):
        return touches or is_prose
    return touches and (is_prose or bool(listing.fence.info))


def _refuse_other_formats(path: str, listing: _Listing, body: list[str]) -> None:
    is_diff = listing.fence.info == "diff" and not path.endswith((".diff", ".patch"))
    suspect = body[:1] if path.lower().endswith(_PROSE_FILES) else body[:_LINES_ABOVE]
    if is_diff or any(marker.kind == "open" for marker in scan(suspect, ANY_DIALECT)):
        raise ParseError(
            f"Line {listing.start + 1}: this is a partial edit. Send the complete text of {path}."
        )


def _withdrawals(prose: list[str]) -> dict[str, Edit]:
    """A listing cannot say "no change", so a `WITHDRAW path` line does."""
    found = (re.fullmatch(r"`?WITHDRAW ([^`]+)`?", line.strip()) for line in prose)
    return {match[1]: Hunk(match[1], "\n", "\n") for match in found if match}
