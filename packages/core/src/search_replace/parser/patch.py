"""The `*** Begin Patch` format of OpenAI's models.

*** Begin Patch
*** Add File: path        then lines that start with +
*** Delete File: path
*** Update File: path     then [*** Move to: path], then chunks:
@@ [anchor]               one or more, then marked lines, then [*** End of File]
*** End Patch
"""

import re
from dataclasses import dataclass, field

from ..errors import MissingFilenameError, ParseError
from ..text.lines import has_word, join, nonblank_lines, split, with_lf
from ..types import DeleteFile, Edit, Hunk, MoveFile, Parsed, WriteFile
from ..words import say
from .diff_lines import (
    lack_final_newline,
    marked_lines,
    sides,
    without_margin,
    without_trailing_empties,
)
from .leftovers import refuse_leftovers
from .names import bare_path
from .project import UNKNOWN, Project
from .reasoning import without_reasoning

BEGIN, _END = "*** Begin Patch", "*** End Patch"
_SECTION = r"\*\*\* (Add|Update|Delete) File:(.*)"


def parse(reply: str, project: Project = UNKNOWN) -> Parsed:
    lines = without_reasoning(split(with_lf(reply)), marked_lines)
    if re.search(r"(?m)^[ \t]+\*\*\* \w+ File:", reply) and "\n*** " not in reply:
        lines = without_margin(lines, BEGIN, _END)
    edits: list[Edit] = []
    in_edits, at = set[int](), 0
    while at < len(lines):
        line = lines[at].strip()
        if line == BEGIN:
            end = _end_of_patch(lines, at)
            edits += _sections(lines, at + 1, end)
            in_edits.update(range(at, end + 1))
            if re.match(r"@@|[-+](?![-+]|\s\S)", "".join(lines[end + 1 : end + 2])):
                raise ParseError(say("line_after_patch"), line=end + 2)
            at = end
        elif line == _END or re.fullmatch(_SECTION, line):
            raise ParseError(say("patch_not_begun", line[:80]), line=at + 1)
        elif at == len(lines) - 1 and len(line) > len("*** ") and BEGIN.startswith(line):
            raise ParseError(say("cut_off_before_patch"), line=at + 1, incomplete=True)
        at += 1
    refuse_leftovers(lines, in_edits, edits, project)
    return Parsed(edits, (), "patch")


def _end_of_patch(lines: list[str], begin: int) -> int:
    """With a space before it, the end marker is a context line, unless nothing follows."""
    for at in range(begin + 1, len(lines)):
        if lines[at].rstrip() == _END:
            return at
    last = max(at for at, line in enumerate(lines) if line.strip())
    if lines[last].strip() == _END:
        return last
    raise ParseError(say("patch_cut_off"), line=begin + 1, incomplete=True)


def _sections(lines: list[str], start: int, end: int) -> list[Edit]:
    heads: list[tuple[int, str, str]] = []
    for at in range(start, end):
        in_update = heads and heads[-1][1] == "Update"
        line = lines[at].rstrip() if in_update else lines[at].strip()
        if head := re.fullmatch(_SECTION, line):
            heads.append((at, head[1], bare_path(head[2])))
        elif not heads and line and not line.startswith("*** Environment ID:"):
            raise ParseError(say("section_expected"), line=at + 1)
    if not heads:
        raise ParseError(say("patch_empty"), line=start)
    edits: list[Edit] = []
    for (at, verb, path), stop in zip(heads, [head[0] for head in heads[1:]] + [end], strict=True):
        if not path:
            raise MissingFilenameError(say("section_without_name"), line=at + 1)
        edits += read_section(verb, path, lines[at + 1 : stop], at + 2)
    return edits


def read_section(verb: str, path: str, body: list[str], number: int = 1) -> list[Edit]:
    """The edits of one section, whose body starts at line `number`."""
    body = without_trailing_empties(body)
    if verb == "Delete":
        if any(map(str.strip, body)):
            raise ParseError(say("deletion_with_body"), line=number)
        return [DeleteFile(path)]
    if verb == "Add":
        for index, line in enumerate(body, number):
            if line and not line.startswith("+"):
                raise ParseError(say("new_file_unmarked"), line=index)
        return [WriteFile(path, join([line[1:] for line in body]))]
    if body and (move := re.fullmatch(r"\*\*\* Move to:\s*(\S.*)", body[0].rstrip())):
        return [*_chunks(path, body[1:], number + 1), MoveFile(path, bare_path(move[1]))]
    chunks = _chunks(path, body, number)
    if not chunks:
        raise ParseError(say("update_empty", path), line=number)
    return chunks


@dataclass
class _Chunk:
    number: int
    anchors: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    heading: str | None = None
    """What follows the line numbers that some models carry over from unified diffs."""
    at_end: bool = False


def _read_chunks(body: list[str], number: int) -> list[_Chunk]:
    chunks = [_Chunk(number)]
    for index, line in enumerate(body, number):
        if chunks[-1].at_end or (line.startswith("@@") and any(chunks[-1].lines)):
            chunks.append(_Chunk(index))
        chunk = chunks[-1]
        if numbered := re.match(r"@@ ?-\d[\d,]* \+\d[\d,]* ?@@(.*)", line):
            chunk.heading = numbered[1].strip()
        elif line.startswith("@@"):
            anchor = line[2:].rstrip().removesuffix("@@").removeprefix(" ")
            chunk.anchors += [anchor] if anchor.strip(" .") else []
        elif line.rstrip() == "*** End of File":
            chunk.at_end = True
        elif line.startswith("*** "):
            raise ParseError(say("foreign_line_in_update", line[:80]), line=index)
        else:
            chunk.lines.append(line)
    return [chunk for chunk in chunks if chunk.anchors or any(chunk.lines)]


def _chunks(path: str, body: list[str], number: int) -> list[Edit]:
    hunks: list[Hunk] = []
    for chunk in _read_chunks(body, number):
        lines = [line for line in chunk.lines if not line.startswith("\\ No newline")]
        search, replace = sides(without_trailing_empties(lines), chunk.number)
        bare_old, bare_new = lack_final_newline(chunk.lines)
        if not search and (not replace or chunk.heading is not None):
            raise ParseError(say("chunk_without_context"), line=chunk.number)
        anchors, before = tuple(chunk.anchors), hunks[-1] if hunks else None
        pointer = before.search if before and before.search == before.replace else ""
        if past_anchor := has_word(pointer) and not anchors:
            # A chunk of context alone only says "below here".
            # If it has several lines it stays, so that one which lost its mark is noticed.
            *_, last = filter(has_word, nonblank_lines(pointer))
            anchors = (*(hunks[-1] if pointer.count("\n") > 1 else hunks.pop()).anchors, last)
        heading = chunk.heading or None
        hunks.append(
            Hunk(
                path,
                search,
                replace,
                anchors=anchors,
                heading=heading,
                at_end=chunk.at_end,
                final_newline=(bare_old and not bare_new) or None,
                in_order=True,
                past_anchor=past_anchor,
            )
        )
    return list(hunks)
