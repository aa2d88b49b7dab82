"""The place for new lines that come with no SEARCH: under an anchor, at a number, or at the end."""

from itertools import islice

from ..checks.structure import defined_again, repeats_file
from ..strategies import whitespace
from ..strategies.match import Match, only_closes
from ..text.document import Document
from ..text.lines import indent_of, line_end, lines_down, lines_up, nonblank_lines
from ..types import Hunk
from . import diagnose
from .anchors import scopes
from .locate import under_heading
from .refusal import Refusal


def insertion(document: Document, hunk: Hunk) -> Match:
    body, new = document.text.body, hunk.replace
    at = _place(document, hunk)
    wanted = nonblank_lines(new)
    below = nonblank_lines(body[at : lines_down(body, at, len(wanted))])
    if (at == len(body) and ends_with(body, new)) or (wanted and below == wanted):
        # A number gives no context, so equal lines there may be neighbours and not this edit.
        if hunk.line is not None or only_closes(new):
            raise diagnose.perhaps_applied(document, at, Match(at, at, None))
        return Match(at, at, new, done=True)
    if hunk.line == 1 and hunk.match == "lines" and wanted:
        # `@@ -0,0` is also how a model starts a file that it takes to be new.
        for start, end in islice(whitespace.spans(body, wanted[0]), 1):
            raise diagnose.unclear_fit(document, Match(start, end, None))
    second_value = hunk.path.endswith(".json") and body.strip() and new.lstrip()[:1] in ("{", "[")
    appends = at == len(body) and hunk.line is None
    restarts = hunk.line == 1 and hunk.match == "lines" and not new.startswith("#!")
    is_version = (appends or restarts) and repeats_file(document.original.body or body, new)
    if is_version or (appends and second_value):
        raise Refusal("appends_the_file")
    if appends and (name := defined_again(hunk.path, body, new)):
        raise Refusal("appends_second_definition", name)
    return Match(at, at, new)


def ends_with(body: str, lines: str) -> bool:
    wanted = nonblank_lines(lines)
    return bool(wanted) and nonblank_lines(body[lines_up(body, len(body), len(wanted)) :]) == wanted


def _place(document: Document, hunk: Hunk) -> int:
    if hunk.anchors and not hunk.at_end:
        return _under_anchor(document, hunk)
    at = len(document.text.body) if hunk.line is None else document.old_line_now_at(hunk.line)
    if at is None:
        raise Refusal("line_past_end", document.original.body.count("\n"))
    named = under_heading(document, hunk)
    if named and (hunk.line is None or not any(start < at <= end for start, end in named)):
        start = named[0].start
        raise diagnose.unclear_fit(
            document, Match(start, lines_down(document.text.body, start, 3), None)
        )
    return at


def _under_anchor(document: Document, hunk: Hunk) -> int:
    body = document.text.body
    lines = [Match(s.start, line_end(body, s.start), None) for s in scopes(document, hunk.anchors)]
    if len(lines) > 1:
        raise diagnose.ambiguous(document, lines)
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
