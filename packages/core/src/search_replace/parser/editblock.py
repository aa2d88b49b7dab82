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

from ..errors import MissingFilenameError, ParseError
from ..text.lines import indent_of, join, split, with_lf
from ..types import DEFAULT_FENCE, Edit, Fence, Hunk, Parsed, as_block
from ..words import note, say
from . import names
from .fences import read_fence
from .leftovers import refuse_cut_at_name, refuse_leftovers
from .project import UNKNOWN, Project
from .reasoning import without_reasoning
from .scanner import ANY_DIALECT, Marker, scan
from .segments import code_of, segments

_USUAL_WIDTH = 7
_ESCAPE = r"(?m)^\\(?=<{7}|={7}|>{7}|-{7}|:(?:start|end)_line:)"


def parse(reply: str, project: Project = UNKNOWN, fence: Fence = DEFAULT_FENCE) -> Parsed:
    lines = without_reasoning(split(_with_plain_markers(with_lf(reply))), block_lines)
    blocks = list(_blocks(lines))
    in_edits = {at for opener, _, close in blocks for at in range(opener.line, close.line + 1)}
    edits: list[Edit] = []
    notes: list[str] = []
    headed: dict[tuple[str, ...], tuple[int, Hunk]] = {}
    done = 0
    # Most blocks repeat a heading.
    named = cache(lambda prose: names.name_above(prose, fence, project.has))
    for opener, dividers, close in blocks:
        prose, line = tuple(lines[done : opener.line]), opener.line + 1
        hunk = _hunk(named(prose) or "", lines, opener, dividers, close)
        if hunk.path:
            headed[prose] = done, hunk
            if not hunk.search and not _may_create(hunk, project):
                raise MissingFilenameError(say("doubtful_name", hunk.path[:100]), line=line)
        elif path := _file_before(hunk, prose, edits, project):
            hunk = dataclasses.replace(hunk, path=path)
        elif path := _only_file_with(hunk.search, prose, edits, project):
            hunk = dataclasses.replace(hunk, path=path)
            notes.append(note(path, len(edits) + 1, say("found_by_lines")))
        else:
            refuse_leftovers(lines, in_edits, edits, project)
            raise MissingFilenameError(say("block_without_name"), line=line)
        edits.append(hunk)
        done = close.line + 1
        if not hunk.replace and _has_code_after(lines, opener, close):
            raise ParseError(say("lines_below_block"), line=done + 1)
    for prose, (offset, hunk) in headed.items():
        _refuse_two_names(prose, offset, hunk, edits, project)
    refuse_leftovers(lines, in_edits, edits, project)
    _refuse_cut_off(lines[done:], len(lines), after_block=bool(edits))
    refuse_cut_at_name(lines[done:], len(lines), edits)
    return Parsed(edits, (*notes, *_shell_notes(lines, in_edits)), "editblock")


def _refuse_two_names(
    prose: Sequence[str], offset: int, hunk: Hunk, edits: list[Edit], project: Project
) -> None:
    """A block under two names is meant for both files."""
    at = prose.index(hunk.path) if hunk.path in prose else 0
    above = prose[at - 1] if at else ""
    is_name = "." in above and " " not in above and above != hunk.path
    if is_name and all(edit.path != above for edit in edits) and project.places(above, hunk.search):
        raise ParseError(say("block_under_two_names"), line=offset + at)


def _with_plain_markers(reply: str) -> str:
    """Undo a copy's escapes in the markers, if they are nowhere else and so leave no doubt."""
    if "\\<" not in reply and "&lt;" not in reply:
        return reply
    markers = r"(?m)^(?:(?:\\<|&lt;){7} SEARCH|(?:\\>|&gt;){7} REPLACE|\\={7}|(?:\\=){7})$"
    if "<<<<<<< SEARCH" in reply or re.search(r"\\|&#?\w+;", re.sub(markers, "", reply)):
        return reply
    return reply.replace("\\", "").replace("&lt;", "<").replace("&gt;", ">")


def _has_code_after(lines: list[str], opener: Marker, close: Marker) -> bool:
    """The block's fence holds more than blocks and names, so the block may be no deletion."""
    is_fenced = any(line[:3] == "```" for line in lines[max(0, opener.line - 2) : opener.line])
    after = lines[close.line + 1 : close.line + 200]
    end = next((i for i, line in enumerate(after) if "```" in line or "<<<" in line), 0)
    return (
        is_fenced and end > 0 and after[end].strip() == "```" and any(map(str.strip, after[:end]))
    )


def _may_create(hunk: Hunk, project: Project) -> bool:
    # Above a block, a lower-case word that is no language and no label can only be a name.
    is_word = re.fullmatch(r"[a-z0-9_-]+", hunk.path) is not None
    return is_word or names.may_be_new(hunk.path, hunk.replace) or project.has(hunk.path)


def _file_before(
    hunk: Hunk, prose: Sequence[str], edits: list[Edit], project: Project
) -> str | None:
    """A block with no name continues the last one's file, unless something points at another."""
    if not edits:
        return None
    path, heading = edits[-1].path, None if hunk.search else names.name_heading(hunk.replace)
    if heading and names.others([heading], [path]):
        return None
    if not names.is_prose_between(prose):
        return path
    if not hunk.search or names.others(names.files_named(prose, [path], project), [path]):
        return None
    count = project.places(path, hunk.search)
    is_second_copy = dataclasses.replace(hunk, path=path) == edits[-1] and count == 1
    elsewhere = [*names.modules_named(prose, path), *(project.shown if not count else ())]
    if is_second_copy or any(project.places(other, hunk.search) for other in elsewhere):
        return None
    return path  # If its lines are not there, the feedback on that helps most.


def _only_file_with(
    search: str, prose: Sequence[str], edits: list[Edit], project: Project
) -> str | None:
    """The one place in the shown files that has these lines, if the prose points at no other."""
    previous = [edit.path for edit in edits[-1:]]
    named = names.files_named(prose, previous, project)
    titles = [line.split()[-1].strip("`*:") for line in prose if line[:1] == "#"]
    titles += [] if edits else map(str.strip, prose)
    candidates = project.shown or [name for name in named if name in titles]
    places = {path: n for path in candidates if search and (n := project.places(path, search))}
    if sum(places.values()) != 1 or (named and names.others(named, places) == named):
        return None
    [path] = places
    is_quoted_again = [path] == previous and as_block(edits[-1]).original == search
    return None if is_quoted_again else path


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
    markers = _with_closing_dividers(scan(lines, ANY_DIALECT), lines)
    for opener in markers:
        if opener.kind == "close":
            stray = lines[opener.line].strip()[:80]
            raise ParseError(say("block_not_opened", stray), line=opener.line + 1)
        if opener.kind != "open":
            continue
        dividers, depth = [], 0
        for marker in markers:
            if len(marker.rule) != _USUAL_WIDTH and not _counts(marker, opener):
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
            expected = "`>>>>>>> REPLACE`" if dividers else "`=======`"
            raise _unfinished(opener, expected, incomplete=True)


def _with_closing_dividers(markers: list[Marker], lines: list[str]) -> Iterator[Marker]:
    """A second divider closes a block if nothing else does, and the block's fence ends there."""
    for index, marker in enumerate(markers):
        if marker.kind == "divider" and index > 1 and markers[index - 1].kind == "divider":
            opener, following = markers[index - 2], markers[index + 1 : index + 2]
            fenced = any(x[:3] == "```" for x in lines[max(0, opener.line - 2) : opener.line])
            fences = [x.strip() for x in lines[opener.line : marker.line + 2] if "```" in x]
            ends_fence = fences == ["```"] == lines[marker.line + 1 : marker.line + 2]
            is_last = all(later.kind == "open" for later in following)
            if opener.kind == "open" and fenced and ends_fence and is_last:
                marker = marker._replace(kind="close")
        yield marker


def _counts(marker: Marker, opener: Marker) -> bool:
    """Very short and very long rows are markers only in a block that opens in that style."""
    width = len(marker.rule)
    usual_opener = opener.rule[0] == "<" and 5 <= len(opener.rule) <= 9
    return not usual_opener or (width >= 5 and (width <= 9 or marker.kind != "divider"))


def _unfinished(opener: Marker, expected: str, *, incomplete: bool = False) -> ParseError:
    return ParseError(
        say("block_unfinished", expected),
        line=opener.line + 1,
        incomplete=incomplete,
    )


def _hunk(
    path: str, lines: list[str], opener: Marker, dividers: list[Marker], close: Marker
) -> Hunk:
    margin = indent_of(lines[opener.line])
    if len(dividers) > 1:
        dividers = _like_the_other_markers(dividers, lines, opener, close)
    body = lines[opener.line + 1 : close.line + 1]
    if margin and all(line.startswith(margin) for line in body if line.strip()):
        body = [line.removeprefix(margin) for line in body]
    middle = dividers[0].line - opener.line - 1
    old, new = body[:middle], body[middle + 1 : -1]
    if new and new[0][:1] == ":" and re.fullmatch(r":(start|end)_line:\s*\d+\s*", new[0]):
        raise _unfinished(opener, f"`{new[0].strip()}` only under the SEARCH marker")
    line, bare = _without_hints(old, new)
    if line and new[:1] == ["-------"] != bare[:1] and "-------" in old[: -len(bare) or None]:
        new = new[1:]  # The header's rule, sent again under the divider.
    old = bare
    search, replace = join(old), join(new)
    if "\\" in search or "\\" in replace:
        search, replace = re.sub(_ESCAPE, "", search), re.sub(_ESCAPE, "", replace)
    if not search.strip() and (replace.strip() or len(dividers) > 1):
        if line is not None:
            raise _unfinished(opener, "lines under SEARCH: a number alone does not place an edit")
        search = ""
    divider = dividers[0].rule if len(dividers) > 1 else None
    return Hunk(path, search, replace, line=line, divider=divider)


def _like_the_other_markers(
    dividers: list[Marker], lines: list[str], opener: Marker, close: Marker
) -> list[Marker]:
    margin = indent_of(lines[opener.line])
    width = len(opener.rule) if len(opener.rule) == len(close.rule) else _USUAL_WIDTH
    dividers = [d for d in dividers if indent_of(lines[d.line]) == margin] or dividers
    dividers = [d for d in dividers if len(d.rule) == width] or dividers
    if len({lines[divider.line].strip() for divider in dividers}) > 1:
        raise _unfinished(opener, "one `=======` line, as wide as the other two markers")
    return dividers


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


def _shell_notes(lines: Sequence[str], in_edits: set[int]) -> list[str]:
    fenced = (each for each in segments(lines, in_edits) if each.fence and each.fence.is_shell)
    commands = (code_of(lines, segment) for segment in fenced)
    return [say("shell_command", command[0].strip()[:200]) for command in commands if command]


def _refuse_cut_off(tail: list[str], count: int, *, after_block: bool) -> None:
    """Catch a reply that stops just as its next block begins."""
    filled = [line.strip() for line in tail if line.strip()]
    if not filled:
        return
    in_marker = re.fullmatch(r"<+|(?:<{3,}|-{3,}) S(?:E(?:A(?:RC?)?)?)?", filled[-1])
    named = names.read_name(filled[-1]) is not None
    last_fence = read_fence(filled[-2] if named and len(filled) > 1 else filled[-1])
    fences = [line for line in filled if read_fence(line)]
    left_open = len(fences) % 2 == 0 and fences[:1] == filled[:1]
    is_closer = len(fences) == 2 and (first := read_fence(fences[0])) and first.info
    opens = last_fence and (
        last_fence.info or (not (named or is_closer) and left_open and names.read_name(filled[-2]))
    )
    if in_marker or (after_block and opens):
        raise ParseError(say("cut_off_before_block"), line=count, incomplete=True)
