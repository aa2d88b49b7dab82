"""search-replace-py's parsers.

`find_original_update_blocks` reads a reply exactly as Aider does, quirks included. Nothing in the
kit writes files from that reading. `parse_edit_blocks` uses the kit's own.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, overload

from ..errors import MissingFilenameError, ParseError
from ..parser import editblock
from ..parser.names import forward_slashes
from ..parser.project import Unknown
from ..parser.scanner import SHELLS, scan
from ..types import DEFAULT_FENCE, EditBlock, Fence, Hunk, ParseResult, as_block
from ..words import say

_MARKERS = r"(?P<open><{5,9}) SEARCH>?|(?P<divider>={5,9})|(?P<close>>{5,9}) REPLACE"
_MISSING_NAME = (
    "Bad/missing filename. The filename must be alone on the line before the opening fence"
)
_TICKS = "```"
_SHELL_FENCES = tuple(_TICKS + shell for shell in SHELLS)


def parse_edit_blocks(
    content: str, fence: Fence = DEFAULT_FENCE, valid_fnames: Sequence[str] | None = None
) -> ParseResult:
    """The blocks of a reply. A name is resolved to the closest of `valid_fnames`, if given.

    Raises `ParseError` for a malformed block, and `MissingFilenameError` for one with no file.
    """
    known = valid_fnames or ()
    edits = editblock.parse(content, Unknown(known), fence).edits
    for edit in edits:
        if isinstance(edit, Hunk) and edit.divider:
            raise ParseError(say("several_dividers", edit.path, edit.divider))
    blocks = [as_block(edit) for edit in edits]
    return ParseResult([_under_known_name(block, known) for block in blocks])


def _under_known_name(block: EditBlock, known: Sequence[str]) -> EditBlock:
    similar = _closest_known([block.path], known) if block.original else None
    return EditBlock(similar or block.path, block.original, block.updated)


@overload
def find_original_update_blocks(
    content: str,
    fence: Fence = ...,
    valid_fnames: Sequence[str] | None = ...,
    *,
    shell: Literal[False] = ...,
) -> Iterator[tuple[str, str, str]]: ...
@overload
def find_original_update_blocks(
    content: str, fence: Fence = ..., valid_fnames: Sequence[str] | None = ..., *, shell: bool
) -> Iterator[tuple[str, str, str] | tuple[None, str]]: ...
def find_original_update_blocks(
    content: str,
    fence: Fence = DEFAULT_FENCE,
    valid_fnames: Sequence[str] | None = None,
    *,
    shell: bool = False,
) -> Iterator[tuple[str, str, str] | tuple[None, str]]:
    """Yield (path, search, replace) for each block and, with `shell`, (None, commands)."""
    lines = content.splitlines(keepends=True)
    kinds = {marker.line: marker.kind for marker in scan(lines, _MARKERS)}

    def next_marker(after: int, wanted: tuple[str, ...], expected: str) -> int:
        for index in range(after + 1, len(lines)):
            if kinds.get(index) in wanted:
                return index
        raise ParseError(f"{content}\n^^^ Expected {expected}")

    path = None
    at = 0
    while at < len(lines):
        starts_shell = shell and lines[at].strip().startswith(_SHELL_FENCES)
        if starts_shell and "open" not in (kinds.get(at + 1), kinds.get(at + 2)):
            first = at = at + 1
            while at < len(lines) and not lines[at].strip().startswith(_TICKS):
                at += 1
            yield None, "".join(lines[first:at])
        elif kinds.get(at) == "open":
            known = None if kinds.get(at + 1) == "divider" else valid_fnames
            path = find_filename(lines[max(0, at - 3) : at], fence, known) or path
            if not path:
                read = "".join(lines[: at + 1])
                raise MissingFilenameError(f"{read}\n^^^ {_MISSING_NAME} {fence[0]}")
            divider = next_marker(at, ("divider",), "`=======`")
            close = next_marker(divider, ("divider", "close"), "`>>>>>>> REPLACE` or `=======`")
            yield path, "".join(lines[at + 1 : divider]), "".join(lines[divider + 1 : close])
            at = close
        at += 1


def find_filename(lines: list[str], fence: Fence, valid_fnames: Sequence[str] | None) -> str | None:
    """The file name in the lines above a block, which are given in reading order."""
    candidates = []
    for line in reversed(lines[-3:]):
        if name := strip_filename(line, fence):
            candidates.append(name)
        if not line.startswith((fence[0], _TICKS)):
            break
    dotted = [name for name in candidates if "." in name]
    return _closest_known(candidates, valid_fnames or ()) or next(iter(dotted + candidates), None)


def strip_filename(filename: str, fence: Fence) -> str | None:
    """One line without its fence or Markdown decoration."""
    line = filename.strip()
    if line == "...":
        return None
    for opener in (fence[0], _TICKS):
        if line.startswith(opener):
            rest = line[len(opener) :]
            return rest if "." in rest or "/" in rest else None
    return line.rstrip(":").lstrip("#").strip().strip("`").strip("*")


def _closest_known(names: Sequence[str], known: Sequence[str]) -> str | None:
    """The known path that one of `names` equals, ends, or failing those resembles."""
    if not known:
        return None
    from difflib import get_close_matches

    return next(
        iter(
            [name for name in names if name in known]
            or [p for name in names for p in known if forward_slashes(p).split("/")[-1] == name]
            or [path for name in names for path in get_close_matches(name, known, 1, 0.8)]
        ),
        None,
    )
