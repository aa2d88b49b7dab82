"""Whole-file listings: a name, then the file's complete text in a fence.

A listing replaces the file, so one that may have been cut short is refused.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from ..checks.structure import is_version_of
from ..errors import MissingFilenameError, ParseError
from ..text.lexing import is_prose
from ..text.lines import join, nonblank_lines, split, with_lf
from ..types import DEFAULT_FENCE, Fence, Parsed, WriteFile
from ..words import say
from . import names
from .fences import FenceLine
from .leftovers import refuse_cut_at_name, refuse_leftovers
from .orders import consents
from .project import UNKNOWN, Project
from .reasoning import without_reasoning
from .samples import Sample, is_meant_as_a_file
from .scanner import ANY_DIALECT, scan
from .segments import code_of, segments

_LINES_ABOVE = 4
_GOES_ON = r"(?i)\b(?:continued|cont'd|part \d|other file)\b|\(deleted\)"
_LEADS_TO_A_FILE = (
    r"(?i)\b(?:(?:file|module|script)(?: too| as well)?"
    r"|(?:the same|(?:change|replace) it)\b[^.]*):\s*$"
)


class _Listing(NamedTuple):
    fence: FenceLine
    start: int
    end: int
    """The indexes of its opening and its closing line."""
    is_closed: bool
    body: list[str]


def parse(reply: str, project: Project = UNKNOWN, fence: Fence = DEFAULT_FENCE) -> Parsed:
    lines = without_reasoning(split(with_lf(reply)), lambda given: _inside(_listings(given, fence)))
    listings = _listings(lines, fence)
    consented, fenced = set[str](), _inside(listings)
    for at, line in enumerate(lines):
        if at not in fenced and (orders := consents(line)):
            consented.add(orders[0].path)
            lines[at] = ""
    files: dict[str, WriteFile] = {}
    named, nameless = list[_Listing](), list[tuple[_Listing, list[str]]]()
    done, handed_on = 0, None
    for listing, following in pairwise([*listings, None]):
        assert listing
        number = listing.start + 1
        if not listing.is_closed:
            cut_off = say("listing_cut_off", listing.fence.closer)
            raise ParseError(cut_off, line=number, incomplete=True)
        prose = lines[done:number]
        path, done = handed_on or names.name_above(prose, fence, project.has), listing.end + 1
        if handed_on := _name_in_own_fence(path, lines, listing, following):
            named.append(listing)
        elif path is None or (_is_heading(path, listing) and not project.has(path)):
            nameless.append((listing, prose[:-1]))
        else:
            _refuse_unclear_end(path, lines, listing, following, project)
            edit = WriteFile(path, _text(path, listing), overwrite=True)
            if not (_may_create(edit, listing) or project.has(path)):
                raise MissingFilenameError(say("doubtful_name", path[:100]), line=number)
            if files.setdefault(path, edit) != edit:
                raise ParseError(say("listed_twice", path), line=number)
            named.append(listing)
    edits = [replace(e, rewrite=e.path.removeprefix("./") in consented) for e in files.values()]
    notes = tuple(_passed_over(*each, files, project) for each in nameless)
    refuse_leftovers(lines, _inside(named), edits, project)
    refuse_cut_at_name(lines[done:], len(lines), edits)
    return Parsed(list(edits), notes, "whole")


def _listings(lines: list[str], custom: Fence) -> list[_Listing]:
    return [
        _Listing(each.fence, each.start, each.end - 1, each.is_closed, code_of(lines, each))
        for each in segments(lines, (), custom)
        if each.fence
    ]


def _inside(listings: Sequence[_Listing]) -> set[int]:
    return {at for each in listings if each.is_closed for at in range(each.start, each.end + 1)}


def _refuse_unclear_end(
    path: str, lines: list[str], listing: _Listing, following: _Listing | None, project: Project
) -> None:
    last = "".join(nonblank_lines(join(listing.body[-3:]))[-1:])
    below = "".join(lines[listing.end + 1 : listing.end + 2]).strip()
    if below and "/" in last and project.has(last):
        raise ParseError(say("listing_not_closed", path), line=listing.end)
    if listing.fence.mark == "```" and _may_continue(path, listing, lines, following):
        raise ParseError(say("fence_inside_listing", path), line=listing.end + 1)


def _is_heading(name: str, listing: _Listing) -> bool:
    """As "Node.js" and "macOS/Linux" are above a command, and `Editor.apply` above its code."""
    code, member = join(listing.body), name.rpartition(".")[2]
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


def _name_in_own_fence(
    path: str | None,
    lines: list[str],
    listing: _Listing,
    following: _Listing | None,
) -> str | None:
    """The name that is all that this fence holds, if the listing comes right after it."""
    name = names.read_name(listing.body[0]) if len(listing.body) == 1 else None
    if following is None or name is None or path not in (None, name):
        return None
    touches = not "".join(lines[listing.end + 1 : following.start]).strip()
    return name if touches and names.may_be_new(name, "") else None


def _text(path: str, listing: _Listing) -> str:
    _refuse_other_formats(path, listing)
    body = listing.body
    # An ignore file or a list of files may well name itself.
    if body[:1] == [path] and (len(body) == 1 or not re.search(r"(^|/)\.|\.(txt|in)$", path)):
        raise ParseError(say("listing_starts_with_path", path), line=listing.start + 2)
    is_transcript = listing.fence.info == "console" and join(body[:1]).startswith("$ ")
    runs_it = listing.fence.is_shell and len(body) == 1 and path in body[0].split()
    if runs_it or (is_transcript and not is_prose(path)):
        raise ParseError(say("listing_is_command", path), line=listing.start + 2)
    return join(body)


def _passed_over(
    listing: _Listing, above: list[str], files: dict[str, WriteFile], project: Project
) -> str:
    """The note on a block with no name, which is an error if it may be meant as a file."""
    sample = Sample(above, listing.fence.mark + listing.fence.info, join(listing.body))
    if sample.is_command:
        return say("shell_command", "".join(listing.body[:1]).strip()[:200])
    cited = [*filter(names.read_name, listing.body[:1]), *listing.fence.info.split(":")[2:]]
    known = [*files, *project.shown]
    named = names.files_named([*sample.lead_in, *cited], known, project)
    texts = [project.text(path) or "" for path in (*named, *known)]
    code, lead_in = sample.code, "\n".join(sample.lead_in)
    is_quote = any(code.strip() in text for text in (*texts, *(e.text for e in files.values())))
    headings = [name for name in map(names.read_name, above) if name and "." in name]
    is_announced = (
        names.others([*named, *headings[-1:]], files)
        or (files and re.search(_LEADS_TO_A_FILE, lead_in))
        or is_meant_as_a_file(sample, files, project)
        or any(is_version_of(text, code) for text in texts)
    )
    if (is_announced and not is_quote) or (files and re.search(_GOES_ON, lead_in)):
        raise MissingFilenameError(say("listing_without_name"), line=listing.start + 1)
    return say("nameless_block", listing.start + 1)


def _may_continue(
    path: str, listing: _Listing, lines: list[str], following: _Listing | None
) -> bool:
    """Whether what closed `listing` may instead have opened a bare fence inside the file."""
    end = listing.end
    below = "".join(lines[end + 1 : end + 2]).strip()
    touches, prose = bool(below), is_prose(path)
    if following is None:
        return touches and (prose or lines[end - 1].rstrip().endswith(":"))
    if following.fence.info or following.fence.mark != listing.fence.mark:
        return False
    if not re.search(r"[./]|file$", names.name_above(lines[end + 1 : following.start + 1]) or ""):
        return touches or prose
    return touches and (prose or bool(listing.fence.info))


def _refuse_other_formats(path: str, listing: _Listing) -> None:
    body = listing.body
    opens_diff = re.match(r"--- \S.*\n\+\+\+ |@@ -\d|\*\*\* Begin Patch", join(body[:2]))
    is_diff = listing.fence.info == "diff" or (opens_diff and not is_prose(path))
    is_diff = is_diff and not path.endswith((".diff", ".patch"))
    suspect = body[:1] if is_prose(path) else body[:_LINES_ABOVE]
    if is_diff or any(marker.kind == "open" for marker in scan(suspect, ANY_DIALECT)):
        raise ParseError(say("listing_is_partial", path), line=listing.start + 1)
