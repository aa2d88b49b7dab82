"""The parts of a file that a patch's `@@` anchors point at.

An anchor stands for its own line and the block under it. The block ends at the next line that is
no deeper, unless that line is inside a string or brackets, as a label or a text at the margin is.
"""

import re
from itertools import islice
from typing import NamedTuple

from ..strategies import whitespace
from ..strategies.words import whole_words
from ..text.document import Document
from ..text.lexing import COMMENT, LONG_STRING, STRING
from ..text.lines import indent_of, line_end, line_start
from .refusal import Refusal

_MOST_SCOPES = 20
_GOES_ON = re.compile(r"[{)\]#]|//|(?:end|where|rescue|ensure)\b|(?:public|private|protected):")


class Scope(NamedTuple):
    """An anchor's line and the block under it."""

    start: int
    end: int


def scopes(document: Document, anchors: tuple[str, ...]) -> list[Scope]:
    """Where the last anchor stands, with each one sought below the one before."""
    body = document.text.body
    found = [Scope(0, len(body))]
    for depth, anchor in enumerate(anchors):
        within = [(line_end(body, start) if depth else 0, end) for start, end in found]
        starts = sorted({at for start, end in within for at in _lines(body, anchor, start, end)})
        if len(anchors) == 1 and all(document.is_changed(at, at + 1) for at in starts):
            starts = sorted({*starts, *_changed_lines(document, anchor)})
        if not starts:
            raise Refusal("anchor_missing", anchor.strip()[:120])
        if len(starts) > _MOST_SCOPES:
            raise Refusal("anchor_too_common", anchor.strip()[:120])
        found = [Scope(start, _end_of_block(document, start)) for start in starts]
    return found


def _lines(body: str, anchor: str, start: int, end: int) -> list[int]:
    """The lines that are the anchor, or failing that hold it: `def stop` for `def stop(self):`."""
    part, most = body[start:end], _MOST_SCOPES + 1
    whole = [at for at, _ in islice(whitespace.spans(part, anchor), most)]
    partial = whole_words(part, anchor.strip())
    return [start + line_start(part, at) for at in whole or islice(partial, most)]


def _changed_lines(document: Document, anchor: str) -> list[int]:
    """The lines that were the anchor until an earlier edit rewrote them."""
    old, now = document.original.body, document.text.body
    were = set(_lines(old, anchor, 0, len(old))) if document.regions else set()
    return [
        region.start
        for region in document.regions
        if region.old_start in were
        and region.start < region.end
        and indent_of(old[region.old_start : region.old_end])
        == indent_of(now[region.start : region.end])
    ]


def _end_of_block(document: Document, start: int) -> int:
    """Where the anchor's section or indented block ends. A line that heads neither has the rest."""
    body = document.text.body
    below = line_end(body, start)
    line = body[start:below]
    depth = len(indent_of(line))
    following = re.compile(r"(?m)^([ \t]*)(?!(public|private|protected):)[^\s{#]").search(
        body, below
    )
    if heading := re.match(r"\[(?=.*\]\s*$)|##+ ", line):
        end = re.compile(rf"(?m)^{re.escape(heading[0])}").search(body, below)
        return end.start() if end else len(body)
    if following and len(following[1]) > depth:
        return _end_of_nested(body, start, depth)
    return len(body)


def _end_of_nested(body: str, start: int, depth: int) -> int:
    tokens = re.compile(
        rf"{LONG_STRING}|{STRING}|{COMMENT}|(?P<opens>[{{(\[])|(?P<closes>[}})\]])"
        rf"|\n[ \t]{{0,{depth}}}(?=(?P<shallow>\S))"
    )
    brackets = 0
    for token in tokens.finditer(body, start):
        brackets = max(0, brackets + bool(token["opens"]) - bool(token["closes"]))
        if token["shallow"] == "}":
            brackets = min(brackets, 1)  # Whatever was miscounted inside, this ends the block.
        elif token["shallow"] and not brackets and not _GOES_ON.match(body, token.end()):
            return token.start() + 1
    return len(body)
