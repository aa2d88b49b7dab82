"""Unified diffs, as git prints them and as models approximate them.

Models get the numbers in `@@` lines wrong, so a fence ends a hunk and the counts do not. The
counts only tell a bare diff from the prose after it, and a whole one from one that is cut off.
"""

import re
from dataclasses import dataclass, field, replace

from ..errors import MissingFilenameError, ParseError
from ..text.codec import has_git_id
from ..text.lines import join, split, with_lf
from ..types import DeleteFile, Edit, Hunk, MoveFile, Parsed, WriteFile
from ..words import say
from .diff_lines import (
    MARKS,
    lack_final_newline,
    marked_lines,
    sides,
    without_margin,
    without_trailing_empties,
)
from .fences import FenceLine, read_fence
from .leftovers import refuse_leftovers
from .names import files_named, name_above, others
from .project import UNKNOWN, Project
from .reasoning import without_reasoning
from .udiff_header import Header, read_header, starts_header

_RANGES = r"@@+ ?-(\d{1,9})(?:,(\d{1,9}))? \+\d{1,9}(?:,(\d{1,9}))? ?@@"
_BULLET_OR_RULE = r"[-+] (?!\* )\S|-{2,}\s*$"
# A test's verdict, a table's rule, a tree's branch, an option, or a file's mode.
_OUTPUT = r"--- [A-Z]+: |\+[-=]{2}|--[a-z]+[-a-z]*(?:[ =]|$)|-r[-w][-xs][-r]"
_LINE_OF_CODE = r"[a-z_].*(?:[;{]|\):)|class \w+:|[a-z_][\w.]* = .*"
_HEADING = r"(?:@@.*?@@|@@(?= +[A-Za-z_](?!.*@@))) +(\S.*)"
_WITH_INITIAL_TAB = r"diff (?:-\S+ )*(?:-[a-zA-Z]*T|--initial-tab)"
_NOT_SHOWN = r"Only in \S.*: |Binary files .* differ$"


def parse(reply: str, project: Project = UNKNOWN) -> Parsed:
    # Where only some lines end in CR, they are the file's, and git put them there.
    if reply.count("\r\n") == reply.count("\n"):
        reply = with_lf(reply)
    lines = without_reasoning(split(reply), marked_lines)
    if re.search(r"(?m)^[ \t]+`{3,9}diff", reply) and not re.search(r"(?m)^@@", reply):
        lines = without_margin(lines, "```", "```")
    reader = _Reader(lines, project, in_edits=set(range(len(lines))))
    reader.read()
    edits = [edit for header, hunks in reader.files for edit in _lower(header, hunks)]
    refuse_leftovers(lines, reader.in_edits, edits, project)
    notes = [note for header, _ in reader.files for note in header.notes()]
    return Parsed(edits, tuple(notes), "udiff")


@dataclass
class _Reader:
    lines: list[str]
    project: Project
    in_edits: set[int]
    """The indexes of the lines, less those that were passed over as prose."""
    at: int = 0
    fence: FenceLine | None = None
    """The fence that is open."""
    prose_start: int = 0
    counted_to: int = 0
    """Where the last hunk ends that is as long as its counts say."""
    files: list[tuple[Header, list[Hunk]]] = field(default_factory=list)

    def read(self) -> None:
        while self.at < len(self.lines):
            line = self.lines[self.at]
            if starts_header(self.lines, self.at):
                self._read_file()
            elif line.startswith("@@") and (self.fence or self.files or re.match(_RANGES, line)):
                self._read_hunk()
            else:
                self._read_prose(line)
        last = next((line for line in reversed(self.lines[self.counted_to :]) if line.strip()), "")
        if self.files and (last.startswith("--- ") or (self.fence and last.startswith("```"))):
            raise self._cut_off()

    def _read_prose(self, line: str) -> None:
        self.in_edits.remove(self.at)
        self.at += 1
        if line.startswith("```") and (fence := read_fence(line)):
            self.fence = None if self.fence else fence
            return
        info = self.fence.info if self.fence else ""
        is_change = info in ("diff", "patch") or (
            bool(self.files) and not info and not re.match(f"{_BULLET_OR_RULE}|{_OUTPUT}", line)
        )
        if line.startswith(("+", "-")) and is_change:
            raise ParseError(
                say("line_outside_hunk"),
                line=self.at,
                incomplete=self.at == len(self.lines),
            )
        if re.match(_WITH_INITIAL_TAB, line):
            raise ParseError(say("tabs_after_marks"), line=self.at)
        if re.match(_NOT_SHOWN, line):
            raise ParseError(say("change_not_shown"), line=self.at)

    def _cut_off(self) -> ParseError:
        return ParseError(say("diff_cut_off"), line=len(self.lines), incomplete=True)

    def _read_file(self) -> None:
        header, self.at = read_header(self.lines, self.at, self.project)
        self.files.append((header, []))
        while self.at < len(self.lines) and not self.lines[self.at]:
            self.at += 1
        self.prose_start = self.at
        following = self._line(self.at)
        if header.expects_hunks and self.lines[self.at : self.at + 2] in ([], ["@"]):
            raise self._cut_off()
        if header.expects_hunks and re.match(r"\+\+\+ \S+$", following):
            raise ParseError(say("header_incomplete"), line=self.at + 1)
        if header.expects_hunks and following.startswith(MARKS):
            self._read_hunk()

    def _read_hunk(self) -> None:
        start = self.at
        opens_fence = start and self.lines[start - 1].startswith("```")
        if opens_fence and (name := name_above(self.lines[max(0, start - 4) : start])):
            self.files.append((Header(name, name), []))
        prose = self.lines[self.prose_start : start]
        current = [header.path for header, _ in self.files[-1:]]
        if not current or (prose and others(files_named(prose, current, self.project), current)):
            raise MissingFilenameError(say("hunk_without_header"), line=start + 1)
        ranges = re.match(_RANGES, self.lines[start])
        counts = (int(ranges[2] or 1), int(ranges[3] or 1)) if ranges else None
        self.at += self.lines[start].startswith("@@")
        body, exact = self._read_body(counts)
        header, hunks = self.files[-1]
        self.prose_start = self.at
        if header.old is None and counts and len(body) < counts[1] and not self.fence:
            raise ParseError(say("new_file_unmarked"), line=self.at + 1)
        # Text right under a hunk that quotes nothing may be its context.
        is_open = not (self.fence or exact) and all(line.startswith("+") for line in body)
        if (is_open or (counts and not body)) and self._has_text_right_below():
            raise ParseError(say("line_unmarked"), line=self.at + 1)
        heading = re.match(_HEADING, self.lines[start].rstrip())
        only_adds = body and not ranges and all(line.startswith("+") for line in body)
        if (
            only_adds
            and header.old
            and not heading
            and (self.project.text(header.old) or "").strip()
        ):
            raise ParseError(say("hunk_without_context"), line=start + 1)
        if body:
            first = int(ranges[1]) if ranges else None
            hunk = _hunk(header, body, first, exact=exact, number=start + 1)
            hunks.append(replace(hunk, heading=heading[1] if heading else None))

    def _read_body(self, counts: tuple[int, int] | None) -> tuple[list[str], bool]:
        """The hunk's lines, and whether they are as many as its counts say."""
        start, old, new = self.at, 0, 0
        counted_end = start if counts == (0, 0) else None
        while self.at < len(self.lines):
            left = None if counts is None else (counts[0] - old, counts[1] - new)
            if self._ends_hunk(left):
                break
            mark = self.lines[self.at][:1]
            old, new = old + (mark not in ("+", "\\")), new + (mark not in ("-", "\\"))
            self.at += 1
            counted_end = self.at if (old, new) == counts else counted_end
        body = without_trailing_empties(self.lines[start : self.at])
        exact = counted_end is not None and counted_end >= start + len(body)
        promises_more = counts and body and new <= counts[1] and not (self.fence or exact)
        if promises_more and self._has_text_right_below():
            raise ParseError(say("line_unmarked"), line=self.at + 1)
        following = next((line for line in self.lines[self.at : self.at + 5] if line.strip()), "")
        if not (self.fence or exact) and re.fullmatch(_LINE_OF_CODE, following):
            raise ParseError(say("code_unmarked"), line=self.at + 1)
        if self.at == len(self.lines):
            short = counts is not None and (old < counts[0] or new < counts[1])
            if short or not body or self.fence:  # In an open fence, more hunks may have been due.
                raise self._cut_off()
        if counted_end and exact:
            self.counted_to = counted_end
        return (self.lines[start:counted_end] if exact else body), exact

    def _has_text_right_below(self) -> bool:
        """Text follows a hunk at once, so it may be a line that lost its mark."""
        line = self._line(self.at)
        starts_more = line.startswith(("@@", "```", "diff -", "--- ", "Only in ", "Index: "))
        return bool(line.strip() and self.lines[self.at - 1]) and not starts_more

    def _line(self, index: int) -> str:
        return self.lines[index] if index < len(self.lines) else ""

    def _ends_hunk(self, left: tuple[int, int] | None) -> bool:
        line = self.lines[self.at]
        if line.startswith(("@@", "diff -")):
            return True
        is_uncounted = line.startswith("+++ ") and (left is None or left[1] <= 0)
        if (
            is_uncounted
            and re.match(r"\+\+\+ \S+(?:\t|$)", line)
            and self._line(self.at + 1).startswith("@@")
        ):
            return True  # A header that lacks its first line.
        if line.startswith("```") and (fence := read_fence(line)):
            return self.fence is None or fence.closes(self.fence)
        if starts_header(self.lines, self.at):
            # A removed "-- x" above an added "++ y" looks the same, but no hunk follows it.
            before_hunk = self._line(self.at + 2).startswith("@@")
            old, new = (x[4:].rstrip() for x in self.lines[self.at : self.at + 2])
            paths = "/dev/null" in (old, new) or (
                old.removeprefix("a/") == new.removeprefix("b/") and "." in old
            )
            return left == (0, 0) or paths or (before_hunk and left != (1, 1))
        if self.fence:
            return False
        spent = left is not None and max(left) <= 0
        if line.startswith((*MARKS, "\\")):
            return spent and line == "-- "  # The signature of a mailed patch.
        if not line.strip() and not spent:
            return False
        return not self._goes_on(counted=left is not None and not spent)

    def _goes_on(self, *, counted: bool) -> bool:
        """Whether an unmarked line in a bare diff has changed lines after it, and so is context.

        A list after the diff looks like changed lines too, but has prose or nothing above it, and
        does not mix its bullets.
        """
        paragraph = context = False
        for index in range(self.at, min(self.at + 50, len(self.lines))):
            line = self.lines[index]
            if line.startswith(("@@", "```", "diff -")) or starts_header(self.lines, index):
                break
            if line.startswith(("+", "-")):
                marks = {x[:1] for x in self.lines[index : index + 10]}
                is_list = re.match(_BULLET_OR_RULE, line) and not marks >= {"+", "-"}
                return counted or not is_list or (context and not paragraph)
            if paragraph and not line:
                break
            paragraph = paragraph or (not line.startswith(" ") and bool(line))
            context = context or bool(line.strip())
        return False


def _hunk(header: Header, body: list[str], first: int | None, *, exact: bool, number: int) -> Hunk:
    bare_old, bare_new = lack_final_newline(body)
    body = [line for line in body if not line.startswith("\\ ")]
    search, new = sides(body, number)
    if header.old is None:
        if any(line.strip() and not line.startswith("+") for line in body):
            raise ParseError(say("new_file_unmarked"), line=number)
        search = ""
    if header.new is None and new.strip():
        raise ParseError(say("deleted_file_unmarked"), line=number)
    if not search and first is not None:
        if first and not exact and header.old:
            raise ParseError(say("hunk_without_context"), line=number)
        first += 1  # An empty range names the line before it.
    return Hunk(
        header.path,
        search,
        new,
        line=first,
        in_order=bool(search),
        final_newline=False if bare_new else True if bare_old else None,
        at_end=bare_old,
        blob=header.blob,
    )


def _lower(header: Header, hunks: list[Hunk]) -> list[Edit]:
    if header.old is None:
        text = "".join(hunk.replace for hunk in hunks)
        bare = hunks and hunks[-1].final_newline is False
        text = text[:-1] if bare else text
        from_git = has_git_id(text.encode(errors="replace"), header.new_blob)
        return [WriteFile(header.path, text, verbatim=from_git)]
    if header.new is None:
        quoted = join([line for hunk in hunks for line in split(hunk.search)])
        return [DeleteFile(header.path, text=quoted if hunks else None)]
    if header.renamed:
        return [
            *(replace(hunk, path=header.old) for hunk in hunks),
            MoveFile(header.old, header.new),
        ]
    return list(hunks)
