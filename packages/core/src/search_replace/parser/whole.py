"""Whole-file listings: a name, then the file's complete text in a fence.

A listing replaces the file, so one that may have been cut short is refused.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ..checks.structure import is_version_of, starts_in_the_middle
from ..errors import LimitError, MissingFilenameError, ParseError
from ..text.lexing import is_prose
from ..text.lines import join, nonblank_lines, split, with_lf
from ..types import DEFAULT_FENCE, Fence, Parsed, WriteFile
from . import names
from .fences import FenceLine, read_fence, shell_note
from .project import UNKNOWN, Project
from .read_edits import ReadEdits
from .reasoning import without_reasoning
from .scanner import ANY_DIALECT, scan
from .stray_listings import LEADS_TO_A_SAMPLE
from .unread import refuse_cut_at_name, refuse_unread

_LINES_ABOVE = 4
_FEW_LINES = 3
_MOST_NAMELESS = 100
_LONGEST_LEAD_IN = 500
_SPEAKS_OF_A_PART = (
    r"(?im)\b(?:(?:rest|others?)\b.{0,40}\b(?:stay|remain|unchanged|the same)|append\b"
    r"|add (?:this|these|the following))|\.\w+:\d+-\d+`?$"
)
_SPEAKS_OF_REMOVAL = (
    r"(?i)\b(?:remov|delet|dropp?|mov|extract)(?:e[sd]?|ing)? [^.\n]{0,30}"
    r"\b(?:rest|other|everything|functions|classes|contents)\b|\b(?:split|empt(?:y|ied))\b"
)
_GOES_ON = r"(?i)\b(?:continued|cont'd|part \d|other file)\b|\(deleted\)"
_LEADS_TO_A_FILE = r"(?i)\b(?:file|module|script|the same|(?:change|replace) it)\b[^.]*:\s*$"
_NO_NAME = "No filename provided before this listing. Put the path alone on the line above it."


class _Listing(NamedTuple):
    fence: FenceLine
    start: int
    end: int | None


def parse(reply: str, project: Project = UNKNOWN, fence: Fence = DEFAULT_FENCE) -> Parsed:
    def fenced_lines(lines: list[str]) -> set[int]:
        return {i for item in _listings(lines, fence) for i in range(item.start, item.end or 0)}

    lines = without_reasoning(split(with_lf(reply)), fenced_lines)
    files: dict[str, WriteFile] = {}
    nameless: list[tuple[_Listing, list[str], list[str]]] = []
    inside = fenced_lines(lines)
    words = "\n".join(line for index, line in enumerate(lines) if index not in inside)
    may_remove = re.search(_SPEAKS_OF_REMOVAL, words) is not None
    done, handed_on = 0, None
    for listing, following in pairwise([*_listings(lines, fence), None]):
        assert listing
        line = listing.start + 1
        if listing.end is None:
            message = f"this listing is cut off. Expected {listing.fence.closer}"
            raise ParseError(message, line=line, incomplete=True)
        prose = lines[done:line]
        refuse_unread(prose, done, ReadEdits(), project)
        body = [x.removeprefix(listing.fence.indent) for x in lines[line : listing.end]]
        path, done = handed_on or names.name_above(prose, fence), listing.end + 1
        if handed_on := _name_in_own_fence(path, body, lines, listing, following):
            continue
        if path is None or (_is_heading(path, listing, body) and not project.has(path)):
            nameless.append((listing, prose, body))
            continue
        last = "".join(nonblank_lines(join(body[-3:]))[-1:])
        if "".join(lines[done : done + 1]).strip() and "/" in last and project.has(last):
            raise ParseError(f"the listing of {path} has no closing fence.", line=listing.end)
        if listing.fence.mark == "```" and _may_continue(path, listing, lines, following):
            raise ParseError(
                f"this fence may belong to the text of {path}. "
                "Put a file that holds fences inside a longer fence (````).",
                line=listing.end + 1,
            )
        edit = WriteFile(path, _text(path, listing, body), overwrite=True)
        if not (_may_create(edit, listing) or project.has(path)):
            raise MissingFilenameError(names.doubtful_name(path), line=line)
        _refuse_part(edit, prose[-_LINES_ABOVE:], project, line, may_remove=may_remove)
        if files.setdefault(path, edit) != edit:
            raise ParseError(f"{path} is listed twice. List each file once.", line=line)
    read = ReadEdits(files.values())
    refuse_unread(lines[done:], done, read, project)
    refuse_cut_at_name(lines[done:], len(lines), list(files.values()))
    if len(nameless) > _MOST_NAMELESS:  # Each is compared with every file.
        raise LimitError(f"The reply has more than {_MOST_NAMELESS} code blocks with no file name.")
    notes = tuple(_passed_over(*each, files, read, project) for each in nameless)
    return Parsed(list(files.values()), notes, "whole")


def _is_heading(name: str, listing: _Listing, body: list[str]) -> bool:
    """As "Node.js" and "macOS/Linux" are above a command, and `Editor.apply` above its code."""
    code, member = join(body), name.rpartition(".")[2]
    if listing.fence.is_shell and re.search(
        r"\.(?:js|ts|py|rb|go|rs|net)$|^\w*[A-Z]\w*/\w+$", name
    ):
        return "#!" not in code
    used = rf"\b{re.escape(name)}\(|\b(?:def|function|fn|func) {re.escape(member)}\("
    is_dotted = re.fullmatch(r"\w+(?:\.\w+)+", name) and not listing.fence.info.startswith(member)
    return bool(is_dotted and len(member) > len("py") and re.search(used, code))


def _may_create(edit: WriteFile, listing: _Listing) -> bool:
    """`api/users` above data is a route, and `npm/yarn` above a command is a label."""
    is_command = listing.fence.is_shell and "/" in edit.path and not edit.text.startswith("#!")
    is_label = (listing.fence.info in ("json", "http") or is_command) and "." not in edit.path
    return names.may_be_new(edit.path, edit.text) and not is_label


def _refuse_part(
    edit: WriteFile, above: list[str], project: Project, line: int, *, may_remove: bool
) -> None:
    """Much of the file would go, and the reply's words do not mean that."""
    old = project.text(edit.path) or ""
    if not old.strip() or edit.text.count("\n") * 2 > old.count("\n"):
        return
    is_part = not edit.text or starts_in_the_middle(old, edit.text)
    is_part = is_part or _is_remark_or_addition(old, edit.text, "\n".join(above))
    is_unexplained = is_part and not may_remove
    if is_unexplained or re.search(_SPEAKS_OF_A_PART, "\n".join(above)):
        message = f"this looks like a part of {edit.path}. Send its complete text."
        way_out = ' If you mean to remove the rest, write "I removed the rest".' * is_unexplained
        raise ParseError(message + way_out, line=line)


def _is_remark_or_addition(file: str, text: str, lead_in: str) -> bool:
    """It has nothing of the file, and is a few words or is said to be added."""
    old = nonblank_lines(file)
    if len(old) < _FEW_LINES or not set(old).isdisjoint(nonblank_lines(text)):
        return False
    is_words = re.fullmatch(r"\s*+[(\[]?\w[\w ,'-]*+[.!\u3002]?[)\]]?\s*", text)
    return bool(is_words or re.search(r"(?i)\badd (?:the|this|these|an?)\b", lead_in))


def _name_in_own_fence(
    path: str | None,
    body: list[str],
    lines: list[str],
    listing: _Listing,
    following: _Listing | None,
) -> str | None:
    """The name that is all that this fence holds, if the listing comes right after it."""
    name = names.read_name(body[0]) if len(body) == 1 else None
    if following is None or name is None or path not in (None, name):
        return None
    touches = not "".join(lines[(listing.end or 0) + 1 : following.start]).strip()
    return name if touches and names.may_be_new(name, "") else None


def _text(path: str, listing: _Listing, body: list[str]) -> str:
    _refuse_other_formats(path, listing, body)
    # An ignore file or a list of files may well name itself.
    if body[:1] == [path] and (len(body) == 1 or not re.search(r"(^|/)\.|\.(txt|in)$", path)):
        message = f"this listing starts with its own path. Send only the text of {path} in it."
        raise ParseError(message, line=listing.start + 2)
    is_transcript = listing.fence.info == "console" and join(body[:1]).startswith("$ ")
    runs_it = listing.fence.is_shell and len(body) == 1 and path in body[0].split()
    if runs_it or (is_transcript and not is_prose(path)):
        raise ParseError(f"this is a command, not the text of {path}.", line=listing.start + 2)
    return join(body)


def _passed_over(
    listing: _Listing,
    prose: list[str],
    body: list[str],
    files: dict[str, WriteFile],
    read: ReadEdits,
    project: Project,
) -> str:
    """The note on a block with no name, which is an error if it may be meant as a file."""
    refuse_unread(body, listing.start + 1, read, project)
    cited = listing.fence.info.split(":")[2:]
    above = [*prose[-_LINES_ABOVE:], *filter(names.read_name, body[:1]), *cited]
    known = [*files, *project.shown]
    named = names.others(names.files_named(above, known, project), files)
    texts = [project.text(path) or "" for path in (*named, *known)]
    text, lead_in = join(body), "\n".join(prose[-_LINES_ABOVE:-1])[-_LONGEST_LEAD_IN:]
    is_quote = any(text.strip() in x for x in (*texts, *(edit.text for edit in files.values())))
    is_version = any(is_version_of(whole, text) for whole in texts)
    is_named_script = join(body[1:2]).startswith("#!") and names.name_heading(text)
    is_command = listing.fence.is_shell and not text.startswith("#!")
    headings = [name for name in map(names.read_name, prose) if name and "." in name]
    is_headed = names.others(headings[-1:], files) and not (is_command or is_quote)
    goes_on = bool(files) and re.search(_GOES_ON, "\n".join(above))
    is_announced = named or (files and re.search(_LEADS_TO_A_FILE, lead_in))
    is_sample = is_command or re.search(LEADS_TO_A_SAMPLE, lead_in)
    if (
        goes_on
        or is_headed
        or is_named_script
        or ((is_version or (is_announced and not is_sample)) and not is_quote)
    ):
        raise MissingFilenameError(_NO_NAME, line=listing.start + 1)
    if is_command:
        return shell_note("".join(body[:1]))
    return f"Line {listing.start + 1}: a code block with no file name was passed over."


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
    touches, prose = bool(below), is_prose(path)
    if following is None:
        return touches and (prose or lines[end - 1].rstrip().endswith(":"))
    if following.fence.info or following.fence.mark != listing.fence.mark:
        return False
    if not re.search(r"[./]|file$", names.name_above(lines[end + 1 : following.start + 1]) or ""):
        return touches or prose
    return touches and (prose or bool(listing.fence.info))


def _refuse_other_formats(path: str, listing: _Listing, body: list[str]) -> None:
    opens_diff = re.match(r"--- \S.*\n\+\+\+ |@@ -\d|\*\*\* Begin Patch", join(body[:2]))
    is_diff = listing.fence.info == "diff" or (opens_diff and not is_prose(path))
    is_diff = is_diff and not path.endswith((".diff", ".patch"))
    suspect = body[:1] if is_prose(path) else body[:_LINES_ABOVE]
    if is_diff or any(marker.kind == "open" for marker in scan(suspect, ANY_DIALECT)):
        message = f"this is a partial edit. Send the complete text of {path}."
        raise ParseError(message, line=listing.start + 1)
