"""The careful reading of SEARCH/REPLACE blocks, in the dialects of Aider, Cline and Roo Code.

    path
    <<<<<<< SEARCH
    [:start_line:N] [:end_line:N] [-------]
    old lines
    =======
    new lines
    >>>>>>> REPLACE

A block that is cut off or malformed fails the whole reply, so that none is lost unnoticed.
"""

import dataclasses
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

from ..errors import MissingFilenameError, ParseError
from ..text.lines import indent_of, join, split, with_lf
from ..types import DEFAULT_FENCE, Edit, Fence, Hunk, Parsed, ParseResult, as_block
from .fences import read_fence, shell_note
from .names import MISSING_NAME, closest_known, mentions_other_file, name_above, read_name
from .reasoning import without_reasoning
from .scanner import ANY_DIALECT, Marker, scan

_USUAL_WIDTH = 7
_NEAR_MARKER = (
    r"(?i)[\s`*>]*?(?:<{4,}\s*(?:search|original|find)|>{4,}\s*(?:replace|updated)|<{7}\s*$)"
)


def parse_edit_blocks(
    content: str, fence: Fence = DEFAULT_FENCE, valid_fnames: Sequence[str] | None = None
) -> ParseResult:
    """The blocks of a reply. A name is resolved to the closest of `valid_fnames`, if given."""
    edits = parse(content, fence, valid_fnames or ()).edits
    for edit in edits:
        if isinstance(edit, Hunk) and edit.divider:
            raise ParseError(
                f"A block for {edit.path} has several `{edit.divider}` lines, and only the file "
                "can tell which is the divider. Make its three markers wider than the others."
            )
    return ParseResult([as_block(edit) for edit in edits])


def parse(reply: str, fence: Fence = DEFAULT_FENCE, known: Sequence[str] = ()) -> Parsed:
    lines = without_reasoning(split(with_lf(reply)), block_lines)
    edits: list[Edit] = []
    notes: list[str] = []
    done = 0
    named = cache(lambda prose: name_above(prose, fence, known))  # Most blocks repeat a heading.
    for opener, dividers, close in _blocks(lines):
        prose = lines[done : opener.line]
        notes += _read_prose(prose, done)
        path = named(tuple(prose)) or _carried_over(edits, prose)
        if path is None:
            raise MissingFilenameError(f"Line {opener.line + 1}: {MISSING_NAME} {fence[0]}")
        hunk = _hunk(path, lines, opener, dividers, close)
        similar = closest_known([path], known) if hunk.search else None
        edits.append(dataclasses.replace(hunk, path=similar) if similar else hunk)
        done = close.line + 1
    notes += _read_prose(lines[done:], done)
    _refuse_cut_off(lines[done:], len(lines), after_block=bool(edits))
    return Parsed(edits, tuple(notes), "editblock")


def block_lines(lines: list[str]) -> set[int]:
    """The lines inside blocks that are complete."""
    inside: set[int] = set()
    opened: list[int] = []
    for marker in scan(lines, ANY_DIALECT):
        if marker.kind == "open":
            opened.append(marker.line)
        elif marker.kind == "close" and opened:
            inside.update(range(opened.pop(), marker.line))
            del opened[:-1]
    return inside


def _blocks(lines: list[str]) -> Iterator[tuple[Marker, list[Marker], Marker]]:
    """Each block's opener, possible dividers and close. A whole block within one is content."""
    markers = iter(scan(lines, ANY_DIALECT))
    for opener in markers:
        if opener.kind == "close":
            raise _stray(opener.line, lines[opener.line])
        if opener.kind != "open":
            continue
        dividers, depth = [], 0
        for marker in markers:
            if not _counts(marker, opener):
                continue
            if marker.kind == "divider":
                dividers += [] if depth else [marker]
            elif marker.kind == "open":
                depth += 1
            elif depth:
                depth -= 1
            elif dividers:
                yield opener, dividers, marker
                break
            else:
                raise _unfinished(opener, "`=======`")
        else:
            raise _unfinished(opener, "`>>>>>>> REPLACE`" if dividers else "`=======`")


def _counts(marker: Marker, opener: Marker) -> bool:
    """Very short and very long rows are markers only in a block that opens in that style."""
    width = len(marker.rule)
    usual_opener = opener.rule[0] == "<" and 5 <= len(opener.rule) <= 9
    return not usual_opener or (width >= 5 and (width <= 9 or marker.kind != "divider"))


def _unfinished(opener: Marker, expected: str) -> ParseError:
    return ParseError(
        f"Line {opener.line + 1}: the block that starts here is cut off or malformed. "
        f"Expected {expected}"
    )


def _stray(index: int, line: str) -> ParseError:
    return ParseError(
        f"Line {index + 1}: `{line.strip()[:80]}` is not part of a well-formed block. A block has "
        "`<<<<<<< SEARCH`, `=======` and `>>>>>>> REPLACE`, each alone on its line."
    )


def _hunk(
    path: str, lines: list[str], opener: Marker, dividers: list[Marker], close: Marker
) -> Hunk:
    margin = indent_of(lines[opener.line])
    width = len(opener.rule) if len(opener.rule) == len(close.rule) else _USUAL_WIDTH
    dividers = [d for d in dividers if indent_of(lines[d.line]) == margin] or dividers
    dividers = [d for d in dividers if len(d.rule) == width] or dividers
    if len({lines[divider.line].strip() for divider in dividers}) > 1:
        raise _unfinished(opener, "one `=======` line, as wide as the other two markers")
    body = lines[opener.line + 1 : close.line + 1]
    if margin and all(line.startswith(margin) for line in body if line.strip()):
        body = [line.removeprefix(margin) for line in body]
    middle = dividers[0].line - opener.line - 1
    old, new = body[:middle], body[middle + 1 : -1]
    if new and re.fullmatch(r":(start|end)_line:\s*\d+\s*", new[0]):
        raise _unfinished(opener, f"`{new[0].strip()}` only under the SEARCH marker")
    line, old = _without_hints(old, new)
    search, replace = (_unescaped(join(side)) for side in (old, new))
    if not search.strip() and (replace.strip() or len(dividers) > 1):
        search, line = "", None
    divider = dividers[0].rule if len(dividers) > 1 else None
    return Hunk(path, search, replace, line=line, divider=divider)


def _without_hints(old: list[str], new: list[str]) -> tuple[int | None, list[str]]:
    """Take Roo Code's header off SEARCH."""
    if not old or not old[0].startswith((":", "-")):
        return None, old
    hints = {}
    while old and (hint := re.fullmatch(r":(start|end)_line:\s*(\d{1,9})\s*", old[0])):
        hints[hint[1]], old = int(hint[2]), old[1:]
    if old and old[0].rstrip() == "-------":
        # With no hint above it, the row may be the file's own, and then REPLACE has one too.
        own_row = len(old) == 1 or any(re.fullmatch(r"([^\w\s])\1{2,}\s*", line) for line in new)
        old = old[1:] if hints or not own_row else old
    return hints.get("start"), old


def _unescaped(text: str) -> str:
    if "\\" not in text:
        return text
    return re.sub(r"(?m)^\\(?=<{7}|={7}|>{7}|-{7}|:(?:start|end)_line:)", "", text)


def _carried_over(edits: list[Edit], prose: list[str]) -> str | None:
    """The previous block's file, unless the prose before this block turns to another."""
    if not edits:
        return None
    path = edits[-1].path
    return None if mentions_other_file(prose, [path]) else path


def _read_prose(lines: list[str], offset: int) -> list[str]:
    """Notes on the shell blocks between edits. A damaged marker there is a lost block."""
    for index, line in enumerate(lines):
        if ("<<<<" in line or ">>>>" in line) and _is_damaged_marker(line[:200]):
            raise _stray(offset + index, line)
    notes = []
    for line, following in pairwise(lines[:-1]):
        fence = read_fence(line) if "```" in line and line.strip(" `") else None
        if fence and fence.is_shell and not read_fence(following):
            notes.append(shell_note(following))
    return notes


def _is_damaged_marker(line: str) -> bool:
    talked_about = re.match(r"\s*`[^`]+`", line)
    return not talked_about and re.match(_NEAR_MARKER, line) is not None


def _refuse_cut_off(tail: list[str], count: int, *, after_block: bool) -> None:
    """Catch a reply that stops just as its next block begins."""
    filled = [line.strip() for line in tail if line.strip()]
    if not filled:
        return
    in_marker = re.fullmatch(r"<+|(?:<{3,}|-{3,}) S(?:E(?:A(?:RC?)?)?)?", filled[-1])
    named = read_name(filled[-1]) is not None
    last_fence = read_fence(filled[-2] if named and len(filled) > 1 else filled[-1])
    fences = [line for line in filled if read_fence(line)]
    left_open = len(fences) % 2 == 0 and fences[:1] == filled[:1]
    opens = last_fence and (last_fence.info or (not named and left_open and read_name(filled[-2])))
    if in_marker or (after_block and opens):
        raise ParseError(f"Line {count}: the reply is cut off at the start of a block.")
