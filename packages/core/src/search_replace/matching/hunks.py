"""Carry out one hunk on one document, or refuse it and leave the document as it was."""

import codecs
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from ..checks import placeholders
from ..strategies import gutter, whitespace
from ..strategies.match import Match
from ..text.document import Document, crlf_flags
from ..text.lines import (
    indent_of,
    line_end,
    line_start,
    lines_down,
    lines_up,
    nonblank_lines,
    terminated,
)
from ..types import Hunk
from . import diagnose, dividers
from .anchors import scopes
from .locate import Located, locate
from .refusal import Refusal

_BOM = "\ufeff"
_LENIENCIES = {
    "whitespace": "matched with differences in whitespace or typography",
    "dotdotdot": "matched with `...` standing for lines that stay",
    "gutter": "matched without its line numbers",
    "fragment": "matched part of a line",
    "skipped lines": "matched although it skips lines, which stay",
}


class Landed(NamedTuple):
    span: tuple[int, int]
    """What the hunk matched, in the text as it was just before."""
    note: str | None
    places: int = 1


def prepared(document: Document, hunk: Hunk) -> Hunk:
    """`hunk` in the terms of the document's body: LF endings, no BOM, a settled divider."""
    sides = [side.replace("\r\n", "\n") for side in (hunk.search, hunk.replace)]
    if document.text.codec.bom or sides[0].startswith(_BOM):
        sides = [side.removeprefix(_BOM) for side in sides]
    if hunk.match in ("lines", "text") or not hunk.search:
        sides = [terminated(side) for side in sides]
    if sides != [hunk.search, hunk.replace]:
        hunk = replace(hunk, search=sides[0], replace=sides[1])
    return dividers.settle(document.text.body, hunk, hunk.divider) if hunk.divider else hunk


def apply(
    document: Document, hunk: Hunk, number: int, *, copies: int, take_first: bool
) -> Landed | None:
    """Apply a prepared hunk. None means that its SEARCH is not there."""
    if hunk.search:
        located = locate(document, hunk, copies=copies, take_first=take_first)
    else:
        located = Located("exact", [_insertion(document, hunk)])
    if located is None:
        return None
    body = document.text.body
    span = located.matches[0].start, located.matches[-1].end
    places = len(located.matches)
    pending = [match for match in located.matches if not match.done]
    if not pending:
        line = document.old_line_number(span[0])
        return Landed(span, f"was skipped: it is already applied at line {line}", places)
    if located.rung != "gutter" and gutter.only_in(hunk.replace, hunk.search):
        raise diagnose.unclear_fit(document, pending[0])
    start, end = line_start(body, pending[0].start), pending[-1].end
    pieces, offset = [], start
    for match in pending:
        if match.replacement is None:
            raise diagnose.unclear_fit(document, match)
        pieces += [body[offset : match.start], match.replacement]
        offset = match.end
    if hunk.match in ("literal", "all") or located.rung == "fragment":
        end = line_end(body, end)
    new = "".join([*pieces, body[offset:end]])
    refuse_unwritable(document, hunk.path, body[start:end], new)
    note = _note(document, hunk, located, len(pending))
    document.splice(start, end, terminated(new), number)
    if end == len(body) and new != terminated(new):
        document.end_with_newline(False, number)
    elif end == len(body) and hunk.final_newline is not None:
        document.end_with_newline(hunk.final_newline, number)
    return Landed(span, note, places)


def apply_verbatim(document: Document, hunk: Hunk, number: int) -> Landed | None:
    """Apply a hunk that git computed from these very bytes. It needs no judgement."""
    plain = prepared(document, hunk)
    start = document.old_line_now_at(hunk.line or 1)
    text = document.text
    search = plain.search if text.body else ""  # To git, a lone BOM is a line.
    if start is None or not text.body.startswith(search, start):
        return None
    end = start + len(search)
    text.codec.encode(plain.replace)
    if start == 0 and text.codec.name == "utf-8" and (hunk.search or not text.body):
        bom = codecs.BOM_UTF8 if hunk.replace.startswith(_BOM) else b""
        document.text = text._replace(codec=text.codec._replace(bom=bom))
        plain = replace(plain, replace=hunk.replace.replace("\r\n", "\n").removeprefix(_BOM))
    document.splice(start, end, plain.replace, number, crlf_flags(hunk.replace))
    if end == len(text.body) and hunk.final_newline is not None:
        document.end_with_newline(hunk.final_newline, number)
    return Landed((start, end), None)


def refuse_unwritable(document: Document, path: str, old: str, new: str) -> None:
    if placeholder := placeholders.find(path, old, new):
        raise Refusal("placeholder", detail=placeholder)
    document.text.codec.encode(new)


def _note(document: Document, hunk: Hunk, located: Located, count: int) -> str | None:
    if hunk.match == "all":
        return f"replaced {count} occurrence{'s' * (count != 1)}"
    remarks = [_LENIENCIES[located.rung]] if located.rung in _LENIENCIES else []
    remarks += ["took the first of several matches"] if located.chosen_first else []
    if len(located.matches) > 1:
        remarks.append(f"and its copies went to the {len(located.matches)} matches, the first")
    if not remarks:
        return None
    return f"{', '.join(remarks)} at line {document.old_line_number(located.matches[0].start)}"


def _insertion(document: Document, hunk: Hunk) -> Match:
    """The place for lines with no SEARCH: under an anchor, at a line number, or at the end."""
    body, new = document.text.body, hunk.replace
    at: int | None = len(body)
    if hunk.anchors and not hunk.at_end:
        at = _under_anchor(document, hunk)
    elif hunk.line is not None:
        at = document.old_line_now_at(hunk.line)
    if at is None:
        count = document.original.body.count("\n")
        raise Refusal("not_found", detail=f"The file has only {count} lines.")
    wanted = nonblank_lines(new)
    ends_file = at == len(body) and ends_with(body, new)
    done = ends_file or (
        bool(wanted) and nonblank_lines(body[at : lines_down(body, at, len(wanted))]) == wanted
    )
    if not done and hunk.line == 1 and hunk.match == "lines" and wanted:
        # `@@ -0,0` is also how a model starts a file that it takes to be new.
        for start, end in islice(whitespace.spans(body, wanted[0]), 1):
            raise diagnose.unclear_fit(document, Match(start, end, None))
    return Match(at, at, new, done)


def ends_with(body: str, lines: str) -> bool:
    wanted = nonblank_lines(lines)
    return bool(wanted) and nonblank_lines(body[lines_up(body, len(body), len(wanted)) :]) == wanted


def _under_anchor(document: Document, hunk: Hunk) -> int:
    body = document.text.body
    lines = [Match(s.start, line_end(body, s.start), None) for s in scopes(document, hunk.anchors)]
    if len(lines) > 1:
        raise diagnose.ambiguous(document, lines, more=False)
    start, end, *_ = lines[0]
    depth, below, new = (
        len(indent_of(text.lstrip("\n")))
        for text in (body[start:end], body[end : lines_down(body, end, 1)], hunk.replace)
    )
    in_brackets = body.count("(", start, end) > body.count(")", start, end)
    unfinished = in_brackets or body[end : lines_down(body, end, 1)].strip() == "{"
    if new <= depth < below or unfinished:  # The lines would come between a header and its block.
        raise diagnose.unclear_fit(document, Match(start, lines_down(body, end, 1), None))
    return end
